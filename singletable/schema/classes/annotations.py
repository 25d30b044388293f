"""Turns a type annotation into the fields of an `Attribute`."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import is_dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum, Flag
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin
from uuid import UUID

from singletable.model.attribute_types import TYPES
from singletable.regex import check_pattern

Spec = dict[str, Any]
"""Arguments for `models.Attribute`."""

SCALAR_TYPES = ("string", "integer", "number", "boolean")

# A bool is an int, a datetime is a date, and text is a Sequence, so the order counts.
_BY_BASE: tuple[tuple[Any, str], ...] = (
    (bool, "boolean"),
    (int, "integer"),
    ((float, Decimal), "number"),
    (str, "string"),
    ((bytes, bytearray), "binary"),
    (datetime, "timestamp"),
    (date, "date"),
    (UUID, "uuid"),
    (Mapping, "map"),
    (Set, "set"),
    (Sequence, "list"),
)
_BY_NAME = {
    "EmailStr": "email",
    "ULID": "ulid",
    **dict.fromkeys(("AwareDatetime", "PastDatetime", "FutureDatetime"), "timestamp"),
    **dict.fromkeys(("PastDate", "FutureDate"), "date"),
    **dict.fromkeys(("AnyUrl", "AnyHttpUrl", "HttpUrl", "Url"), "string"),
}
_ANYTHING = r"[\s\S]*"


def spec_of(hint: Any, constraints: Iterable[object] = ()) -> Spec:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return spec_of(arguments[0], (*arguments[1:], *constraints))
    # By name, since typing_extensions may have its own.
    if (qualifier := getattr(origin, "_name", None)) in ("Required", "NotRequired", "ReadOnly", "Final"):
        return spec_of(arguments[0], constraints) | ({"optional": True} if qualifier == "NotRequired" else {})
    if inner := getattr(hint, "__supertype__", None) or getattr(hint, "__value__", None):
        return spec_of(inner, constraints)
    if origin in (Union, UnionType):
        return _either([spec_of(one, constraints) for one in arguments if one is not NoneType], NoneType in arguments)
    if origin is Literal:
        values = [one for one in arguments if one is not None]
        spec = _either([_of_value(one) for one in values], None in arguments)
        is_marker = len(arguments) == 1 and "enum" in spec
        return {"type": spec["type"], "const": spec["enum"][0]} if is_marker else spec
    if isinstance(hint, type) and issubclass(hint, Enum) and not issubclass(hint, Flag):
        return _either([_of_value(member) for member in hint], False)
    name = type_name(origin or hint)
    # DynamoDB has no empty set, so an item may lack any.
    spec = {"type": name, "optional": True} if name == "set" else {"type": name}
    return spec | _limits(constraints) if TYPES[name].may_hold_delimiter else spec


def type_name(cls: object) -> str:
    if not isinstance(cls, type):
        return "any"
    if is_dataclass(cls) or (hasattr(cls, "model_fields") and "root" not in cls.model_fields):
        return "map"
    by_base = (name for base, name in _BY_BASE if issubclass(cls, base))
    return _BY_NAME.get(cls.__name__) or next(by_base, "integer" if issubclass(cls, Flag) else "any")


def _of_value(member: object) -> Spec:
    value = member.value if isinstance(member, Enum) else member
    name = type_name(type(value))
    return {"type": name, "enum": [value]} if name in SCALAR_TYPES else {"type": "any"}


def _either(specs: Sequence[Spec], optional: bool) -> Spec:
    types = {spec["type"] for spec in specs}
    listed = [[spec["const"]] if "const" in spec else spec.get("enum") for spec in specs]
    joined: Spec = {"type": "number" if types == {"integer", "number"} else min(types) if len(types) == 1 else "any"}
    if joined["type"] != "any" and all(listed):
        joined["enum"] = list(dict.fromkeys(value for values in listed for value in values or ()))
    elif len(specs) == 1:
        joined = specs[0]
    return joined | {"optional": True} if optional or any(spec.get("optional") for spec in specs) else joined


def _limits(constraints: Iterable[object]) -> Spec:
    found: Spec = {}
    for constraint in constraints:
        found |= _limits(getattr(constraint, "metadata", ()))
        if length := getattr(constraint, "max_length", None):
            found["max_length"] = length
        if (pattern := getattr(constraint, "pattern", None)) and (whole := _as_whole_match(pattern)):
            found["pattern"] = whole
    return found


def _as_whole_match(pattern: str | re.Pattern[str]) -> str | None:
    """pydantic searches for its pattern. One that cannot be restated is left out, so that the proofs assume less."""
    if not isinstance(pattern, str):
        if pattern.flags != re.UNICODE:
            return None
        pattern = pattern.pattern
    outline, groups = re.sub(r"\\.|\[\^?\]?(\\.|[^\]])*\]", "x", pattern), 1
    while groups:
        outline, groups = re.subn(r"\([^()]*\)", "x", outline)
    if "|" in outline or re.match(r"\(\?\w+\)", pattern):
        return None
    whole = pattern[1:] if outline.startswith("^") else _ANYTHING + pattern
    whole = whole[:-1] if outline.endswith("$") else whole + _ANYTHING
    try:
        check_pattern(whole)
    except ValueError:
        return None
    return whole
