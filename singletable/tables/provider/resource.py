"""`aws_dynamodb_table` and its separate GSIs, as one table."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple

from singletable.base.findings import Location
from singletable.tables.defects import ON_DEMAND, Capacity, check_billing, check_table_name
from singletable.tables.observed import Defect, ObservedIndex, ObservedTable
from singletable.tables.provider.properties import block_of, field
from singletable.tables.reading.cursor import Cursor, Unresolvable, known
from singletable.tables.reading.table_builder import ROLES, KeyElements, TableBuilder, mapped_tags

Kind = Literal["table", "index", "replica", "destination"]


class Resource(NamedTuple):
    """A table, or its GSI, replica or Kinesis destination. `uses` holds the ids of the tables that a GSI refers to.

    `kept` is whether the tool itself refuses to delete it, or None where the source does not say. `deployed` is whether
    `values` were read from AWS, and `updated` whether they are a change to such values.
    """

    id: str
    type: str
    kind: Kind
    values: Cursor
    at: Location
    names: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    kept: bool | None = None
    deployed: bool = False
    updated: bool = False


def read_resources(resources: Sequence[Resource], removed: Sequence[Resource] = ()) -> list[ObservedTable]:
    """`removed` are about to be deleted. Their table's state still lists such GSIs."""
    tables = [resource for resource in resources if resource.kind == "table"]
    indexes = [resource for resource in resources if resource.kind == "index"]
    return [_table(table, indexes, [gone for gone in removed if gone.kind == "index"]) for table in tables]


def _table(table: Resource, separate: Sequence[Resource], removed: Sequence[Resource]) -> ObservedTable:
    values = table.values
    builder = TableBuilder(lambda: [(one["name"], one["type"]) for one in field(values, "attribute").items()])
    key = builder.key(field(values, "hash_key"), lambda: _hash_and_range(values, values))
    own = [index for gsi in separate if (index := builder.attempt("GSIs", partial(_separate, builder, table, gsi)))]
    elsewhere = {index.name for index in own}
    gone = [gsi for gsi in removed if may_belong(gsi, table)]
    elsewhere |= {name for gsi in gone if (name := known(field(gsi.values, "index_name").text))}
    builder.use(name for gsi in gone for name in known(partial(_key_names, gsi)) or ())
    builder.use(one.name for index in own if index.key for one in index.key.fields)

    def inline(entry: Cursor, local: bool) -> ObservedIndex | None:
        return None if entry["name"].text() in elsewhere else _inline(builder, values, entry, local)

    listed = builder.indexes(field(values, "global_secondary_index"), False, inline)
    listed += builder.indexes(field(values, "local_secondary_index"), True, inline)
    ttl = builder.attempt("TTL", lambda: _ttl(block_of(values, "ttl")))
    return ObservedTable(
        table.id,
        table.at,
        key,
        field(values, "hash_key").at,
        builder.by_name(own + listed),
        name=known(values["name"].text) or None,
        names=table.names,
        resource_type=table.type,
        ttl=ttl or None,
        shows_ttl=ttl is not None,
        ttl_at=values["ttl"].at,
        tags=builder.attempt("step", lambda: _tags(values)),
        recovery=builder.attempt("recovery", lambda: _recovers(values)),
        retained=table.kept or builder.attempt("retention", field(values, "deletion_protection_enabled").flag),
        deployed=table.deployed,
        defects=() if table.deployed else _defects(builder, table),
        ttl_disabled="" if not table.deployed and known(lambda: block_of(values, "ttl").absent) else None,
        unresolved=tuple(builder.unresolved),
    )


def _defects(builder: TableBuilder, table: Resource) -> tuple[Defect, ...]:
    values, mode = table.values, field(table.values, "billing_mode")

    def capacity(owner: str, cursor: Cursor) -> Capacity:
        return Capacity(owner, cursor, [field(cursor, "read_capacity"), field(cursor, "write_capacity")])

    def of_indexes() -> list[Capacity]:
        # On demand, the provider does not send a GSI's capacity.
        listed = [] if mode.text() == ON_DEMAND else field(values, "global_secondary_index").items()
        return [capacity(gsi["name"].text(), gsi) for gsi in listed]

    # The provider keeps the GSIs of a table that lists none, and they need their attributes.
    keeps_indexes = table.updated and field(values, "global_secondary_index").surely_absent
    if known(field(values, "vector_index").items) == [] and not keeps_indexes:
        builder.check_unused_definitions()
    check_table_name(builder, values["name"])
    # While the mode changes, a plan still shows the capacities of the old one.
    if not table.updated:
        check_billing(builder, mode, capacity("the table", values), of_indexes)
    return tuple(builder.defects)


def _key_names(gsi: Resource) -> list[str]:
    return [name.text() for name, _ in _elements(field(gsi.values, "key_schema"))]


def _inline(builder: TableBuilder, table: Cursor, entry: Cursor, local: bool) -> ObservedIndex:
    name, schema, type = entry["name"].required(), field(entry, "key_schema"), field(entry, "projection_type")

    def elements() -> KeyElements:
        # The provider fills in whichever form was not written, and in a plan that one is unknown.
        listed, hashed = known(schema.items), known(field(entry, "hash_key").text)
        if local or (hashed and not listed):
            return _hash_and_range(table if local else entry, entry)
        return _elements(schema) or _hash_and_range(entry, entry)

    return ObservedIndex(
        name,
        local,
        builder.key(entry, elements, name),
        builder.projection(name, type, field(entry, "non_key_attributes")),
        entry["name"].at,
        (schema if known(schema.items) else field(entry, "range_key" if local else "hash_key")).at,
        type.at,
    )


def _separate(of_table: TableBuilder, table: Resource, gsi: Resource) -> ObservedIndex | None:
    if not _belongs(gsi, table):
        return None
    named, schema = field(gsi.values, "index_name"), field(gsi.values, "key_schema")
    name, projection = named.required(), block_of(gsi.values, "projection")
    # Such a GSI defines its own attributes.
    builder = TableBuilder(
        lambda: [(field(one, "attribute_name"), field(one, "attribute_type")) for one in schema.items()]
    )
    key = builder.key(schema, lambda: _elements(schema), name)
    projected = builder.projection(name, field(projection, "projection_type"), field(projection, "non_key_attributes"))
    of_table.unresolved += builder.unresolved
    of_table.defects += builder.defects
    return ObservedIndex(name, False, key, projected, named.at, schema.at, gsi.values["projection"].at)


def _belongs(gsi: Resource, table: Resource) -> bool:
    wanted, name = field(gsi.values, "table_name"), table.values["name"]
    if not (known(wanted.text) and known(name.text)) and gsi.uses:
        return table.id in gsi.uses
    return not differ(gsi, table, "region") and wanted.required().rpartition(":table/")[2] == name.text()


def differ(one: Resource, other: Resource, name: str) -> bool:
    """Whether both are known to have this property, with different values."""
    return len({known(field(resource.values, name).text) for resource in (one, other)} - {None, ""}) > 1


def may_belong(gsi: Resource, table: Resource) -> bool:
    return known(partial(_belongs, gsi, table)) is not False


def _hash_and_range(hashed: Cursor, ranged: Cursor) -> KeyElements:
    partition, sort = field(hashed, "hash_key"), field(ranged, "range_key")
    if not partition.text() and not field(hashed, "restore_source_name").surely_absent:
        raise Unresolvable("the table is restored from another, and takes its keys", partition.at)
    return [(name, role) for name, role in zip((partition, sort), ROLES, strict=True) if name.text()]


def _elements(schema: Cursor) -> KeyElements:
    return [(field(one, "attribute_name"), field(one, "key_type").one_of(ROLES)) for one in schema.items()]


def _ttl(block: Cursor) -> str:
    return field(block, "attribute_name").required() if block["enabled"].flag() else ""


def _recovers(values: Cursor) -> bool:
    """A replica does not take the table's setting."""
    return block_of(values, "point_in_time_recovery")["enabled"].flag() and all(
        field(replica, "point_in_time_recovery").flag() for replica in field(values, "replica").items()
    )


def _tags(values: Cursor) -> Mapping[str, str]:
    """`tags_all` adds the provider's default tags."""
    return {**(known(lambda: mapped_tags(field(values, "tags_all"))) or {}), **mapped_tags(values["tags"])}
