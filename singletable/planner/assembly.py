"""Turns placed keys into a layout: the table with its exact projections, the entities' keys, and the paths."""

from collections.abc import Iterable, Mapping, Sequence

from singletable.analysis.membership import StoredFields
from singletable.analysis.projections import markers
from singletable.base.grouping import grouped
from singletable.base.wording import natural_order
from singletable.model.bookkeeping import claim_of
from singletable.model.declaration import Declaration
from singletable.model.layout import AccessPath, Key, Layout, StoredEntity
from singletable.model.limits import INCLUDED_PER_TABLE
from singletable.model.table import ALL, Index, KeyField, Projection, Table
from singletable.planner.indexes import Indexes, PlannedIndex
from singletable.planner.key_groups import PlannedKey, with_markers
from singletable.planner.packing.problem import covering_projection
from singletable.planner.placement import PlacedGroups


def assemble(
    declaration: Declaration, table_keys: Sequence[PlannedKey], placed: PlacedGroups, locked: Layout | None
) -> Layout:
    secondary = [key for group, index in placed.index_of.items() for key in group.moved_to(index).keys]
    secondary.sort(key=lambda key: key.position)
    of_entity = grouped(secondary, lambda key: key.entity.name)
    delimiter = declaration.settings.delimiter
    entities, stored = {}, {}
    for table_key in table_keys:
        name = table_key.entity.name
        keys = dict.fromkeys(key.key for key in of_entity.get(name, ()))
        stored[name] = StoredFields(table_key.entity.attributes, table_key.key, keys, delimiter)
        entities[name] = _stored_entity(table_key, keys, stored[name], delimiter)
    table = _table(declaration, placed.indexes, secondary, stored, locked)
    paths = {q.name: AccessPath(q, None, key.key) for key in table_keys for q in key.patterns}
    paths |= {q.name: AccessPath(q, key.index.name, key.key) for key in secondary if key.index for q in key.patterns}
    return Layout(declaration.settings, table, entities, dict(sorted(paths.items())))


def _stored_entity(table_key: PlannedKey, keys: Iterable[Key], own: StoredFields, delimiter: str) -> StoredEntity:
    """A key whose fields are all stored anyway is not one that writers keep."""
    entity = table_key.entity
    written = [k for k in keys if not all(own.outlives_keys(p.field) and own.part(p.field) == p for p in k.parts)]
    ordered = tuple(sorted(written, key=lambda key: [natural_order(field) for field in key.fields]))
    claims = tuple(
        claim_of(name, names, entity.attributes, table_key.key, delimiter) for name, names in entity.unique.items()
    )
    return StoredEntity(
        entity.name, entity.attributes, table_key.key, ordered, entity.owner, version=entity.version, claims=claims
    )


def _table(
    declaration: Declaration,
    indexes: Indexes,
    keys: Sequence[PlannedKey],
    stored: Mapping[str, StoredFields],
    locked: Layout | None,
) -> Table:
    indexes = indexes.with_types_of(key.key for key in keys)
    on_index = grouped(keys, lambda key: key.index)

    def projection(index: PlannedIndex) -> Projection:
        """What is read from it, with the `const` attributes of every entity that is in it."""
        own = on_index.get(index, ())
        need, readers = covering_projection(key.need for key in own), {key.entity.name for key in own}
        marked = [entity for entity in declaration.entities.values() if need.fields and markers(entity.attributes)]
        held = [e for e in marked if e.name in readers or stored[e.name].key_on(index.partition, index.sort)]
        constants = {field for entity in held for field in markers(entity.attributes)}
        return with_markers(need, constants.difference(index.fields, indexes.table.fields))

    def fields(names: Iterable[str]) -> tuple[KeyField, ...]:
        return tuple(KeyField(n, indexes.field_types.get(n) or indexes.attribute_types.get(n) or "S") for n in names)

    used = sorted((one for one in indexes if one.declared or one in on_index), key=lambda one: natural_order(one.name))
    projections = _within_table_limit({index: index.projection or projection(index) for index in used}, locked)
    partition, *sort = fields(indexes.table.fields)
    built = tuple(Index(one.name, fields(one.partition), fields(one.sort), projections[one], one.local) for one in used)
    return Table(partition, sort[0] if sort else None, built, declaration.settings.ttl)


def _within_table_limit(
    wanted: Mapping[PlannedIndex, Projection], locked: Layout | None
) -> dict[PlannedIndex, Projection]:
    """Gives ALL to the longest planned INCLUDEs. Locked GSIs that are on their way out count until they are gone."""
    projections, staying = dict(wanted), {index.name for index in wanted}
    leaving = [old.projection for old in locked.table.indexes if old.name not in staying] if locked else []
    for index in sorted((one for one in wanted if not one.projection), key=lambda one: -len(wanted[one].fields)):
        total = sum(len(projection.fields) for projection in (*leaving, *projections.values()))
        if total > INCLUDED_PER_TABLE and wanted[index].fields:
            projections[index] = ALL
    return projections
