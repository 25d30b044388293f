"""What one update of an item is billed."""

import re
from math import ceil
from typing import Any

from singletable.keys.rendering import Item
from singletable.keys.sizes import size_of
from singletable.model.limits import WRITE_UNIT_BYTES
from singletable.model.table import Index, Table


def write_units(table: Table, before: Item, update: dict[str, Any]) -> int:
    """On the table and all its indexes, in one Region. `update` sets and removes whole fields, as a repair does."""
    after = dict(before)
    for name, value in re.findall(r"(#\w+)(?: = (:\w+))?", update["UpdateExpression"]):
        field = update["ExpressionAttributeNames"][name]
        if value:
            after[field] = update["ExpressionAttributeValues"][value]
        else:
            after.pop(field, None)
    units = max(_units(before), _units(after))
    for index in table.indexes:
        old, new = _entry(table, index, before), _entry(table, index, after)
        if old != new:
            in_place = all(old.get(field) == new.get(field) for field in index.field_names)
            units += max(_units(old), _units(new)) if in_place else _units(old) + _units(new)
    return units


def _entry(table: Table, index: Index, item: Item) -> Item:
    """Empty where the item is not in the index."""
    if not all(field in item for field in index.field_names):
        return {}
    if index.projection.type == "ALL":
        return item
    projected = table.projected_fields(index)
    return {name: value for name, value in item.items() if name in projected}


def _units(item: Item) -> int:
    return ceil(sum(size_of(field) + size_of(value) for field, value in item.items()) / WRITE_UNIT_BYTES)
