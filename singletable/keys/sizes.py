"""An item's size, as DynamoDB counts it against its limit."""

from collections.abc import Mapping, Set
from decimal import Decimal
from typing import Any

from singletable.keys.values import unwrapped
from singletable.model.limits import ITEM_BYTES, MOST_CHARACTER_BYTES
from singletable.model.table import Table

_SCALARS = frozenset({int, Decimal, bool})
LARGEST_SCALAR = 21


def size_of(value: object) -> int:
    if isinstance(value, str):
        return len(value.encode(errors="replace"))
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        digits = "".join(map(str, Decimal(value).as_tuple().digits)).strip("0")
        return (len(digits) + 1) // 2 + 1
    if isinstance(value, Mapping):
        return 3 + sum(1 + size_of(name) + size_of(element) for name, element in value.items())
    if isinstance(value, list | tuple):
        return 3 + sum(1 + size_of(element) for element in value)
    if isinstance(value, Set):
        return sum(map(size_of, value))
    return len(value) if isinstance(value := unwrapped(value), bytes) else 1


class SizeLimit:
    """The limit of 400 KB that an item shares with its entries in LSIs."""

    def __init__(self, entity: str, table: Table) -> None:
        self._entity, self._table = entity, table
        self._surely_fits = ITEM_BYTES // MOST_CHARACTER_BYTES // (1 + len(table.local_indexes))

    def check(self, item: Mapping[str, Any]) -> None:
        # Counting characters is much quicker than counting bytes, and settles all but very large items.
        rough = len("".join(item))
        for value in item.values():
            if type(value) is str:
                rough += len(value)
            else:
                rough += LARGEST_SCALAR if type(value) in _SCALARS else size_of(value)
        if rough > self._surely_fits:
            self._check_exactly({field: size_of(field) + size_of(value) for field, value in item.items()})

    def _check_exactly(self, sizes: dict[str, int]) -> None:
        total = own = sum(sizes.values())
        for index in self._table.local_indexes:
            if sizes.keys() >= set(index.field_names):
                fields = self._table.projected_fields(index)
                total += own if index.projection.type == "ALL" else sum(sizes.get(field, 0) for field in fields)
        if total > ITEM_BYTES:
            raise ValueError(
                f"the {self._entity} item would be {total:,} bytes{' with its LSI entries' if total > own else ''}, "
                f"and DynamoDB's limit is 400 KB. Its largest attribute is {max(sizes, key=sizes.__getitem__)[:255]}"
            )
