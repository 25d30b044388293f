"""The first lock of a table that exists, whose items were written without the keys that the planner derives."""

from collections.abc import Collection, Sequence

from singletable.analysis.membership import paths_by_entity_and_index, stored_fields
from singletable.migration.transition import Transition
from singletable.model.layout import AccessPath, Key, Layout
from singletable.model.table import Table


def adoption(planned: Layout, existing: Table) -> Transition:
    """From what a table that fits holds already to the whole plan."""
    return Transition(_on_table(_as_found(planned, existing), existing), _on_table(planned, existing))


def servable(planned: Layout, existing: Table) -> Layout:
    """What the table must fit already: the plan without the GSIs that the migration will create."""
    table = _as_found(planned, existing).table
    reads = {
        name: access
        for name, access in planned.access_paths.items()
        if not access.index or table.index_named(access.index)
    }
    return planned._replace(table=table, access_paths=reads)


def _as_found(planned: Layout, existing: Table) -> Layout:
    """The plan without its derived keys, their patterns, and the GSIs that the table lacks and only they need."""
    sharing = paths_by_entity_and_index(planned)
    derived = {one.pattern.name: one for paths in sharing.values() for one in _with_derived_key(planned, paths)}
    reads = {name: access for name, access in planned.access_paths.items() if name not in derived}
    unwritten = _keys_of(derived.values()) - _keys_of(reads.values())
    entities = {
        name: entity._replace(keys=tuple(key for key in entity.keys if (name, key) not in unwritten))
        for name, entity in planned.entities.items()
    }
    unneeded = {access.index for access in derived.values()} - {access.index for access in reads.values()}
    indexes = tuple(
        index
        for index in planned.table.indexes
        if index.local or index.name not in unneeded or existing.index_named(index.name)
    )
    return planned._replace(table=planned.table._replace(indexes=indexes), entities=entities, access_paths=reads)


def _on_table(planned: Layout, existing: Table) -> Layout:
    """Also holds what the table has beyond the plan: narrowing a projection or losing an LSI would rebuild it."""
    indexes = [existing.index_named(index.name) or index for index in planned.table.indexes]
    indexes += [index for index in existing.indexes if not planned.table.index_named(index.name)]
    return planned._replace(table=planned.table._replace(indexes=tuple(indexes)))


def _with_derived_key(layout: Layout, paths: Sequence[AccessPath]) -> list[AccessPath]:
    """Of one entity's paths on one index, those whose key the planner derived, in fields that items lack otherwise."""
    entity = layout.entities[paths[0].pattern.entity]
    is_written_by_hand = any(one.pattern.key for one in paths)
    if paths[0].index is None or is_written_by_hand or not any(one.key in entity.keys for one in paths):
        return []
    stored = stored_fields(entity, layout.settings.delimiter)
    return [one for one in paths if not all(map(stored.outlives_keys, one.key.fields))]


def _keys_of(reads: Collection[AccessPath]) -> set[tuple[str, Key]]:
    return {(access.pattern.entity, access.key) for access in reads}
