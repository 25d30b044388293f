"""Marks the rows of an index that leaves attributes out, so that `item` can refuse to put one over the whole item.

Such a row looks like an item whose optional attributes are absent. The mark is on its values, since those survive
`{**row, ...}` and `dict(row)`, which a subclass of dict would not.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from singletable.model.table import Table


class PartialText(str):
    """A text from a partial row of the item that has `table_key`."""

    table_key: dict[str, Any]


def partial_row(row: Mapping[str, Any], table: Table) -> dict[str, Any]:
    """An equal row that is known to be only part of its item."""
    return marked(row, table.field_names, {field: row[field] for field in table.field_names})


def marked(values: Mapping[str, Any], names: Iterable[str], table_key: dict[str, Any]) -> dict[str, Any]:
    """The mark goes on `names` or, if none of them is text, on whatever is."""
    copy = dict(values)
    texts = [name for name, value in values.items() if isinstance(value, str)]
    for name in set(names).intersection(texts) or texts:
        copy[name] = text = PartialText(values[name])
        text.table_key = table_key
    return copy


def is_part_of(values: Mapping[str, Any], item: Mapping[str, Any]) -> bool:
    """Whether the values come from a partial row with this item's table key."""
    marks = [value.table_key for value in values.values() if isinstance(value, PartialText)]
    return any(all(item.get(field) == value for field, value in key.items()) for key in marks)


def fits_a_projection(row: Mapping[str, Any], table: Table) -> bool:
    """Whether an index that leaves attributes out could have given the row."""
    return any(
        set(index.field_names) <= row.keys() <= {*table.field_names, *index.field_names, *index.projection.fields}
        for index in table.indexes
        if index.projection.type != "ALL"
    )
