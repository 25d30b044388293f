"""What the design rules look at: a layout, the schema that it came from, and the members of each index."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from singletable.analysis.item_sets import Attributes
from singletable.analysis.membership import IndexMember, index_members
from singletable.analysis.overlaps import KeySet, forms
from singletable.analysis.serving import Misfit, misfit
from singletable.base.findings import Location, Party
from singletable.base.grouping import grouped
from singletable.model.access_pattern import TABLE, AccessPattern, WrittenKey, WrittenPart
from singletable.model.declaration import Declaration, SchemaPath, pattern_path
from singletable.model.layout import AccessPath, Key, Layout
from singletable.planner.entity_keys import Refusal
from singletable.pricing.load import KeyLoad
from singletable.rules.catalogue import RuleSet
from singletable.rules.design.reserved_items import EntityClaim, claims_in, key_in, record_key

Role = Literal["partition", "sort"]
ROLES: tuple[Role, Role] = ("partition", "sort")


class SchemaKeyPart(NamedTuple):
    """A key part that the schema or its library spells out. `owner` is the entity for a table key, else the pattern."""

    entity: str
    owner: str
    role: Role
    part: WrittenPart
    path: SchemaPath


@dataclass(frozen=True)
class DesignContext:
    """A layout with its schema, and what several design rules compute from them.

    `settled` names the entities that may have stored items already, whose keys cost more to change.
    A layout `in_transit` is a step of a migration: it may hold what the schema no longer has.
    """

    declaration: Declaration
    layout: Layout
    refusals: Sequence[Refusal] = ()
    index_reason: str = ""
    settled: Collection[str] = ()
    in_transit: bool = False

    @cached_property
    def members(self) -> dict[str, list[IndexMember]]:
        """By index name, with the table itself under TABLE."""
        return index_members(self.layout)

    @cached_property
    def key_sets(self) -> dict[str, KeySet[IndexMember]]:
        return {
            index: KeySet((one, form) for one in members for form in forms(one.key, self.attributes(one.entity)))
            for index, members in self.members.items()
        }

    @cached_property
    def claim_sets(self) -> dict[str, KeySet[EntityClaim]]:
        return {index: KeySet(claims_in(self.layout, index)) for index in self.members}

    @cached_property
    def record_keys(self) -> dict[str, Key | None]:
        key = record_key(self.layout)
        return {index: key_in(self.layout.table, index, key) for index in self.members}

    @cached_property
    def collections(self) -> dict[str, list[AccessPath]]:
        return self.layout.collections()

    @cached_property
    def misfits(self) -> dict[str, Misfit]:
        return {
            name: misfit(access.key, access.pattern, self.attributes(access.pattern.entity))
            for name, access in self.layout.access_paths.items()
        }

    @cached_property
    def written(self) -> list[SchemaKeyPart]:
        """Each part once: an entity's patterns often repeat one."""
        found: dict[tuple[object, ...], SchemaKeyPart] = {}
        for entity in self.declaration.entities.values():
            keys: list[tuple[str, WrittenKey, SchemaPath]] = [(entity.name, entity.key, ("entities", entity.name))]
            keys += [
                (one.name, one.key, pattern_path(one)) for one in entity.patterns if one.key and one.index != TABLE
            ]
            for owner, key, path in keys:
                for role, part in zip(ROLES, (key.partition, key.sort), strict=True):
                    if part:
                        written = SchemaKeyPart(entity.name, owner, role, part, (*path, "key", role))
                        found.setdefault((entity.name, role, part.template), written)
        return list(found.values())

    def attributes(self, entity: str) -> Attributes:
        return self.layout.entities[entity].attributes

    def entities_in(self, index: str) -> list[str]:
        return list(dict.fromkeys(member.entity for member in self.members[index]))

    def reads_of(self, entity: str, index: str) -> Sequence[AccessPath]:
        """The entity's access paths on an index, or on TABLE."""
        return self._reads.get((entity, index), ())

    def patterns_of(self, entity: str, index: str) -> list[AccessPattern]:
        return [access.pattern for access in self.reads_of(entity, index)]

    def load_of(self, entity: str, index: str, key: Key) -> KeyLoad:
        return KeyLoad(self.declaration, entity, key, self.patterns_of(entity, index))

    def collections_of(self, entity: str, index: str) -> set[str]:
        member_of = {name for access in self.reads_of(entity, index) for name in access.pattern.collections}
        return member_of.union(self.layout.entities[entity].passing)

    def is_written(self, entity: str, index: str) -> bool:
        """Whether the schema spells out the entity's key in the index, so that the user can change its templates."""
        return index == TABLE or any(access.pattern.key for access in self.reads_of(entity, index))

    def is_derived(self, entity: str, index: str) -> bool:
        own = self.layout.entities[entity].keys
        return not self.is_written(entity, index) and any(access.key in own for access in self.reads_of(entity, index))

    def party(self, entity: str, index: str) -> Party:
        """An entity's key in an index goes by the entity's name, or by that of a pattern that reads it."""
        return (entity, *(access.pattern.name for access in self.reads_of(entity, index)))

    def at(self, *path: str | int, label: str | None = None) -> Location:
        if (path, label) not in self._places:
            at = self.declaration.locate(path)
            self._places[path, label] = at if at.label == label else at.labelled(label)
        return self._places[path, label]

    def at_pattern(self, pattern: AccessPattern, *inner: str, label: str | None = None) -> Location:
        return self.at(*pattern_path(pattern), *inner, label=label)

    def at_key(self, entity: str, index: str, role: Role, label: str | None = None) -> Location:
        """Where the entity's key in an index is written, or else the nearest thing that decides it."""
        if index == TABLE:
            return self.at("entities", entity, "key", role, label=label)
        patterns = self.patterns_of(entity, index)
        for pattern in patterns:
            if pattern.key:
                return self.at_pattern(pattern, "key", role, label=label)
        return self.at_pattern(patterns[0], label=label) if patterns else self.at("entities", entity, label=label)

    def at_index(self, name: str, *inner: str, label: str | None = None) -> Location:
        """Its declaration, or else the first pattern on it."""
        if all(index.name != name for index in self.layout.settings.indexes):
            for access in self.layout.access_paths.values():
                if access.index == name:
                    return self.at_pattern(access.pattern, "index", label=label)
        return self.at("table", "indexes", name, *inner, label=label)

    @cached_property
    def _places(self) -> dict[tuple[SchemaPath, str | None], Location]:
        """What `at` has found: a mistake among many pairs asks for the same places again and again."""
        return {}

    @cached_property
    def _reads(self) -> dict[tuple[str, str], list[AccessPath]]:
        return grouped(self.layout.access_paths.values(), lambda one: (one.pattern.entity, one.index or TABLE))


DESIGN: RuleSet[[DesignContext]] = RuleSet("design")


def last_role(key: Key) -> Role:
    return "sort" if key.sort else "partition"


def place_name(index: str | None) -> str:
    """An index as a message names it. TABLE and None stand for the table."""
    return "the table" if index is None or index == TABLE else index
