"""What overloading would give an imported schema, as edits to its models."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from singletable.base.grouping import grouped
from singletable.base.wording import counted, listed
from singletable.compiler import Plan
from singletable.importers.importer import importer_for
from singletable.model.access_pattern import AccessPattern
from singletable.model.declaration import Declaration, DeclaredEntity
from singletable.model.layout import Layout
from singletable.model.table import Index, Projection
from singletable.planner.stages import design


@dataclass(frozen=True, slots=True)
class Move:
    """The move of a pattern to another index."""

    library: str
    pattern: AccessPattern
    source: Index
    target: Index

    def __str__(self) -> str:
        importer = importer_for(self.library)
        return importer.describe_move(self.pattern.entity, self.pattern.short_name, self.source, self.target)

    def to_json(self) -> dict[str, Any]:
        return {
            "pattern": self.pattern.name,
            "from": self.source.name,
            "index": self.target.name,
            "fields": list(self.target.field_names),
            "adds_sort": len(self.source.sort) < len(self.target.sort),
        }


@dataclass(frozen=True, slots=True)
class Advice:
    """The edits that take an imported schema from `now` GSIs to `after`."""

    now: int
    after: int
    moves: tuple[Move, ...]
    widened: Mapping[str, Projection]
    dropped: tuple[str, ...]

    caveat = (
        "Stored items must be written again to enter their new index. Fewer GSIs save quota, provisioned headroom and"
        " deployments, but no write units."
    )

    @property
    def summary(self) -> str:
        return f"{counted(self.now, 'GSI')} now; {self.after} would do"

    @property
    def edits(self) -> tuple[str, ...]:
        wider = (f"{name}: rebuild it to project {projection}" for name, projection in self.widened.items())
        return (*map(str, self.moves), *wider, f"then drop {listed(self.dropped, most=len(self.dropped))}")

    def to_json(self) -> dict[str, Any]:
        return {
            "indexes_now": self.now,
            "indexes_after": self.after,
            "moves": [move.to_json() for move in self.moves],
            "widened": {name: str(projection) for name, projection in self.widened.items()},
            "dropped": list(self.dropped),
        }


def advise(plan: Plan) -> Advice | None:
    """None unless the entities are imported and fewer GSIs would serve them."""
    declaration = plan.declaration
    if declaration.settings.library is None:
        return None
    current = design(declaration).layout
    movable = _movable(current)
    options = (_advice(declaration, current, movable, add_sorts) for add_sorts in (False, True))
    best = min(filter(None, options), key=lambda advice: advice.after, default=None)
    return best if best and best.after < best.now else None


def _movable(layout: Layout) -> dict[str, Index]:
    """The GSIs whose fields hold nothing but their keys."""
    taken = {attribute.field for entity in layout.entities.values() for attribute in entity.attributes.values()}
    taken.update(layout.table.field_names, *(index.field_names for index in layout.table.local_indexes))
    uses = Counter(
        (access.pattern.entity, field) for access in layout.access_paths.values() for field in access.key.fields
    )
    taken |= {field for (_, field), count in uses.items() if count > 1}
    indexes = layout.table.global_indexes
    while fixed := [index for index in indexes if not taken.isdisjoint(index.field_names)]:
        taken.update(*(index.field_names for index in fixed))
        indexes = tuple(index for index in indexes if index not in fixed)
    return {index.name: index for index in indexes}


def _advice(declaration: Declaration, current: Layout, movable: Mapping[str, Index], add_sorts: bool) -> Advice | None:
    settings = declaration.settings
    kept = tuple(index for index in settings.indexes if index.name not in movable)
    entities = {
        name: replace(entity, patterns=tuple(_unpinned(entity, movable, settings.library if add_sorts else None)))
        for name, entity in declaration.entities.items()
    }
    packed = design(replace(declaration, settings=settings._replace(indexes=kept, overload=True), entities=entities))
    paths = packed.layout.access_paths
    placed = [
        one.pattern for one in current.access_paths.values() if one.index in movable and one.pattern.name in paths
    ]
    members = grouped(placed, lambda pattern: paths[pattern.name].index)
    free = dict(movable)
    moves: list[Move] = []
    widened: dict[str, Projection] = {}
    used = set()
    for name, patterns in sorted(members.items(), key=lambda entry: -len(entry[1])):
        planned = packed.layout.table.index_named(name)
        target = planned and _closest(planned, patterns, free)
        if planned is None or target is None:
            return None
        used.add(target.name)
        free = {each: index for each, index in free.items() if not set(index.key_fields) & set(target.key_fields)}
        if not target.projection.covers(planned.projection):
            widened[target.name] = target.projection.union(planned.projection)
        leaving = (pattern for pattern in patterns if pattern.index != target.name)
        moves += [Move(str(settings.library), one, movable[str(one.index)], target) for one in leaving]
    now, dropped = len(current.table.global_indexes), tuple(sorted(movable.keys() - used))
    moves.sort(key=lambda move: (move.pattern.entity, move.pattern.short_name))
    return Advice(now, now - len(dropped), tuple(moves), widened, dropped)


def _closest(planned: Index, patterns: list[AccessPattern], free: Mapping[str, Index]) -> Index | None:
    """The GSI of that shape that needs no rebuilding, and then the one that most of these are in already."""
    on_index = Counter(pattern.index for pattern in patterns)
    types = [field.type for field in planned.key_fields]
    fitting = [index for index in free.values() if [field.type for field in index.key_fields] == types]
    return max(
        fitting, key=lambda index: (index.projection.covers(planned.projection), on_index[index.name]), default=None
    )


def _unpinned(entity: DeclaredEntity, movable: Mapping[str, Index], sorts_by: str | None) -> Iterator[AccessPattern]:
    seen = set()
    for pattern in entity.patterns:
        if pattern.key is None or pattern.index not in movable:
            yield pattern
            continue
        partition, *sort = (part._replace(field=None) for part in pattern.key.parts)
        key = pattern.key._replace(partition=partition, sort=sort[0] if sort else None)
        if sorts_by and not sort:
            key = importer_for(sorts_by).add_sort_key(key, entity)
        # The planner would serve twins from one key, but a model cannot name an index twice.
        yield pattern._replace(key=key, index=None, dedicated=pattern.dedicated or key in seen)
        seen.add(key)
