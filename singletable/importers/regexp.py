"""Turns a library's `validate` expression into a `pattern`, where the two are sure to accept the same values."""

import re

from singletable.regex import check_pattern

_LITERAL = re.compile(r"/\^(.*)\$/", re.DOTALL)
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\(\?.|.", re.DOTALL)
# JavaScript counts UTF-16 units, so whatever can match half an emoji counts differently there.
_DIFFERS = re.compile(r"\\[^dw\W]|\[\^|\[\]|[^ -~]")


def whole_value_pattern(literal: object) -> str | None:
    """The body of `/^...$/`. None for anything else, which leaves the attribute its wider type."""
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
