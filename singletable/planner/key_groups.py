"""The units that are placed: a key, or the keys of a collection, which go to one index together."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from singletable.analysis.projections import markers, needed_projection, unprojected
from singletable.base.caching import cached
from singletable.base.grouping import grouped
from singletable.model.access_pattern import AccessPattern
from singletable.model.declaration import Declaration, DeclaredEntity
from singletable.model.layout import Key
from singletable.model.table import Projection
from singletable.planner.indexes import KeyTypes, PlannedIndex, key_types
from singletable.planner.packing.problem import covering_projection
from singletable.pricing.load import KeyLoad, has_numbers
from singletable.pricing.tariff import Tariff, list_prices


@dataclass(frozen=True, eq=False)
class PlannedKey:
    """A key with the patterns that read it. It is, or must be, on `index`, and the lock has it on `locked_index`.

    `position` is its place in the order of entities and their keys.
    """

    position: int
    entity: DeclaredEntity
    table_key: Key
    key: Key
    index: PlannedIndex | None
    locked_index: PlannedIndex | None
    patterns: tuple[AccessPattern, ...]

    @cached
    def need(self) -> Projection:
        keys = (self.table_key, self.key)
        return covering_projection(
            needed_projection(pattern, self.entity.attributes, keys) for pattern in self.patterns
        )

    def is_covered_by(self, projection: Projection) -> bool:
        keys = (self.table_key, self.key)
        return not any(unprojected(pattern, self.entity.attributes, keys, projection) for pattern in self.patterns)

    def load(self, declaration: Declaration) -> KeyLoad:
        return KeyLoad(declaration, self.entity.name, self.key, self.patterns)


class KeyKind(NamedTuple):
    """The traits that keys must have in common to share a GSI. `alone` names a group that shares with none."""

    types: KeyTypes
    owner: str | None
    alone: str | None


@dataclass(frozen=True, eq=False)
class KeyGroup:
    """The keys that go to one index together."""

    keys: tuple[PlannedKey, ...]
    declaration: Declaration
    _moved: dict[PlannedIndex, "KeyGroup"] = field(default_factory=dict, init=False, repr=False)

    @cached
    def name(self) -> str:
        return min(pattern.name for key in self.keys for pattern in key.patterns)

    @cached
    def kind(self) -> KeyKind:
        dedicated = any(pattern.dedicated for key in self.keys for pattern in key.patterns)
        alone = self.name if dedicated or not self.declaration.settings.overload else None
        return KeyKind(key_types(self.keys[0].key), self.keys[0].entity.owner, alone)

    @cached
    def index(self) -> PlannedIndex | None:
        return next((key.index for key in self.keys if key.index), None)

    @cached
    def locked_index(self) -> PlannedIndex | None:
        return next((key.locked_index for key in self.keys if key.locked_index), None)

    @cached
    def need(self) -> Projection:
        return with_markers(covering_projection(key.need for key in self.keys), self.markers)

    @cached
    def markers(self) -> set[str]:
        return {field for key in self.keys for field in markers(key.entity.attributes)}

    @cached
    def stored_fields(self) -> frozenset[str]:
        return frozenset(one.field for key in self.keys for one in key.entity.attributes.values() if one.field)

    @cached
    def cost(self) -> Callable[[Projection], float] | None:
        """Its dollars a month on a GSI with a given projection, on demand at list prices. None without numbers."""
        loads = [key.load(self.declaration) for key in self.keys if has_numbers(key.entity)]
        if not loads:
            return None
        tariff = Tariff(list_prices())
        return lambda projection: sum([tariff.dollars(load.on_index(projection)) for load in loads])

    def excess(self, projection: Projection) -> int:
        """How many of its attributes it would project without need. ALL counts one more: it takes future ones too."""
        if projection.type == "ALL":
            return sum(len(spare) + 1 for spare in self._unneeded)
        return sum(len(spare.intersection(projection.fields)) for spare in self._unneeded)

    def fits_under(self, index: PlannedIndex) -> bool:
        projection = index.projection
        if projection is None or projection.type == "ALL":
            return True
        if projection.fields and not index.declared and not self.markers <= {*projection.fields, *index.fields}:
            return False
        return all(key.is_covered_by(projection) for key in self.keys)

    def with_keys(self, change: Callable[[PlannedKey], PlannedKey]) -> "KeyGroup":
        keys = tuple(map(change, self.keys))
        return self if keys == self.keys else KeyGroup(keys, self.declaration)

    def moved_to(self, index: PlannedIndex) -> "KeyGroup":
        """Its keys that are on an index already stay there."""

        def move(key: PlannedKey) -> PlannedKey:
            return key if key.index else replace(key, index=index, key=index.in_own_fields(key.key))

        if index not in self._moved:
            self._moved[index] = self.with_keys(move)
        return self._moved[index]

    @cached
    def _unneeded(self) -> list[set[str]]:
        return [
            {one.field for one in key.entity.attributes.values() if one.field}.difference(key.need.fields)
            for key in self.keys
            if key.need.type != "ALL"
        ]


def group_keys(declaration: Declaration, keys: Sequence[PlannedKey]) -> tuple[KeyGroup, ...]:
    """By name. Where one key of a group must be on some index, the others follow it."""
    key_of = {pattern.name: key for key in keys for pattern in key.patterns}
    together: dict[PlannedKey, tuple[PlannedKey, ...]] = {key: (key,) for key in keys}
    for members in linked_collections(pattern for key in keys for pattern in key.patterns):
        joined = tuple(dict.fromkeys(key for member in members for key in together[key_of[member.name]]))
        together |= dict.fromkeys(joined, joined)
    groups = sorted((KeyGroup(joined, declaration) for joined in set(together.values())), key=lambda group: group.name)
    return tuple(group.moved_to(group.index) if group.index else group for group in groups)


def linked_collections(patterns: Iterable[AccessPattern]) -> list[list[AccessPattern]]:
    """The members of each collection, with those of every collection that a shared member links to it. By name."""
    linked: dict[str, set[str]] = {}
    members = sorted((pattern for pattern in patterns if pattern.collections), key=lambda pattern: pattern.name)
    for member in members:
        names = set(member.collections).union(*(linked.get(name, ()) for name in member.collections))
        linked |= dict.fromkeys(names, names)
    return list(grouped(members, lambda member: min(linked[member.collections[0]])).values())


def with_markers(projection: Projection, fields: Iterable[str]) -> Projection:
    return covering_projection([projection, Projection.of(fields)]) if projection.fields else projection


def projection_for(groups: Sequence[KeyGroup]) -> Projection:
    """The narrowest projection of a GSI that holds these groups."""
    fields = (field for group in groups for field in group.markers)
    return with_markers(covering_projection(group.need for group in groups), fields)
