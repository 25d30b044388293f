"""Items as plain values, and as the client's typed ones.

boto3's own converters raise on numbers that DynamoDB stores, such as 1e40 written out: one would end a Scan.
"""

import base64
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any

from singletable.base.wording import quoted

Item = dict[str, Any]


def plain(item: Mapping[str, Any]) -> Item:
    return {name: _plain(value) for name, value in item.items()}


def typed(item: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _typed(value) for name, value in item.items()}


def key_text(item: Item, fields: Iterable[str]) -> str:
    """As in `pk="USER#1", sk=7`."""
    return ", ".join(f"{field}={_shown(item[field])}" for field in fields)


def contrast_text(item: Item, expected: Item, fields: Iterable[str]) -> str:
    """As in `gsi1sk: stored "Jo#", expected nothing`."""

    def side(value: Any) -> str:
        return "nothing" if value is None else _shown(value)

    return "; ".join(f"{field}: stored {side(item.get(field))}, expected {side(expected[field])}" for field in fields)


def size_of(item: Mapping[str, Any]) -> int:
    """In bytes, as DynamoDB bills it."""
    return sum(_size(name) + _size(value) for name, value in item.items())


_READERS: dict[str, Callable[[Any], Any]] = {
    "N": Decimal,
    "NULL": lambda _: None,
    "M": plain,
    "L": lambda values: [_plain(value) for value in values],
    "SS": set,
    "BS": set,
    "NS": lambda numbers: set(map(Decimal, numbers)),
}


def _plain(value: Mapping[str, Any]) -> Any:
    ((kind, content),) = value.items()
    return _READERS[kind](content) if kind in _READERS else content


def _typed(value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        return {"S": value}
    if isinstance(value, bool):
        return {"BOOL": value}
    if isinstance(value, int | Decimal):
        return {"N": str(value)}
    if isinstance(value, dict):
        return {"M": typed(value)}
    if isinstance(value, list):
        return {"L": [_typed(member) for member in value]}
    if isinstance(value, set):
        members = [pair for member in value for pair in _typed(member).items()]
        return {f"{members[0][0]}S": [content for _, content in members]}
    return {"NULL": True} if value is None else {"B": bytes(value)}


def _shown(value: Any) -> str:
    if isinstance(value, bytes):
        return f"base64:{base64.b64encode(value).decode()}"
    return quoted(value) if isinstance(value, str) else str(value)


def _size(value: Any) -> int:
    if isinstance(value, str):
        return len(value.encode(errors="surrogatepass"))
    if isinstance(value, bytes):
        return len(value)
    if value is None or isinstance(value, bool):
        return 1
    if isinstance(value, int | Decimal):
        digits = "".join(map(str, Decimal(value).as_tuple().digits)).strip("0")
        return (len(digits) + 1) // 2 + 1
    if isinstance(value, set):
        return sum(map(_size, value))
    return 3 + len(value) + (size_of(value) if isinstance(value, dict) else sum(map(_size, value)))
