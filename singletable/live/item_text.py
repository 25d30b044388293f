"""Items as messages show them."""

import base64
from collections.abc import Iterable
from typing import Any

from singletable.base.wording import quoted
from singletable.keys.rendering import Item


def key_text(item: Item, fields: Iterable[str]) -> str:
    """As in `pk="USER#1", sk=7`."""
    return ", ".join(f"{field}={_shown(item[field])}" for field in fields)


def contrast_text(item: Item, expected: Item, fields: Iterable[str]) -> str:
    """As in `gsi1sk: stored "Jo#", expected nothing`."""

    def side(value: Any) -> str:
        return "nothing" if value is None else _shown(value)

    return "; ".join(f"{field}: stored {side(item.get(field))}, expected {side(expected[field])}" for field in fields)


def _shown(value: Any) -> str:
    if isinstance(value, bytes):
        return f"base64:{base64.b64encode(value).decode()}"
    return quoted(value) if isinstance(value, str) else str(value)
