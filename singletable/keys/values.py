"""Enforces declared types, and turns Python values into what is stored and into canonical text."""

import re
import sys
from collections.abc import Callable, Mapping, Set
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cache
from typing import Any

from singletable.keys.numbers import integer, number, number_of
from singletable.model.attribute import Attribute, ValueType
from singletable.model.attribute_types import TYPES, AttributeType, Kind
from singletable.model.limits import NUMBER_DIGITS

Converter = Callable[[Any], tuple[Any, str]]
"""Gives the stored value and the canonical text, or raises a ValueError that reads on from the attribute's name.

A binary's text is hexadecimal. A list, map, set or `any` has none, and gives "".
"""

# The item itself is the first of DynamoDB's 32 levels.
_MAX_NESTING = 31
_NAME_BYTES = 65_535
_TEN_DIGITS = (10**9, 10**10)
_YEARS_1_TO_9999 = (-62_135_596_800, 253_402_300_800)


def converter(value_type: ValueType, delimiter: str, *, in_key: bool = True) -> Converter:
    """Outside keys, a `string` may be empty, and an epoch may be any time."""
    convert = type_converter(value_type, delimiter, in_key)
    checks = _checks(value_type) if value_type.fits_template else []
    if not checks:
        return convert

    def checked(value: object) -> tuple[Any, str]:
        converted = convert(value)
        for keeps, reason in checks:
            if not keeps(converted[1]):
                raise ValueError(reason)
        return converted

    if value_type.enum is None or convert not in (_string, _string_or_empty) or len(checks) > 1:
        return checked
    members = {text: (text, text) for text in value_type.enum if text}
    return lambda value: (type(value) is str and members.get(value)) or checked(value)


def text_check(value_type: ValueType, delimiter: str, *, folded: bool = False) -> Callable[[str], str | None]:
    """Gives the reason why a text is not the canonical text of a value of the type, or None."""
    # A folded value need not look like the one that met the constraints.
    convert = converter(value_type._replace(pattern=None, max_length=None) if folded else value_type, delimiter)

    def fault(text: str) -> str | None:
        try:
            return None if convert(typed(text, value_type))[1] == text else f"is not a canonical {value_type.type}"
        except ValueError as error:
            return str(error)

    return fault


def typed(text: str, value_type: ValueType) -> Any:
    """The stored value that has this canonical text."""
    definition = value_type.definition
    if definition.kind == "number":
        value = number_of(text)
        return int(text) if definition.whole and len(text) <= NUMBER_DIGITS and text == str(int(value)) else value
    if definition.kind == "boolean":
        return text == "true"
    return bytes.fromhex(text) if definition.kind == "binary" else text


def default_of(attribute: Attribute) -> Any:
    """The stored value of a required attribute's default, or None. A list or map is a new one each time."""
    if attribute.default is None or attribute.optional:
        return None
    if attribute.value_type.fits_template:
        return typed(attribute.default, attribute.value_type)
    return [] if attribute.value_type.kind == "list" else {}


def text_of(stored: object) -> str | None:
    """A stored scalar's text, whatever its declared type."""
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
    if (const := value_type.const) is not None:
        checks.append((const.__eq__, f"is not its const, {const!r}"))
    if (enum := value_type.enum) is not None:
        shown = ", ".join(enum[:10]) + (", ..." if len(enum) > 10 else "")
        checks.append((frozenset(enum).__contains__, f"is not in its enum ({shown})"))
    if (max_length := value_type.max_length) is not None:
        checks.append((lambda text: len(text) <= max_length, f"is longer than its max_length of {max_length}"))
    if (width := value_type.width) is not None:
        reason = f"does not fit its width: a whole number from 0, of at most {width} digits"
        checks.append((lambda text: len(text) <= width and text.isdigit(), reason))
    if (pattern := value_type.pattern) is not None:
        from singletable.regex import full_match

        checks.append((lambda text: full_match(pattern, text), f"does not match its pattern, {pattern}"))
    return checks


def type_converter(value_type: ValueType, delimiter: str = "", in_key: bool = True) -> Converter:
    """For the type alone, without its constraints."""
    definition = value_type.definition
    if definition.kind == "number":
        return _epoch(definition, in_key) if definition.ticks else _number(definition)
    if definition.kind != "text":
        return _CONVERTERS[definition.kind]
    if not definition.is_open_ended:
        return _formatted(definition)
    if definition.excludes_delimiter:
        return _id(delimiter)
    return _string_or_empty if value_type.may_be_empty and not in_key else _string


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


def _number(definition: AttributeType) -> Converter:
    convert: Converter = integer if definition.whole else number
    if definition.pattern == TYPES["integer" if definition.whole else "number"].pattern:
        return convert
    check = _formatted(definition)

    def checked(value: object) -> tuple[Any, str]:
        stored, text = convert(value)
        return stored, check(text)[1]

    return checked


@cache
def _formatted(definition: AttributeType) -> Converter:
    """For text of a form of its own. A time is cut off at the precision of its text."""
    matches, mismatch = re.compile(definition.pattern, re.ASCII).fullmatch, definition.mismatch
    write_time, as_text = definition.write_time, any_text if definition.free else _as_text

    def from_text(value: object) -> tuple[str, str]:
        text = value if type(value) is str and value.isascii() else as_text(value)
        if not matches(text):
            raise ValueError(mismatch)
        return text, text

    def from_day(value: object) -> tuple[str, str]:
        if isinstance(value, str):
            return from_text(value)
        if not isinstance(value, date) or isinstance(value, datetime):
            raise ValueError(f"must be a date or text, not {type(value).__name__}")
        text = value.isoformat()
        return text, text

    if write_time is None:
        return from_day if definition.time == "day" else from_text

    def from_instant(value: object) -> tuple[str, str]:
        if isinstance(value, str):
            return from_text(value)
        if not isinstance(value, datetime):
            raise ValueError(f"must be a datetime or text, not {type(value).__name__}")
        text = write_time(value if value.tzinfo is UTC else _in_utc(value))
        return text, text

    return from_instant


@cache
def _epoch(definition: AttributeType, in_key: bool) -> Converter:
    write_time, ticks = definition.write_time, definition.ticks
    assert write_time is not None
    least, end = (bound * ticks for bound in (_TEN_DIGITS if in_key else _YEARS_1_TO_9999))
    mismatch = definition.mismatch if in_key else "is outside the years 1 to 9999: is it in another unit?"

    def convert(value: object) -> tuple[Any, str]:
        if isinstance(value, bool) or not isinstance(value, datetime | int | float | Decimal):
            raise ValueError(f"must be a datetime or a whole number, not {type(value).__name__}")
        text = write_time(_in_utc(value)) if isinstance(value, datetime) else integer(value)[1]
        if not least <= (stored := int(text)) < end:
            raise ValueError(mismatch)
        return stored, text

    return convert


def _in_utc(value: datetime) -> datetime:
    if value.utcoffset() is None:
        raise ValueError("is a naive datetime, which could be in any time zone: give it a tzinfo")
    try:
        return value.astimezone(UTC)
    except OverflowError:
        raise ValueError("is outside the years 1 to 9999 in UTC") from None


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


_CONVERTERS: dict[Kind, Converter] = {
    "boolean": _boolean,
    "binary": _binary,
    "list": _document(list | tuple, "a list"),
    "map": _document(Mapping, "a mapping"),
    "set": _document(Set, "a set"),
    "any": _document(object, "a value"),
}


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
        return _formatted(TYPES["timestamp" if isinstance(value, datetime) else "date"])(value)[0]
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
