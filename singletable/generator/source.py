"""Lays out Python source as formatters do."""

import json
from collections.abc import Iterable, Sequence

WIDTH = 88
INDENT = "    "


def literal(value: object) -> str:
    if not isinstance(value, str):
        return repr(value)
    text = "".join(
        char if char.isascii() and char.isprintable() and char != "\\" else ascii(char)[1:-1] for char in value
    )
    return f"'{text}'" if text.count('"') > text.count("'") == 0 else '"' + text.replace('"', '\\"') + '"'


def bracketed(head: str, elements: Sequence[str], tail: str, depth: int = 0) -> str:
    """On one line if that fits, else one element a line. A trailing comma keeps that so at any line length."""
    line = f"{head}{', '.join(elements)}{tail}"
    if "\n" not in line and (len(INDENT * depth + line) < WIDTH or not elements):
        return line
    return "\n".join([head, *(indented(f"{element},") for element in elements), tail])


def from_import(module: str, names: Iterable[str]) -> str:
    """In isort's order: constants, classes, and then the rest."""
    ordered = sorted(names, key=lambda name: (not name.isupper(), name[0].islower(), name))
    wrapped = bracketed(f"from {module} import (", ordered, ")")
    return wrapped if "\n" in wrapped else f"from {module} import {', '.join(ordered)}"


def mapping(pairs: Iterable[tuple[str, str]], depth: int) -> str:
    return bracketed("{", [f"{literal(name)}: {value}" for name, value in pairs], "}", depth)


def indented(text: str) -> str:
    return "\n".join(line and INDENT + line for line in text.split("\n"))


def block(head: str, *paragraphs: str) -> str:
    return f"{head}\n" + indented("\n\n".join(filter(None, paragraphs)) or "pass")


def docstring(text: str | None, depth: int) -> str:
    """A schema's prose, which stays text whatever it holds."""
    from textwrap import wrap

    words = " ".join("".join(char if char.isprintable() else " " for char in text or "").split())
    lines = wrap(words, WIDTH - len(INDENT * depth) - 8)
    escaped = "\n".join(line.replace("\\", "\\\\").replace('"', "'") for line in lines)
    return escaped and (f'"""{escaped}"""' if len(lines) == 1 else f'"""{escaped}\n"""')


def lock_literal(document: dict[str, object]) -> str:
    """A line for each entity and pattern. Linters let a line be long if it has no spaces."""

    def compact(value: object) -> str:
        return json.dumps(value, separators=(",", ":")).replace(" ", "\\u0020")

    def member(value: object) -> str:
        if not isinstance(value, dict):
            return compact(value)
        return "{\n" + ",\n".join(f"{compact(name)}:{compact(inner)}" for name, inner in value.items()) + "\n}"

    members = (
        f"{compact(name)}:{(member if name in ('entities', 'patterns') else compact)(value)}"
        for name, value in document.items()
    )
    return 'r"""{\n' + ",\n".join(members) + '\n}"""'
