"""Enforces each type's promise, and turns Python values into what is stored and into canonical text."""

import re
import sys
from collections.abc import Callable, Mapping, Set
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from singletable.keys.numbers import integer, number, number_of
from singletable.model.attribute import NUMERIC_TYPES, TEMPLATE_TYPES, ValueType

Converter = Callable[[Any], tuple[Any, str]]
"""Gives the stored value and the canonical text, or raises a ValueError that reads on from the attribute's name.

A binary's text is hexadecimal. A list, map, set or `any` has none, and gives "".
"""

# The item itself is the first of DynamoDB's 32 levels.
_MAX_NESTING = 31
_NAME_BYTES = 65_535
_ULID = "[0-7][0-9A-HJKMNP-TV-Z]{25}"
_UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_DATE = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}")
_TIMESTAMP = re.compile(_DATE.pattern + r"T(?:[01][0-9]|2[0-3]):[0-9]{2}:[0-9]{2}\.[0-9]{3}Z")


def converter(value_type: ValueType, delimiter: str, *, in_key: bool = True) -> Converter:
    """Outside keys, a `string` may be empty."""
    convert = _of_type(value_type.type, delimiter, in_key)
    checks = _checks(value_type) if value_type.type in TEMPLATE_TYPES else []
    if not checks:
        return convert

    def checked(value: object) -> tuple[Any, str]:
        converted = convert(value)
        for keeps, reason in checks:
            if not keeps(converted[1]):
                raise ValueError(reason)
        return converted

    if value_type.enum is None or value_type.type != "string" or len(checks) > 1:
        return checked
    members = {text: (text, text) for text in value_type.enum if text}
    return lambda value: (type(value) is str and members.get(value)) or checked(value)


def text_check(value_type: ValueType, delimiter: str) -> Callable[[str], str | None]:
    """Gives the reason why a text is not the canonical text of one of the domain's values, or None."""
    convert = converter(value_type, delimiter)

    def fault(text: str) -> str | None:
        try:
            return None if convert(typed(text, value_type))[1] == text else f"is not a canonical {value_type.type}"
        except ValueError as error:
            return str(error)

    return fault


def typed(text: str, value_type: ValueType) -> Any:
    """The stored value that has this canonical text."""
    if value_type.type in NUMERIC_TYPES:
        value = number_of(text)
        return int(text) if value_type.type == "integer" and len(text) <= 38 and text == str(int(value)) else value
    if value_type.type == "boolean":
        return text == "true"
    return bytes.fromhex(text) if value_type.type == "binary" else text


def text_of(stored: object) -> str | None:
    """A stored scalar's text, whatever was promised of it."""
    if isinstance(stored, str):
        return stored
    convert = _boolean if isinstance(stored, bool) else number if isinstance(stored, int | Decimal) else _binary
    try:
        return convert(stored)[1]
    except ValueError:
        return None


def unwrapped(stored: Any) -> Any:
    """Without the wrapper that boto3 reads binaries into."""
    return bytes(stored) if hasattr(stored, "__bytes__") else stored


def any_text(value: object) -> str:
    if type(value) is not str:
        value = _as_text(value)
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            raise ValueError("holds a lone surrogate, which UTF-8 cannot encode") from None
    return value


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return str.__str__(value)  # An enum's own __str__ would give its name.
    if _is_uuid(value):
        return str(value)
    raise ValueError(f"must be text, not {type(value).__name__}")


def _is_uuid(value: object) -> bool:
    # The module is slow to import, and whoever has a UUID has done so.
    return "uuid" in sys.modules and isinstance(value, sys.modules["uuid"].UUID)


def _checks(value_type: ValueType) -> list[tuple[Callable[[str], bool], str]]:
    checks: list[tuple[Callable[[str], bool], str]] = []
    _, enum, const, pattern, max_length, width, _ = value_type
    if const is not None:
        checks.append((const.__eq__, f"is not its const, {const!r}"))
    if enum is not None:
        shown = ", ".join(enum[:10]) + (", ..." if len(enum) > 10 else "")
        checks.append((frozenset(enum).__contains__, f"is not in its enum ({shown})"))
    if max_length is not None:
        checks.append((lambda text: len(text) <= max_length, f"is longer than its max_length of {max_length}"))
    if width is not None:
        reason = f"does not fit its width: a whole number from 0, of at most {width} digits"
        checks.append((lambda text: len(text) <= width and text.isdigit(), reason))
    if pattern is not None:
        from singletable.regex import full_match

        checks.append((lambda text: full_match(pattern, text), f"does not match its pattern, {pattern}"))
    return checks


def _of_type(type_name: str, delimiter: str, in_key: bool) -> Converter:
    match type_name:
        case "id":
            return _id(delimiter)
        case "string":
            return _string if in_key else _string_or_empty
        case "ulid":
            return _shaped(_ULID, "is not a ULID in upper case")
        case "uuid":
            return _shaped(_UUID, "is not a UUID in lower case, with hyphens")
        case "list":
            return _document(list | tuple, "a list")
        case "map":
            return _document(Mapping, "a mapping")
        case "set":
            return _document(Set, "a set")
        case "any":
            return _document(object, "a value")
    scalars = {"email": _email, "timestamp": _timestamp, "date": _date, "boolean": _boolean, "binary": _binary}
    return {**scalars, "integer": integer, "number": number}[type_name]


def _string_or_empty(value: object) -> tuple[str, str]:
    text = value if type(value) is str and value.isascii() else any_text(value)
    return text, text


def _string(value: object) -> tuple[str, str]:
    text = value if type(value) is str and value.isascii() else any_text(value)
    if not text:
        raise ValueError("is empty")
    return text, text


def _id(delimiter: str) -> Converter:
    def convert(value: object) -> tuple[str, str]:
        text = value if type(value) is str and value.isascii() else any_text(value)
        if not text or delimiter in text:
            raise ValueError(f"holds the delimiter {delimiter!r}, which an id may not" if text else "is empty")
        return text, text

    return convert


def _email(value: object) -> tuple[str, str]:
    text = any_text(value)
    if "@" not in text[1:-1]:
        raise ValueError("is not an email address: text@text")
    return text, text


def _shaped(shape: str, reason: str) -> Converter:
    matches = re.compile(shape).fullmatch

    def convert(value: object) -> tuple[str, str]:
        text = value if type(value) is str else _as_text(value)
        if not matches(text):
            raise ValueError(reason)
        return text, text

    return convert


def _timestamp(value: object) -> tuple[str, str]:
    """Whatever is finer than a millisecond is cut off."""
    if isinstance(value, str):
        return _moment(value, _TIMESTAMP, "is not a real time in the form 2025-01-10T12:00:00.000Z")
    if not isinstance(value, datetime):
        raise ValueError(f"must be a datetime or text, not {type(value).__name__}")
    if value.tzinfo is not UTC:
        if value.utcoffset() is None:
            raise ValueError("is a naive datetime, which could be in any time zone: give it a tzinfo")
        try:
            value = value.astimezone(UTC)
        except OverflowError:
            raise ValueError("is outside the years 1 to 9999 in UTC") from None
    text = f"{date.isoformat(value)}T{value.time().isoformat('milliseconds')}Z"
    return text, text


def _date(value: object) -> tuple[str, str]:
    if isinstance(value, str):
        return _moment(value, _DATE, "is not a real date in the form 2025-01-10")
    if not isinstance(value, date) or isinstance(value, datetime):
        raise ValueError(f"must be a date or text, not {type(value).__name__}")
    text = value.isoformat()
    return text, text


def _moment(text: str, shape: re.Pattern[str], reason: str) -> tuple[str, str]:
    try:
        if shape.fullmatch(text) and datetime.fromisoformat(text):
            return text, text
    except ValueError:
        pass
    raise ValueError(reason)


def _boolean(value: object) -> tuple[bool, str]:
    if not isinstance(value, bool):
        raise ValueError(f"must be True or False, not {type(value).__name__}")
    return value, "true" if value else "false"


def _binary(value: Any) -> tuple[bytes, str]:
    if not isinstance(value := unwrapped(value), bytes | bytearray | memoryview):
        raise ValueError(f"must be bytes, not {type(value).__name__}")
    return bytes(value), value.hex()


def _document(kind: Any, what: str) -> Converter:
    def convert(value: object) -> tuple[Any, str]:
        if not isinstance(value, kind):
            raise ValueError(f"must be {what}, not {type(value).__name__}")
        return storable(value), ""

    return convert


def storable(value: object, depth: int = _MAX_NESTING) -> Any:
    """Any value as boto3 takes it. What DynamoDB has no type for is stored as a declared attribute would be."""
    if isinstance(value, str):
        return any_text(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float | Decimal):
        return number(value)[0]
    if depth == 0 and isinstance(value, list | tuple | Mapping):
        raise ValueError(f"is nested deeper than DynamoDB's {_MAX_NESTING + 1} levels, of which the item is one")
    if isinstance(value, list | tuple):
        return [storable(element, depth - 1) for element in value]
    if isinstance(value, Mapping):
        if not all(map(is_name, value)):
            raise ValueError("holds a mapping whose keys are not all text, or has one that is empty or over 64 KB")
        return {any_text(name): storable(element, depth - 1) for name, element in value.items()}
    if isinstance(value, Set):
        return _storable_set(value)
    if isinstance(unwrapped(value), bytes | bytearray | memoryview):
        return _binary(value)[0]
    if isinstance(value, date):
        return (_timestamp if isinstance(value, datetime) else _date)(value)[0]
    if _is_uuid(value):
        return str(value)
    raise ValueError(f"holds a {type(value).__name__}, which DynamoDB cannot store")


def is_name(name: object) -> bool:
    """Whether DynamoDB takes it as the name of an attribute, or of a map's entry."""
    return isinstance(name, str) and 0 < len(any_text(name).encode()) <= _NAME_BYTES


def _storable_set(value: Set[object]) -> set[Any]:
    elements = [storable(element) for element in value]
    kinds = {Decimal if type(element) is int else type(element) for element in elements}
    if kinds not in ({str}, {Decimal}, {bytes}):
        raise ValueError("must be a set of texts, of numbers or of bytes, and not empty")
    return set(elements)
