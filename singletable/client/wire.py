"""Converts between plain values, as `Keys` takes and gives them, and DynamoDB's typed JSON.

boto3's own converters are slow, and raise on numbers that DynamoDB stores, such as 1e40 written out.
"""

from binascii import a2b_base64
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

Wire = dict[str, Any]
"""An item or a key as the low-level client takes it."""

_TYPED_ARGUMENTS = ("Key", "ExpressionAttributeValues")


class Action(NamedTuple):
    """A request on one item, as a transaction takes it, but without the table's name."""

    kind: str
    arguments: dict[str, Any]


def to_wire(value: Any) -> Wire:
    """For a value that `Keys` has checked."""
    if isinstance(value, str):
        return {"S": value}
    if isinstance(value, bool):
        return {"BOOL": value}
    if isinstance(value, int | Decimal):
        return {"N": str(value)}
    if isinstance(value, dict):
        return {"M": wire_item(value)}
    if isinstance(value, list):
        return {"L": [to_wire(element) for element in value]}
    if isinstance(value, set):
        (kind,) = to_wire(next(iter(value)))
        return {f"{kind}S": [to_wire(element)[kind] for element in value]}
    return {"NULL": True} if value is None else {"B": value}


def wire_item(item: Mapping[str, Any]) -> Wire:
    return {name: to_wire(value) for name, value in item.items()}


def wire_request(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The low-level client's arguments, from those of boto3's Table."""
    return {name: wire_item(value) if name in _TYPED_ARGUMENTS else value for name, value in arguments.items()}


def from_wire(value: Mapping[str, Any]) -> Any:
    if "S" in value:
        return value["S"]
    ((kind, content),) = value.items()
    return _READERS[kind](content)


def plain_item(item: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value["S"] if "S" in value else from_wire(value) for name, value in item.items()}


def plain_list(values: list[Wire]) -> list[Any]:
    return [value["S"] if "S" in value else from_wire(value) for value in values]


def binary(content: bytes | str) -> bytes:
    """A Lambda event has it in base 64."""
    return a2b_base64(content) if isinstance(content, str) else bytes(content)


_READERS: dict[str, Callable[[Any], Any]] = {
    "N": Decimal,
    "BOOL": bool,
    "NULL": lambda _: None,
    "B": binary,
    "M": plain_item,
    "L": plain_list,
    "SS": set,
    "NS": lambda texts: set(map(Decimal, texts)),
    "BS": lambda contents: set(map(binary, contents)),
}


class PlainView(Mapping[str, Any]):
    """A typed item as plain values. Only those that are looked at are converted."""

    def __init__(self, item: Wire) -> None:
        self._item = item

    def __getitem__(self, name: str) -> Any:
        return from_wire(self._item[name])

    def get(self, name: str, default: Any = None) -> Any:
        typed = self._item.get(name)
        return default if typed is None else typed["S"] if "S" in typed else from_wire(typed)

    def __contains__(self, name: object) -> bool:
        return name in self._item

    def __iter__(self) -> Iterator[str]:
        return iter(self._item)

    def __len__(self) -> int:
        return len(self._item)
