"""What DynamoDB would refuse in a table's definition, apart from its keys and indexes."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from singletable.model import limits
from singletable.tables.observed import Defect
from singletable.tables.reading.cursor import Cursor, Unresolvable, known
from singletable.tables.reading.table_builder import TableBuilder

PROVISIONED, ON_DEMAND = "PROVISIONED", "PAY_PER_REQUEST"
_VIEW_TYPES = ("KEYS_ONLY", "NEW_IMAGE", "OLD_IMAGE", "NEW_AND_OLD_IMAGES")


class Capacity(NamedTuple):
    """The capacity units that the table or one GSI states. `where` is their place, or would be."""

    owner: str
    where: Cursor
    units: Sequence[Cursor]


def defects_of(builder: TableBuilder, table: Cursor, *, global_table: bool = False) -> tuple[Defect, ...]:
    """Once the keys are read. A GlobalTable's read capacity is each replica's own, and is not checked."""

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
    check_table_name(builder, table["TableName"])
    check_billing(
        builder,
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


def check_request(builder: TableBuilder, table: Cursor) -> None:
    """What a template may have, but CreateTable's input may not."""
    for member in ("GlobalSecondaryIndexes", "LocalSecondaryIndexes"):
        if not table[member].surely_absent and known(table[member].items) == []:
            builder.refuse(f"{member} is an empty list", table[member], "leave it out")
    units = table["ProvisionedThroughput"]
    is_zero = {known(units[name].text) for name in ("ReadCapacityUnits", "WriteCapacityUnits")} == {"0"}
    if is_zero and known(table["BillingMode"].text) == ON_DEMAND:
        builder.refuse("CreateTable takes no capacity of 0", units, "leave ProvisionedThroughput out")


def check_table_name(builder: TableBuilder, written: Cursor) -> None:
    name = known(written.text)
    if name and not name.startswith("arn:") and not re.fullmatch(limits.INDEX_NAME, name):
        builder.refuse(f'no table can be named "{name}"', written, "use 3 to 255 of a-z, A-Z, 0-9, `_`, `.` and `-`")


def check_billing(
    builder: TableBuilder, mode: Cursor, table: Capacity, indexes: Callable[[], Iterable[Capacity]]
) -> None:
    """Skips an unknown mode or capacity, and a definition that states neither: it shows only keys."""
    with suppress(Unresolvable):
        if not mode.text() and not any(map(_is_stated, table.units)):
            return
        billed = mode.text() or PROVISIONED
        if billed not in (PROVISIONED, ON_DEMAND):
            builder.refuse(f'there is no billing mode "{billed}"', mode, f"use {ON_DEMAND} or {PROVISIONED}")
            return
        for capacity in (table, *(known(lambda: list(indexes())) or ())):
            stated = [known(partial(_is_stated, one)) for one in capacity.units]
            if any((known(one.text) or "").startswith("-") for one in capacity.units):
                builder.refuse(f"{capacity.owner} has a negative capacity", capacity.where, "give it at least 1 unit")
            elif billed == PROVISIONED and False in stated:
                reason = f"billing is {PROVISIONED}, but {capacity.owner} lacks read or write capacity"
                builder.refuse(reason, capacity.where, f"give it at least 1 unit of each, or bill {ON_DEMAND}")
            elif billed == ON_DEMAND and True in stated:
                reason = f"billing is {ON_DEMAND}, but {capacity.owner} has provisioned capacity"
                builder.refuse(reason, capacity.where, "remove it")


def _is_stated(units: Cursor) -> bool:
    """CloudFormation and the provider take 0 for none."""
    return units.text() not in ("", "0", "0.0")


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
        maxima = owner["OnDemandThroughput"]
        # -1 means no limit.
        if any(units.text() not in ("", "0", "-1") for units in maxima.members().values()):
            name = owner["IndexName"].text() or "the table"
            builder.refuse(f"billing is {PROVISIONED}, but {name} has OnDemandThroughput", maxima, "remove it")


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
