"""A table in the words of DynamoDB's API: DescribeTable's response, CreateTable's request, a template's properties."""

from collections.abc import Mapping
from dataclasses import replace

from singletable.tables.defects import check_request, defects_of
from singletable.tables.observed import ObservedIndex, ObservedTable
from singletable.tables.reading.cursor import Cursor, known
from singletable.tables.reading.table_builder import ROLES, KeyElements, TableBuilder, known_tags


def builder_for(table: Cursor) -> TableBuilder:
    return TableBuilder(
        lambda: [(one["AttributeName"], one["AttributeType"]) for one in table["AttributeDefinitions"].items()]
    )


def read_keys_and_indexes(builder: TableBuilder, table: Cursor, label: str) -> ObservedTable:
    """The key and the indexes. What is unresolved stays in the builder."""

    def index(entry: Cursor, local: bool) -> ObservedIndex:
        name, schema, projection = entry["IndexName"].required(), entry["KeySchema"], entry["Projection"]
        return ObservedIndex(
            name,
            local,
            builder.key(schema, lambda: _elements(schema), name),
            builder.projection(name, projection["ProjectionType"], projection["NonKeyAttributes"]),
            entry["IndexName"].at,
            schema.at,
            projection.at,
            _state(entry),
        )

    key = builder.key(table["KeySchema"], lambda: _elements(table["KeySchema"]))
    indexes = builder.indexes(table["GlobalSecondaryIndexes"], False, index)
    indexes += builder.indexes(table["LocalSecondaryIndexes"], True, index)
    return ObservedTable(label, table.at, key, table["KeySchema"].at, builder.by_name(indexes))


def from_description(table: Cursor, *, request: bool = False) -> ObservedTable:
    """Neither call has TTL, and only CreateTable has tags: both are read where someone has put them beside the rest.

    With `request`, it may be CreateTable's input, and is checked as that.
    """
    builder = builder_for(table)
    name = known(table["TableName"].text) or None
    keyed = read_keys_and_indexes(builder, table, name or "the table")
    deployed = any(not table[member].surely_absent for member in ("TableStatus", "TableArn", "CreationDateTime"))
    if request:
        check_request(builder, table)
    specified, described, tags = table["TimeToLiveSpecification"], table["TimeToLiveDescription"], table["Tags"]
    ttl_source, read_ttl = (specified, specified_ttl) if described.surely_absent else (described, _described_ttl)
    ttl = None if ttl_source.surely_absent else builder.attempt("TTL", lambda: read_ttl(ttl_source))
    return replace(
        keyed,
        name=name,
        ttl=ttl or None,
        shows_ttl=ttl is not None,
        ttl_at=ttl_source.at,
        tags=None if tags.surely_absent else builder.attempt("step", lambda: listed_tags(tags)),
        deployed=deployed,
        defects=() if deployed else defects_of(builder, table),
        unresolved=tuple(builder.unresolved),
    )


def specified_ttl(specification: Cursor) -> str:
    """Empty where it is off."""
    return specification["AttributeName"].required() if specification["Enabled"].flag() else ""


def listed_tags(tags: Cursor) -> Mapping[str, str]:
    return known_tags((tag["Key"], tag["Value"]) for tag in tags.items())


def _described_ttl(description: Cursor) -> str:
    enabled = description["TimeToLiveStatus"].text() in ("ENABLED", "ENABLING")
    return description["AttributeName"].required() if enabled else ""


def _elements(schema: Cursor) -> KeyElements:
    return [(element["AttributeName"], element["KeyType"].one_of(ROLES)) for element in schema.items()]


def _state(index: Cursor) -> str | None:
    status = index["IndexStatus"].text() or None
    return "BACKFILLING" if index["Backfilling"].flag() and status != "DELETING" else status
