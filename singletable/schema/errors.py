"""Collects a schema's errors, and remembers which parts are invalid, so that one mistake gives one finding."""

from collections.abc import Callable, Collection, Iterable
from itertools import groupby

from singletable.base import wording
from singletable.base.findings import Finding, Location, SchemaError
from singletable.base.shared_rules import INVALID_SCHEMA
from singletable.model.declaration import SchemaPath
from singletable.schema import limits

Locate = Callable[[SchemaPath], Location]

_LISTED_CHOICES = 20
_QUOTED_CHARACTERS = 80


def _nowhere(path: SchemaPath) -> Location:
    """The location of a path in data that came from no file."""
    return Location(None, None, dotted(path))


class ErrorCollector:
    """The errors of one schema. `locate_name` finds a path's key where `locate` finds its value."""

    def __init__(self, locate: Locate = _nowhere, locate_name: Locate | None = None) -> None:
        self.locate = locate
        self._locate_name = locate_name or locate
        self.findings: list[Finding] = []
        self._invalid: set[SchemaPath] = set()
        self._above_invalid: set[SchemaPath] = set()

    def add(
        self,
        path: SchemaPath,
        message: str,
        help: str | None = None,
        *,
        also: SchemaPath | None = None,
        in_name: bool = False,
    ) -> None:
        """Silent inside an invalid part. `also` is the other party to a contradiction; `in_name` blames the key."""
        if not self.is_invalid(path):
            here = self._locate_name(path) if in_name else self.locate(path)
            self.add_at([here, self.locate(also)] if also else [here], message, help)

    def add_at(self, locations: Iterable[Location], message: str, help: str | None = None) -> None:
        if len(self.findings) >= limits.FINDINGS:
            message = f"the schema has more errors than the {limits.FINDINGS:,} that are listed"
            raise SchemaError([*self.findings, INVALID_SCHEMA.finding(message, at=locations)]) from None
        self.findings.append(INVALID_SCHEMA.finding(message, at=locations, help=help))

    def mark_invalid(self, path: SchemaPath) -> None:
        """What stands at the path has been reported and cannot be used."""
        self._invalid.add(path)
        self._above_invalid.update(path[:length] for length in range(len(path)))

    def is_invalid(self, path: SchemaPath) -> bool:
        """The path is marked invalid, or lies inside something that is."""
        return bool(self._invalid) and any(path[:length] in self._invalid for length in range(len(path) + 1))

    def touches_invalid(self, path: SchemaPath) -> bool:
        """The path is invalid, or something inside it is."""
        return path in self._above_invalid or self.is_invalid(path)

    def may_hide_attribute(self, name: str) -> bool:
        """Some entity may have an attribute of this name that could not be read."""
        wanted = ("entities", "attributes", name)
        without_entity = (path[:1] + path[2:4] for path in self._invalid)
        return any(steps == wanted[: len(steps)] for steps in without_entity)

    def nearest(self, word: str, choices: Collection[str], cutoff: float = 0.6) -> str | None:
        if len(self.findings) >= limits.FINDINGS_WITH_SUGGESTIONS:
            return None
        from difflib import get_close_matches

        folded = {choice.lower(): choice for choice in sorted(choices)}
        close = get_close_matches(word[:_QUOTED_CHARACTERS].lower(), folded, n=1, cutoff=cutoff)
        return folded[close[0]] if close else None

    def suggest(self, word: str, choices: Collection[str]) -> str | None:
        """Help for a word that is none of the choices."""
        if nearest := self.nearest(word, choices):
            return f"did you mean {quoted(nearest)}?"
        return f"use {either(sorted(choices))}" if 0 < len(choices) <= _LISTED_CHOICES else None

    def error(self) -> SchemaError:
        return SchemaError(self.findings)

    def raise_any(self) -> None:
        if self.findings:
            raise self.error()


def quoted(text: str) -> str:
    shown = text if len(text) <= _QUOTED_CHARACTERS else text[:_QUOTED_CHARACTERS] + "…"
    return wording.quoted(shown).encode(errors="backslashreplace").decode()


def either(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last


def dotted(path: SchemaPath) -> str:
    return ".".join(map(str, path)).encode(errors="backslashreplace").decode()


def spoken(path: SchemaPath) -> str:
    """A path inside a sentence: "`shards` of Order.recent", or "the 2nd waiver"."""
    match path:
        case ("entities", entity, "attributes" | "patterns", name, *rest):
            owner = dotted((entity, name))
        case ("entities", entity, *rest):
            owner = dotted((entity,))
        case ("table", "indexes", name, *rest):
            owner = f"the index {dotted((name,))}"
        case ("waivers", int(position), *rest):
            owner = f"the {_ordinal(position + 1)} waiver"
        case _:
            owner, rest = "", list(path)
    for is_position, steps in groupby(rest, lambda step: isinstance(step, int)):
        if is_position:
            for step in steps:
                owner = f"the {_ordinal(int(step) + 1)} item of {owner}"
        else:
            fields = f"`{dotted(tuple(steps))}`"
            owner = f"{fields} of {owner}" if owner else fields
    return owner


def _ordinal(number: int) -> str:
    return f"{number}{'th' if 10 < number % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
