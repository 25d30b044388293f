"""Attributes, and the constraints on their values."""

from typing import Literal, NamedTuple

from singletable.model.attribute_types import TIME_FORMATS, TYPES, AttributeType, Kind
from singletable.model.attribute_types import Case as Case

KeyType = Literal["S", "N", "B"]

_KEY_TYPES: dict[Kind, KeyType] = {"text": "S", "number": "N", "binary": "B"}


class ValueType(NamedTuple):
    """An attribute's type with its constraints: the values that it may take.

    `enum` and `const` hold canonical text: "7", "1.5" and "true" for numbers and booleans, without `width` or `case`.
    `pattern` and `max_length` (in characters) describe that same text. `enum` is sorted.
    `format` is a timestamp's key in TIME_FORMATS, or None for `millis`.
    """

    type: str
    enum: tuple[str, ...] | None = None
    const: str | None = None
    pattern: str | None = None
    max_length: int | None = None
    width: int | None = None
    case: Case | None = None
    format: str | None = None

    @property
    def definition(self) -> AttributeType:
        return TIME_FORMATS[self.format] if self.format else TYPES[self.type]

    @property
    def kind(self) -> Kind:
        return self.definition.kind

    @property
    def is_text(self) -> bool:
        return self.definition.kind == "text"

    @property
    def is_number(self) -> bool:
        return self.definition.kind == "number"

    @property
    def is_document(self) -> bool:
        return self.definition.kind in ("list", "map", "set", "any")

    @property
    def fits_template(self) -> bool:
        return self.definition.kind in ("text", "number", "boolean")

    @property
    def stored_type(self) -> KeyType | None:
        """The type of the attribute itself as an index key, or None where DynamoDB would refuse it."""
        return _KEY_TYPES.get(self.kind)

    @property
    def listed(self) -> tuple[str, ...] | None:
        """The values of its `const` or `enum`."""
        return self.enum if self.const is None else (self.const,)

    @property
    def choices(self) -> tuple[str, ...] | None:
        """Every value, where its constraints or its type list them."""
        return self.definition.values if self.listed is None else self.listed

    @property
    def may_be_empty(self) -> bool:
        """Whether empty text is of its type. Written keys refuse it all the same."""
        return self.definition.empty == ""

    @property
    def is_unpadded_number(self) -> bool:
        return self.width is None and self.is_number and not self.definition.time


class Attribute(NamedTuple):
    """An entity's attribute. `field` is the stored name, or None for a value that lives only inside keys.

    `default` is what a required attribute takes where it is not given: canonical text, or "[]" or "{}".
    A member of a map has no field of its own either. Its `path` is the map's field, and then the names inside it.
    """

    name: str
    value_type: ValueType
    field: str | None
    optional: bool = False
    default: str | None = None
    path: tuple[str, ...] = ()

    @property
    def holding_field(self) -> str | None:
        """The field that it is stored in or, for a member, inside."""
        return self.path[0] if self.path else self.field


class Condition(NamedTuple):
    """A clause of a `when`: the attribute is absent, or present, with one of `values` (sorted, canonical) if given."""

    attribute: str
    exists: bool = True
    values: tuple[str, ...] | None = None

    def holds(self, text: str | None) -> bool:
        if text is None:
            return not self.exists
        return self.exists and (self.values is None or text in self.values)
