"""The values of one attribute in an entity's items, and the types that they fit."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import Any

from singletable.keys.values import text_of
from singletable.model.attribute import Case, ValueType
from singletable.model.attribute_types import TIME_FORMATS, TYPES, Kind
from singletable.model.modifiers import moment_of

MAP_DEPTH = 3

_TIME_TYPES = [ValueType("timestamp", format=None if name == "millis" else name) for name in TIME_FORMATS]
_TIME_TYPES.append(ValueType("date"))
_KINDS: dict[type, Kind] = {
    str: "text",
    Decimal: "number",
    int: "number",
    bool: "boolean",
    bytes: "binary",
    list: "list",
    dict: "map",
}
_NAME = re.compile(r"[^\W\d]\w*")


def scalars(item: Mapping[str, Any], parents: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """The path and the text of each value that a key could hold."""
    for name, value in item.items():
        if parents and not _NAME.fullmatch(name):
            continue
        if isinstance(value, dict) and len(parents) + 1 < MAP_DEPTH:
            yield from scalars(value, (*parents, name))
        elif isinstance(value, str | int | Decimal) and (text := text_of(value)) is not None:
            yield (*parents, name), text


@dataclass(eq=False)
class Column:
    """An attribute, with its value in each item, or None. `path` is empty for one that lives only inside keys.

    `label` is the literal before such a value. `styles` are the pairs of `case` and `width` that its keys allow so far.
    """

    name: str
    path: tuple[str, ...]
    values: Sequence[Any]
    label: str = ""
    styles: set[tuple[Case | None, int | None]] | None = None

    @property
    def field(self) -> str | None:
        """The field that stores it, unless it lies inside a map or only in keys."""
        return self.path[0] if len(self.path) == 1 else None

    @cached_property
    def texts(self) -> list[str | None]:
        return [text_of(value) if isinstance(value, str | int | Decimal) else None for value in self.values]

    @cached_property
    def distinct(self) -> set[str]:
        return {text for text in self.texts if text is not None}

    @cached_property
    def is_optional(self) -> bool:
        return any(value is None for value in self.values)

    @cached_property
    def kind(self) -> Kind:
        """It is "any" for values of several kinds."""
        kinds = {_KINDS.get(type(value), "set") for value in self.values if value is not None}
        return kinds.pop() if len(kinds) == 1 else "any"

    @cached_property
    def fits_template(self) -> bool:
        return self.kind in ("text", "number", "boolean") and bool(self.distinct)

    @cached_property
    def digits(self) -> int | None:
        """The length of the longest, if all are whole numbers from 0."""
        is_natural = self.kind == "number" and all(map(str.isdigit, self.distinct))
        return max(map(len, self.distinct), default=None) if is_natural else None

    @cached_property
    def time_type(self) -> ValueType | None:
        fitting = (one for one in _TIME_TYPES if one.kind == self.kind and self.all_match(one.definition.pattern))
        return next(fitting, None)

    @cached_property
    def times(self) -> dict[str, datetime]:
        return {text: moment_of(text, self.time_type) for text in self.distinct} if self.time_type else {}

    @cached_property
    def fixed_type(self) -> dict[str, str] | None:
        """The type of values that have a form of their own, as a schema spells it."""
        if time := self.time_type:
            return {"type": time.type, "format": time.format} if time.format else {"type": time.type}
        serial = (name for name, one in TYPES.items() if one.kind == "text" and one.serial)
        return next(({"type": name} for name in serial if self.all_match(TYPES[name].pattern)), None)

    def all_match(self, pattern: str) -> bool:
        return bool(self.distinct) and all(map(re.compile(pattern, re.ASCII).fullmatch, self.distinct))
