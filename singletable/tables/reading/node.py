"""A cursor over a document that resolves values only when they are asked for.

So an unknown that nobody reads, such as a capacity, never matters. Under an undecided condition a node has several
branches, and whatever all of them agree on is still known.
"""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from singletable.base.findings import Location
from singletable.tables.reading.document import Document, DocumentPath, Unknown

T = TypeVar("T", bound=Hashable)
R = TypeVar("R")

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Unresolvable(Exception):
    """`reason` reads after "cannot tell the table's key: "."""

    def __init__(self, reason: str, at: Location, help: str | None = None) -> None:
        super().__init__(reason)
        self.reason, self.at, self.help = reason, at, help


class Malformed(Unresolvable):
    """The source is wrong, whatever its parameters."""


class Branch(NamedTuple):
    """A value and its place. `doubt` is why it is only one of several. A value that is a Branch stands elsewhere."""

    value: Any
    document: Document
    path: DocumentPath = ()
    doubt: Unresolvable | None = None

    @property
    def at(self) -> Location:
        return self.document.locate(self.path)

    def child(self, key: str | int) -> "Branch":
        value = self.value.get(key) if isinstance(self.value, dict) else self.value[key]
        if isinstance(value, Branch):
            return value._replace(doubt=self.doubt or value.doubt)
        return Branch(value, self.document, (*self.path, key), self.doubt)

    def malformed(self, problem: str) -> Malformed:
        name = next((key for key in reversed(self.path) if isinstance(key, str)), "the document")
        return Malformed(f"{name} {problem}", self.at)


class Scope:
    """Gives values their meaning. Here they mean what they say; a template's scope evaluates its functions."""

    def expand(self, branch: Branch) -> list[Branch]:
        if isinstance(branch.value, Unknown):
            raise Unresolvable(branch.value.reason, branch.at, branch.value.help)
        return [branch]

    def node(self, *branches: Branch) -> "Node":
        return Node(self, lambda: branches)

    def root(self, document: Document) -> "Node":
        return self.node(Branch(document.data, document))


class Node:
    """Indexing never raises. Reading raises Unresolvable, or Malformed for a value of the wrong kind."""

    def __init__(self, scope: Scope, written: Callable[[], Sequence[Branch]]) -> None:
        self.scope = scope
        self._written = written

    @cached_property
    def branches(self) -> list[Branch]:
        return [expanded for branch in self._written() for expanded in self.scope.expand(branch)]

    def __getitem__(self, key: str) -> "Node":
        return Node(self.scope, lambda: [_as(dict, branch).child(key) for branch in self.branches])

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

    def members(self) -> dict[str, "Node"]:
        """A mapping's values. One that only some branches have is absent in the others."""
        return {key: self[key] for branch in self.branches for key in _as(dict, branch).value}

    def items(self) -> list["Node"]:
        """A list's entries, without those that are known to be absent."""
        lists = [self._entries(branch) for branch in self.branches]
        if len({len(entries) for entries in lists}) > 1:
            raise self._doubt()
        return [self.scope.node(*same) for same in zip(*lists, strict=True)]

    def malformed(self, problem: str) -> Malformed:
        return self._written()[0].malformed(problem)

    def _entries(self, branch: Branch) -> list[Branch]:
        children = map(branch.child, range(len(_as(list, branch).value)))
        return [child for child in children if not self.scope.node(child).surely_absent]

    def _agreed(self, read: Callable[[Branch], T]) -> T:
        values = {read(branch) for branch in self.branches}
        if len(values) > 1:
            raise self._doubt()
        return values.pop()

    def _doubt(self) -> Unresolvable:
        doubt = next(branch.doubt for branch in self.branches if branch.doubt)
        return Unresolvable(doubt.reason, doubt.at, doubt.help)


def known(read: Callable[[], R]) -> R | None:
    """For a value that may stay unknown without harm."""
    try:
        return read()
    except Unresolvable:
        return None


def _as(kind: type, branch: Branch) -> Branch:
    if branch.value is None:
        return branch._replace(value=kind())
    if not isinstance(branch.value, kind):
        raise branch.malformed(f"must be a {'mapping' if kind is dict else 'list'}")
    return branch


def _text(branch: Branch) -> str:
    value = branch.value
    if isinstance(value, dict | list) or (isinstance(value, str) and _LONE_SURROGATE.search(value)):
        raise branch.malformed("must be text")
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
