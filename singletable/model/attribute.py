"""Attributes, and the promises that their types make about values."""

from typing import Literal, NamedTuple

Case = Literal["lower", "upper"]
KeyType = Literal["S", "N", "B"]

TEXT_TYPES = frozenset({"id", "string", "email", "ulid", "uuid", "timestamp", "date"})
NUMERIC_TYPES = frozenset({"integer", "number"})
TEMPLATE_TYPES = TEXT_TYPES | NUMERIC_TYPES | {"boolean"}
TYPES = TEMPLATE_TYPES | {"binary", "list", "map", "set", "any"}


class ValueType(NamedTuple):
    """The values that an attribute may take.

    `enum` and `const` hold canonical text: "7", "1.5" and "true" for numbers and booleans, without `width` or `case`.
    `pattern` and `max_length` (in characters) describe that same text. `enum` is sorted.
    """

    type: str
    enum: tuple[str, ...] | None = None
    const: str | None = None
    pattern: str | None = None
    max_length: int | None = None
    width: int | None = None
    case: Case | None = None

    @property
    def stored_type(self) -> KeyType | None:
        """The type of the attribute itself as an index key, or None where DynamoDB would refuse it."""
        if self.type in TEXT_TYPES:
            return "S"
        if self.type in NUMERIC_TYPES:
            return "N"
        return "B" if self.type == "binary" else None

    @property
    def choices(self) -> tuple[str, ...] | None:
        """Every value, where the type lists them."""
        if self.const is not None:
            return (self.const,)
        return ("false", "true") if self.enum is None and self.type == "boolean" else self.enum

    @property
    def is_unpadded_number(self) -> bool:
        return self.type in NUMERIC_TYPES and self.width is None


class Attribute(NamedTuple):
    """`field` is the stored name, or None for a value that lives only inside keys."""

    name: str
    value_type: ValueType
    field: str | None
    optional: bool = False


class Condition(NamedTuple):
    """A clause of a `when`: the attribute is absent, or present, with one of `values` (sorted, canonical) if given."""

    attribute: str
    exists: bool = True
    values: tuple[str, ...] | None = None

    def holds(self, text: str | None) -> bool:
        if text is None:
            return not self.exists
        return self.exists and (self.values is None or text in self.values)
