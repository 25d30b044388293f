"""Readable ids for parametrized tests, made from what their values say."""

import dataclasses
import re
from collections.abc import Mapping
from itertools import islice
from pathlib import PurePath

LONGEST = 60


def readable_id(value):
    """One short line. Of a long value it keeps both ends, since the cases of a test often start alike."""
    words = " ".join(islice(_words(value, depth=6), 400))
    text = " ".join(re.sub(r"[^!-~]|[\[\]\"'\\]", " ", words).split()) or "blank"
    return text if len(text) <= LONGEST else f"{text[: LONGEST // 3]}...{text[-LONGEST // 2 :]}"


def _words(value, depth):
    """Never an address or a set's order: parallel workers must agree on the ids."""
    if isinstance(value, str | bytes):
        yield ascii(value).removeprefix("b").replace("\\n", " ") if value else "empty"
    elif isinstance(value, PurePath):
        yield value.name
    elif isinstance(value, int) and abs(value) > 10**LONGEST:
        yield "huge"
    elif not depth:
        yield "..."
    elif hasattr(value, "_fields") and isinstance(value, tuple):
        stated = {name: one for name, one in value._asdict().items() if one is not None and one != ()}
        yield from _words(stated, depth)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        yield from _words([getattr(value, field.name) for field in dataclasses.fields(value)], depth)
    elif isinstance(value, Mapping | list | tuple | set | frozenset) and not value:
        yield "none"
    elif isinstance(value, Mapping):
        for name, one in value.items():
            yield f"{name}:"
            yield from _words(one, depth - 1)
    elif isinstance(value, list | tuple | set | frozenset):
        for one in value if isinstance(value, list | tuple) else sorted(value, key=readable_id):
            yield from _words(one, depth - 1)
    elif getattr(value, "__name__", None) == "<lambda>":
        constants = [one for one in value.__code__.co_consts if isinstance(one, str | int | tuple)]
        yield from _words([*value.__code__.co_names, *constants] or "unchanged", depth)
    else:
        text = str(getattr(value, "__name__", value))
        yield type(value).__name__ if " at 0x" in text else text
