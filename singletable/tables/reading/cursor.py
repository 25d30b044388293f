"""A cursor over a document that resolves values only when they are asked for.

So an unknown that nobody reads, such as a capacity, never matters. Under an undecided condition a cursor has several
branches, and whatever all of them agree on is still known.
"""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from singletable.base.findings import Location
from singletable.documents.document import Document

T = TypeVar("T", bound=Hashable)
R = TypeVar("R")

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Unresolvable(Exception):
    """The error for a value that cannot be told. `reason` reads after "cannot tell the table's key: "."""

    def __init__(self, reason: str, at: Location, help: str | None = None) -> None:
        super().__init__(reason)
        self.reason, self.at, self.help = reason, at, help


class Malformed(Unresolvable):
    """The error for a source that is wrong, whatever its parameters."""


class Unknown(NamedTuple):
    """A placeholder in a document's data for a value that cannot be told."""

    reason: str
    help: str | None = None


class Located(NamedTuple):
    """A value and its place. `undecided` is why it is only one of several. A nested Located keeps its own place."""

    value: Any
    document: Document
    path: tuple[str | int, ...] = ()
    undecided: Unresolvable | None = None

    @staticmethod
    def in_memory(value: Any, *path: str, file: str | None = None) -> "Located":
        return Located(value, Document("", file), path)

    @property
    def at(self) -> Location:
        return self.document.locate_key(self.path)

    def child(self, key: str | int) -> "Located":
        value = self.value.get(key) if isinstance(self.value, dict) else self.value[key]
        if isinstance(value, Located):
            return value._replace(undecided=self.undecided or value.undecided)
        return Located(value, self.document, (*self.path, key), self.undecided)

    def malformed(self, problem: str) -> Malformed:
        name = next((key for key in reversed(self.path) if isinstance(key, str)), "the document")
        return Malformed(f"{name} {problem}", self.at)


class Evaluator:
    """An evaluator that takes values literally. A template's evaluator also runs its functions."""

    def expand(self, branch: Located) -> list[Located]:
        if isinstance(branch.value, Unknown):
            raise Unresolvable(branch.value.reason, branch.at, branch.value.help)
        return [branch]

    def cursor(self, *branches: Located) -> "Cursor":
        return Cursor(self, lambda: branches)


class Cursor:
    """A lazy position in a document. Indexing never raises; reading raises Unresolvable, or Malformed."""

    def __init__(self, evaluator: Evaluator, written: Callable[[], Sequence[Located]]) -> None:
        self.evaluator = evaluator
        self._written = written

    @cached_property
    def branches(self) -> list[Located]:
        return [expanded for branch in self._written() for expanded in self.evaluator.expand(branch)]

    def __getitem__(self, key: str) -> "Cursor":
        return Cursor(self.evaluator, lambda: [_as(dict, branch).child(key) for branch in self.branches])

    @property
    def at(self) -> Location:
        try:
            return self._written()[0].at
        except Unresolvable as error:
            return error.at

    @property
    def absent(self) -> bool:
        return self._agreed(lambda branch: branch.value is None)

    @property
    def surely_absent(self) -> bool:
        return bool(known(lambda: self.absent))

    def text(self) -> str:
        """Empty where absent."""
        return self._agreed(_text)

    def required(self) -> str:
        if text := self.text():
            return text
        raise self.malformed("is missing")

    def one_of(self, choices: Sequence[T]) -> T:
        text = self.required()
        for choice in choices:
            if choice == text:
                return choice
        raise self.malformed(f'is "{text}", not one of {", ".join(map(str, choices))}')

    def flag(self) -> bool:
        """False where absent. CloudFormation takes booleans as text, and in the spellings of YAML 1.1."""
        text = self.text().lower()
        if text not in ("", "true", "false", "yes", "no", "on", "off"):
            raise self.malformed("must be true or false")
        return text in ("true", "yes", "on")

    def may_be(self, text: str) -> bool:
        return any(_text(branch) == text for branch in self.branches)

    def members(self) -> dict[str, "Cursor"]:
        """A mapping's values. One that only some branches have is absent in the others."""
        return {key: self[key] for branch in self.branches for key in _as(dict, branch).value}

    def items(self) -> list["Cursor"]:
        """A list's entries, without those that are known to be absent."""
        lists = [self._entries(branch) for branch in self.branches]
        if len({len(entries) for entries in lists}) > 1:
            raise self._disagreement()
        return [self.evaluator.cursor(*same) for same in zip(*lists, strict=True)]

    def malformed(self, problem: str) -> Malformed:
        return self._written()[0].malformed(problem)

    def _entries(self, branch: Located) -> list[Located]:
        children = map(branch.child, range(len(_as(list, branch).value)))
        return [child for child in children if not self.evaluator.cursor(child).surely_absent]

    def _agreed(self, read: Callable[[Located], T]) -> T:
        values = {read(branch) for branch in self.branches}
        if len(values) > 1:
            raise self._disagreement()
        return values.pop()

    def _disagreement(self) -> Unresolvable:
        undecided = next(branch.undecided for branch in self.branches if branch.undecided)
        return Unresolvable(undecided.reason, undecided.at, undecided.help)


def known(read: Callable[[], R]) -> R | None:
    """For a value that may stay unknown without harm."""
    try:
        return read()
    except Unresolvable:
        return None


def _as(kind: type, branch: Located) -> Located:
    if branch.value is None:
        return branch._replace(value=kind())
    if not isinstance(branch.value, kind):
        raise branch.malformed(f"must be a {'mapping' if kind is dict else 'list'}")
    return branch


def _text(branch: Located) -> str:
    value = branch.value
    if isinstance(value, dict | list) or (isinstance(value, str) and _LONE_SURROGATE.search(value)):
        raise branch.malformed("must be text")
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
