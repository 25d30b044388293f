"""The kinds of single value that a schema holds. A file gives each as text; Python may give its own types."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from typing import Annotated, Any, TypeVar
from uuid import UUID

from pydantic import BeforeValidator, Field, PlainValidator, WithJsonSchema
from pydantic_core import PydanticCustomError

from singletable.model.attribute_types import TYPES
from singletable.model.limits import NUMBER_DIGITS
from singletable.schema import limits

_T = TypeVar("_T")
_ANY_SCALAR = WithJsonSchema({"type": ["string", "number", "boolean"]})


def _as_text(value: object) -> str:
    if isinstance(value, Enum):
        return _as_text(value.value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if isinstance(value, str | int | float | Decimal | date | UUID):
        return str(value)
    raise PydanticCustomError("scalar_type", "not a single value")


def _as_default(value: object) -> str:
    return str(value) if value in ([], {}) else _as_text(value)


def _as_model(value: object) -> str | type:
    if not isinstance(value, type):
        return _as_text(value)
    from singletable.schema.classes.reading import read_class

    # Postponed annotations can be evaluated only while their module is loaded. Declaring reports a failure.
    with suppress(Exception):
        read_class(value)
    return value


def _no_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise PydanticCustomError("int_type", "not a number")
    return value


def _empty_for_none(value: object) -> object:
    return {} if value is None else value


# Pydantic refuses half a surrogate pair, which could be neither printed nor stored, only in text with a constraint.
Text = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS)]
Name = Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARACTERS)]
Names = Name | Sequence[Name]
FieldName = Annotated[str, Field(max_length=limits.NAME_CHARACTERS)]
TemplateText = Annotated[str, Field(min_length=1, max_length=limits.TEMPLATE_CHARACTERS), _ANY_SCALAR]
TypeName = Annotated[
    str, WithJsonSchema({"enum": [prefix + name for prefix in ("", "optional ") for name in sorted(TYPES)]})
]
Value = Annotated[str | int | float | bool | Decimal, PlainValidator(_as_text), _ANY_SCALAR]
"""Always text once it is validated."""
Default = Annotated[
    str | int | float | bool | Decimal | list[object] | dict[str, object],
    PlainValidator(_as_default),
    WithJsonSchema({"type": ["string", "number", "boolean", "array", "object"], "maxItems": 0, "maxProperties": 0}),
]
"""A single value, or an empty list or map."""
ModelClass = Annotated[Any, PlainValidator(_as_model), WithJsonSchema({"type": "string"})]
"""A class, or text that names one."""

Count = Annotated[int, Field(ge=1), BeforeValidator(_no_boolean)]
Shards = Annotated[int, Field(ge=1, le=limits.SHARDS), BeforeValidator(_no_boolean)]
Width = Annotated[int, Field(ge=1, le=NUMBER_DIGITS), BeforeValidator(_no_boolean)]
Quota = Annotated[int, Field(ge=0), BeforeValidator(_no_boolean)]
Amount = Annotated[float, Field(ge=0, le=1e18), BeforeValidator(_no_boolean)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_no_boolean)]

MayBeBlank = Annotated[_T, BeforeValidator(_empty_for_none)]
"""A YAML section with nothing under it, as when its entries are commented out, is empty."""


def as_tuple(value: str | Sequence[str] | None) -> tuple[str, ...]:
    """One name where a list may stand is a list of one."""
    return (value,) if isinstance(value, str) else tuple(value or ())
