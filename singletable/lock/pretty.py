"""Lays a lock's JSON out for diffs: one attribute, key, index, pattern or step on each line, unless it is too long."""

import json
from typing import Any

from singletable.lock.codec import Document

_COLUMNS = 120
_EACH = "*"

# The containers that always have one member on each line.
_Outline = dict[str, Any]
_ONE_LINE: _Outline = {}
_LAYOUT: _Outline = {
    "settings": {"indexes": {}},
    "table": {"indexes": {}},
    "entities": {_EACH: {"attributes": {}, "keys": {}, "retired": {}}},
    "patterns": {},
}
_LOCK: _Outline = {
    **_LAYOUT,
    "migration": {"steps": {}, "ahead": {_EACH: _LAYOUT}, "origin": _LAYOUT},
    "added": {},
    "earlier": {_EACH: _ONE_LINE},
}

_one_line = json.JSONEncoder(ensure_ascii=False).encode


def pretty(document: Document) -> str:
    return _laid_out("", document, _LOCK, "") + "\n"


def _laid_out(label: str, value: object, outline: _Outline | None, indent: str) -> str:
    if outline is _ONE_LINE:
        return f"{indent}{label}{_one_line(value)}"
    if outline is None or not value or not isinstance(value, dict | list):
        line = f"{indent}{label}{_one_line(value)}"
        if len(line) < _COLUMNS or not value or not isinstance(value, dict):
            return line
        outline = {}
    if isinstance(value, dict):
        brackets, members = "{}", [(f"{_one_line(name)}: ", name, member) for name, member in value.items()]
    else:
        brackets, members = "[]", [("", _EACH, member) for member in value]
    lines = [
        _laid_out(start, member, outline.get(name, outline.get(_EACH)), f"{indent}  ")
        for start, name, member in members
    ]
    return f"{indent}{label}{brackets[0]}\n" + ",\n".join(lines) + f"\n{indent}{brackets[1]}"
