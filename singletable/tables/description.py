"""A table in the words of DynamoDB's API: DescribeTable's response, CreateTable's request, a template's properties."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from singletable.tables.observed import Defect, ObservedIndex, ObservedTable
from singletable.tables.reading.cursor import Cursor, Unresolvable, known
from singletable.tables.reading.table_builder import (
    ON_DEMAND,
    PROVISIONED,
    ROLES,
    Capacity,
    KeyElements,
    TableBuilder,
    known_tags,
)

_VIEW_TYPES = ("KEYS_ONLY", "NEW_IMAGE", "OLD_IMAGE", "NEW_AND_OLD_IMAGES")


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


def defects_of(builder: TableBuilder, table: Cursor, *, global_table: bool = False) -> tuple[Defect, ...]:
    """After `read_keys_and_indexes`. A GlobalTable's read capacity is each replica's own, and is not checked."""

    def capacity(owner: str, cursor: Cursor) -> Capacity:
        if global_table:
            written = cursor["WriteProvisionedThroughputSettings"]
            return Capacity(owner, written, [written["WriteCapacityAutoScalingSettings"]["MaxCapacity"]])
        written = cursor["ProvisionedThroughput"]
        return Capacity(owner, written, [written["ReadCapacityUnits"], written["WriteCapacityUnits"]])

    with suppress(Unresolvable):
        for vector_index in table["VectorIndexes"].items():
            for element in vector_index["SearchSchema"].items():
                builder.check_search_attribute(element["AttributeName"])
        builder.check_unused_definitions()
    builder.check_table_name(table["TableName"])
    builder.check_billing(
        table["BillingMode"],
        capacity("the table", table),
        lambda: [capacity(gsi["IndexName"].text(), gsi) for gsi in table["GlobalSecondaryIndexes"].items()],
    )
    for check in (_check_stream, _check_on_demand_limits, _check_included, _check_replicas):
        with suppress(Unresolvable):
            check(builder, table)
    return tuple(builder.defects)


def omissions_of(table: Cursor, *, global_table: bool) -> tuple[Defect, ...]:
    """For a template's properties."""
    found = []
    capacity = "WriteProvisionedThroughputSettings" if global_table else "ProvisionedThroughput"
    if table["BillingMode"].surely_absent and table[capacity].surely_absent:
        reason = f"billing is {PROVISIONED} by default, and the table has no {capacity}"
        found.append(Defect(reason, table.at, f"add `BillingMode: {ON_DEMAND}`"))
    if global_table and known(table["Replicas"].items) == []:
        found.append(Defect("the GlobalTable has no Replicas", table.at, "list at least the stack's own Region"))
    return tuple(found)


def _check_stream(builder: TableBuilder, table: Cursor) -> None:
    stream = table["StreamSpecification"]
    if stream.absent or not (stream["StreamEnabled"].absent or stream["StreamEnabled"].flag()):
        return
    if (view := stream["StreamViewType"].text()) not in _VIEW_TYPES:
        reason = f'there is no stream view type "{view}"' if view else "the stream has no StreamViewType"
        builder.refuse(reason, stream, f"use one of {', '.join(_VIEW_TYPES)}")


def _check_on_demand_limits(builder: TableBuilder, table: Cursor) -> None:
    if (table["BillingMode"].text() or ("" if table["ProvisionedThroughput"].absent else PROVISIONED)) != PROVISIONED:
        return
    for owner in (table, *table["GlobalSecondaryIndexes"].items()):
        limits = owner["OnDemandThroughput"]
        # -1 means no limit.
        if any(units.text() not in ("", "0", "-1") for units in limits.members().values()):
            name = owner["IndexName"].text() or "the table"
            builder.refuse(f"billing is {PROVISIONED}, but {name} has OnDemandThroughput", limits, "remove it")


def _check_included(builder: TableBuilder, table: Cursor) -> None:
    for index in (*table["GlobalSecondaryIndexes"].items(), *table["LocalSecondaryIndexes"].items()):
        included = index["Projection"]["NonKeyAttributes"]
        for name, count in Counter(one.text() for one in included.items()).items():
            if count > 1:
                builder.refuse(f"{index['IndexName'].text()} INCLUDEs {name} twice", included, "list it once")


def _check_replicas(builder: TableBuilder, table: Cursor) -> None:
    needs_stream = table["MultiRegionConsistency"].text() != "STRONG" and table["GlobalTableSourceArn"].absent
    if len(table["Replicas"].items()) > 1 and needs_stream and table["StreamSpecification"].absent:
        help = "add `StreamSpecification: {StreamViewType: NEW_AND_OLD_IMAGES}`"
        builder.refuse("the table has several replicas, but no stream", table["Replicas"], help)


def from_description(table: Cursor, *, request: bool = False) -> ObservedTable:
    """Neither call has TTL, and only CreateTable has tags: both are read where someone has put them beside the rest.

    With `request`, it may be CreateTable's input, which unlike a template cannot have an empty list of indexes.
    """
    builder = builder_for(table)
    name = known(table["TableName"].text) or None
    keyed = read_keys_and_indexes(builder, table, name or "the table")
    deployed = any(not table[member].surely_absent for member in ("TableStatus", "TableArn", "CreationDateTime"))
    for member in ("GlobalSecondaryIndexes", "LocalSecondaryIndexes"):
        if request and not table[member].surely_absent and known(table[member].items) == []:
            builder.refuse(f"{member} is an empty list", table[member], "leave it out")
    units = table["ProvisionedThroughput"]
    is_zero = {known(units[name].text) for name in ("ReadCapacityUnits", "WriteCapacityUnits")} == {"0"}
    if request and is_zero and known(table["BillingMode"].text) == ON_DEMAND:
        builder.refuse("CreateTable takes no capacity of 0", units, "leave ProvisionedThroughput out")
    specified, described, tags = table["TimeToLiveSpecification"], table["TimeToLiveDescription"], table["Tags"]
    ttl_source = specified if described.surely_absent else described
    read_ttl = specified_ttl if ttl_source is specified else _described_ttl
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
