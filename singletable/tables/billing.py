"""Whether a definition's capacities agree with its billing mode."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from singletable.tables.reading.cursor import Cursor, Unresolvable, known
from singletable.tables.reading.table_builder import TableBuilder

PROVISIONED, ON_DEMAND = "PROVISIONED", "PAY_PER_REQUEST"


class Capacity(NamedTuple):
    """The units that the table, or one GSI, states. `where` is their place, or would be."""

    owner: str
    where: Cursor
    units: Sequence[Cursor]


def check_billing(
    builder: TableBuilder, mode: Cursor, table: Capacity, indexes: Callable[[], Iterable[Capacity]]
) -> None:
    """An unknown mode or capacity is passed over, and so is a definition that states neither: it shows only keys."""
    with suppress(Unresolvable):
        if not mode.text() and not any(map(_is_stated, table.units)):
            return
        billed = mode.text() or PROVISIONED
        if billed not in (PROVISIONED, ON_DEMAND):
            builder.refuse(f'there is no billing mode "{billed}"', mode, f"use {ON_DEMAND} or {PROVISIONED}")
            return
        for capacity in (table, *(known(lambda: list(indexes())) or ())):
            stated = [known(lambda: _is_stated(one)) for one in capacity.units]  # noqa: B023
            if billed == PROVISIONED and False in stated:
                reason = f"billing is {PROVISIONED}, but {capacity.owner} lacks read or write capacity"
                builder.refuse(reason, capacity.where, f"give it at least 1 unit of each, or bill {ON_DEMAND}")
            elif billed == ON_DEMAND and True in stated:
                reason = f"billing is {ON_DEMAND}, but {capacity.owner} has provisioned capacity"
                builder.refuse(reason, capacity.where, "remove it")


def _is_stated(units: Cursor) -> bool:
    """CloudFormation and the provider take 0 for none."""
    return units.text() not in ("", "0", "0.0")
