"""Reads a value that a schema states, in an enum, a const or a `when`, and holds it to its attribute's type."""

import re
from decimal import Decimal

from singletable.keys.values import converter
from singletable.model.attribute import ValueType

_BOOLEANS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
_NUMBER = r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?"


def canonical(text: str, value_type: ValueType, delimiter: str) -> str:
    """The value's canonical text, whether or not an enum lists it. A ValueError reads on from the value."""
    return converter(value_type._replace(enum=None, const=None), delimiter)(_typed(text, value_type.definition.kind))[1]


def _typed(text: str, kind: str) -> object:
    if kind == "boolean":
        if text.lower() not in _BOOLEANS:
            raise ValueError("is not true or false")
        return _BOOLEANS[text.lower()]
    if kind == "number":
        if not re.fullmatch(_NUMBER, text):
            raise ValueError("is not a number")
        return Decimal(text)
    return text
