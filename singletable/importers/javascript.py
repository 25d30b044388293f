"""JavaScript's values and regular expressions, as the texts, enums and patterns of attributes."""

import re
from collections.abc import Iterable

from singletable.model.attribute import ValueType
from singletable.regex import check_pattern

_LITERAL = re.compile(r"/\^(.*)\$/", re.DOTALL)
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\(\?.|.", re.DOTALL)
# JavaScript counts UTF-16 units, so whatever can match half an emoji counts differently there.
_DIFFERS = re.compile(r"\\[^dw\W]|\[\^|\[\]|[^ -~]")


def enum_type(values: Iterable[object]) -> ValueType:
    listed = list(values)
    texts = tuple(sorted({javascript_text(value) for value in listed}))
    numeric = all(isinstance(value, int | float) and not isinstance(value, bool) for value in listed)
    return ValueType("number" if numeric else "string", enum=texts) if texts else ValueType("string")


def javascript_text(value: object) -> str:
    """`String(value)`, for what JSON can hold in a key."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def whole_value_pattern(literal: object) -> str | None:
    """The body of a `validate` of the form `/^...$/`, where Python is sure to accept the same values with it.

    None for anything else, which leaves the attribute its wider type.
    """
    found = _LITERAL.fullmatch(literal) if isinstance(literal, str) else None
    if found is None or _DIFFERS.search(found[1]):
        return None
    depth = 0
    for token in _TOKEN.findall(found[1]):
        depth += token.startswith("(") - (token == ")")
        unusual_group = token.startswith("(?") and token != "(?:"
        if token in ("^", "$", ".", "\\") or unusual_group or (token == "|" and depth == 0):
            return None
    try:
        check_pattern(found[1])
    except ValueError:
        return None
    return found[1]
