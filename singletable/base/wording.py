"""Small pieces of English for messages."""

import json
import re
from collections.abc import Sequence


def listed(names: Sequence[str], *, most: int = 8) -> str:
    """ "a, b and c", cut short where there are many."""
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def an(name: str) -> str:
    """By spelling, so "U" is left out: "a User" is far more common than "an Upload"."""
    return f"{'an' if name[:1].lower() in 'aeio' else 'a'} {name}"


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def words(name: str) -> list[str]:
    """Of a name in snake or camel case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def natural_order(name: str) -> tuple[list[str], str]:
    """Puts gsi2 before gsi10."""
    return [piece.zfill(12) if piece.isdigit() else piece for piece in re.split(r"([0-9]+)", name)], name
