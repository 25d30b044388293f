"""The first lock of a table that exists, whose items were written without the keys that the planner derives."""

from collections.abc import Collection

from singletable.analysis.membership import stored_fields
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
    derived = [access for access in planned.access_paths.values() if _lacks_key(planned, access)]
    reads = {name: access for name, access in planned.access_paths.items() if access not in derived}
    unwritten = _keys_of(derived) - _keys_of(reads.values())
    entities = {
        name: entity._replace(keys=tuple(key for key in entity.keys if (name, key) not in unwritten))
        for name, entity in planned.entities.items()
    }
    unneeded = {access.index for access in derived} - {access.index for access in reads.values()}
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


def _lacks_key(layout: Layout, access: AccessPath) -> bool:
    """Whether the planner derived the entity's key in this index, in fields that its items do not have anyway."""
    entity = layout.entities[access.pattern.entity]
    paths = [
        one for one in layout.access_paths.values() if (one.pattern.entity, one.index) == (entity.name, access.index)
    ]
    if (
        access.index is None
        or any(one.pattern.key for one in paths)
        or not any(one.key in entity.keys for one in paths)
    ):
        return False
    return not all(map(stored_fields(entity, layout.settings.delimiter).outlives_keys, access.key.fields))


def _keys_of(reads: Collection[AccessPath]) -> set[tuple[str, Key]]:
    return {(access.pattern.entity, access.key) for access in reads}
