"""Spells values as TypeScript. Whatever comes from a schema goes through `text`, and so stays text."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

_WIDTH = 120
_NAME = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")
_UNUSABLE = """
    any arguments as async await boolean break case catch class const continue debugger default delete do else enum eval
    export exports extends false finally for function if implements import in instanceof interface let module new null
    number package private protected public require return static string super switch this throw true try typeof
    undefined var void while with yield Array Error Infinity JSON Math NaN Number Object Record RegExp String Symbol
    Uint8Array __esModule
"""


class Code(NamedTuple):
    """TypeScript that is written as it is."""

    source: str


class Commented(NamedTuple):
    """A value with a comment."""

    comment: str
    value: object


def text(value: str) -> str:
    return "".join(
        char if char.isprintable() else json.dumps(char)[1:-1] for char in json.dumps(value, ensure_ascii=False)
    )


def comment(words: str) -> str:
    return "// " + "".join(char if char.isprintable() else " " for char in words)


def member(holder: str, name: str) -> str:
    return f"{holder}.{name}" if _NAME.fullmatch(name) else f"{holder}[{text(name)}]"


def identifiers(names: Iterable[str], taken: Iterable[str]) -> dict[str, str]:
    """A distinct variable name for each name, the same where it can be."""
    used = {*_UNUSABLE.split(), *taken}
    chosen: dict[str, str] = {}
    for name in sorted(names, key=lambda name: (not _NAME.fullmatch(name), name)):
        candidate = re.sub(r"[^A-Za-z0-9_$]|^(?=[0-9])", "_", name)
        while candidate in used:
            candidate += "_"
        used.add(chosen.setdefault(name, candidate))
    return chosen


def spell(value: object, indent: int = 0, used: int = 0) -> str:
    """`used` counts the columns that stand before the value on its first line."""
    if isinstance(value, Code):
        return value.source
    if isinstance(value, str):
        return text(value)
    if isinstance(value, list):
        return "[" + ", ".join(map(spell, value)) + "]"
    if isinstance(value, Mapping):
        return _object(value, indent, used)
    return json.dumps(value)


def _object(entries: Mapping[str, object], indent: int, used: int) -> str:
    if not any(isinstance(value, Mapping | Commented) for value in entries.values()):
        line = "{ " + ", ".join(f"{_key(name)}: {spell(value)}" for name, value in entries.items()) + " }"
        if used + len(line) < _WIDTH:
            return line
    lines, margin = ["{"], " " * (indent + 2)
    for name, value in entries.items():
        if isinstance(value, Commented):
            lines.append(margin + comment(value.comment))
            value = value.value
        start = f"{margin}{_key(name)}: "
        lines.append(f"{start}{spell(value, indent + 2, len(start))},")
    return "\n".join([*lines, " " * indent + "}"])


def _key(name: str) -> str:
    if name == "__proto__":
        return f"[{text(name)}]"
    return name if _NAME.fullmatch(name) else text(name)
