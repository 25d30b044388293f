"""Collects one table's parts, and notes each that cannot be resolved instead of guessing it, or that is wrong."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Literal, TypeVar

from singletable.model.attribute import KeyType
from singletable.model.revision import REVISION_TAG, STEP_TAG
from singletable.model.table import ALL, KEYS_ONLY, Projection
from singletable.tables.observed import (
    KEYS_AND_INDEXES,
    Defect,
    ObservedField,
    ObservedIndex,
    ObservedKey,
    TablePart,
    Unresolved,
)
from singletable.tables.reading.cursor import Cursor, Malformed, Unresolvable, known

T = TypeVar("T")
Role = Literal["HASH", "RANGE"]
KeyElements = Sequence[tuple[Cursor, Role]]
"""Each key attribute's name, in order."""

ROLES: tuple[Role, ...] = ("HASH", "RANGE")
_KEY_TYPES: tuple[KeyType, ...] = ("S", "N", "B")


class TableBuilder:
    """A builder of one ObservedTable. `definitions` gives the name and the type of each key attribute."""

    def __init__(self, definitions: Callable[[], Iterable[tuple[Cursor, Cursor]]]) -> None:
        self.unresolved: list[Unresolved] = []
        self.defects: list[Defect] = []
        self._types: dict[str, Cursor] = {}
        self._used: set[str] = set()
        self._hidden_definition: Unresolvable | None = None
        try:
            pairs = list(definitions())
        except Unresolvable as error:
            pairs, self._hidden_definition = [], error
        for name, type in pairs:
            try:
                if self._types.setdefault(name.required(), type) is not type:
                    self.refuse(f"{name.text()} has two attribute definitions", name, "remove one of them")
            except Unresolvable as error:
                self._hidden_definition = error

    def attempt(self, part: TablePart, read: Callable[[], T], index: str | None = None) -> T | None:
        try:
            return read()
        except Unresolvable as error:
            unknown = Unresolved(part, error.reason, error.at, index, error.help, isinstance(error, Malformed))
            if unknown not in self.unresolved:
                self.unresolved.append(unknown)
            return None

    def refuse(self, reason: str, where: Cursor, help: str) -> None:
        self.defects.append(Defect(reason, where.at, help))

    def use(self, names: Iterable[str]) -> None:
        """For attributes that need a definition although they are in no key that was read here."""
        self._used.update(names)

    def check_search_attribute(self, name: Cursor) -> None:
        """An attribute that a vector index searches needs a definition, as a key's does."""
        self._used.add(name.required())
        known(lambda: self._type_of(name))

    def check_unused_definitions(self) -> None:
        """Once every key has been read. One that is unresolved may use any definition."""
        if not any(unknown.part in KEYS_AND_INDEXES and unknown.part != "projection" for unknown in self.unresolved):
            for name in sorted(self._types.keys() - self._used):
                reason = f"{name} has an attribute definition, but is in no key"
                self.refuse(reason, self._types[name], "remove it: only key attributes are defined")

    def key(self, where: Cursor, elements: Callable[[], KeyElements], index: str | None = None) -> ObservedKey | None:
        part: TablePart = "key" if index is None else "index key"

        def observed(name: Cursor) -> ObservedField:
            self._used.add(name.required())
            return ObservedField(name.required(), self.attempt(part, lambda: self._type_of(name), index))

        def read() -> ObservedKey:
            listed = elements()
            key = ObservedKey(*(tuple(observed(name) for name, role in listed if role == wanted) for wanted in ROLES))
            if not key.partition:
                raise where.malformed("has no partition key")
            if index is None and max(map(len, key)) > 1:
                raise where.malformed("has several partition or sort keys, as only a GSI may")
            if [role for _, role in listed] != sorted(role for _, role in listed):
                self.refuse(f"the key of {index or 'the table'} lists RANGE before HASH", where, "put HASH first")
            return key

        return self.attempt(part, read, index)

    def projection(self, index: str, type: Cursor, included: Cursor) -> Projection | None:
        def read() -> Projection:
            chosen = type.one_of(("ALL", "KEYS_ONLY", "INCLUDE"))
            if chosen != "INCLUDE":
                if known(included.items):
                    reason = f"{index} projects {chosen}, but lists non-key attributes"
                    self.refuse(reason, included, "remove the list, or project INCLUDE")
                return ALL if chosen == "ALL" else KEYS_ONLY
            # Not `Projection.of`: an INCLUDE of nothing is an error to report, and no KEYS_ONLY.
            return Projection("INCLUDE", tuple(sorted({name.required() for name in included.items()})))

        return self.attempt("projection", read, index)

    def indexes(
        self, entries: Cursor, local: bool, read: Callable[[Cursor, bool], ObservedIndex | None]
    ) -> list[ObservedIndex]:
        part: TablePart = "LSIs" if local else "GSIs"
        listed = self.attempt(part, entries.items) or []
        found = [self.attempt(part, partial(read, entry, local)) for entry in listed]
        return [index for index in found if index]

    def by_name(self, indexes: Iterable[ObservedIndex]) -> tuple[ObservedIndex, ...]:
        named: dict[str, ObservedIndex] = {}
        for index in indexes:
            if named.setdefault(index.name, index) is not index:
                reason = f"two indexes are named {index.name}"
                self.unresolved.append(Unresolved("LSIs" if index.local else "GSIs", reason, index.at, malformed=True))
        return tuple(index for _, index in sorted(named.items()))

    def _type_of(self, name: Cursor) -> KeyType:
        if name.text() in self._types:
            return self._types[name.text()].one_of(_KEY_TYPES)
        if self._hidden_definition:
            raise self._hidden_definition
        reason, help = f"{name.text()} has no attribute definition", "define its type, as every key attribute needs"
        self.refuse(reason, name, help)
        raise Unresolvable(reason, name.at, help)


def known_tags(pairs: Iterable[tuple[Cursor | str, Cursor]]) -> Mapping[str, str]:
    """Only the step and revision tags must be resolved, so a tag that comes and goes with a condition does no harm."""
    tags: dict[str, str] = {}
    hidden: Unresolvable | None = None
    for key, value in pairs:
        try:
            name = key if isinstance(key, str) else key.text()
        except Unresolvable as error:
            if isinstance(key, Cursor) and known(partial(key.may_be, STEP_TAG)) is not False:
                hidden = error
            continue
        text = _step(value) if name == STEP_TAG else value.text() if name == REVISION_TAG else known(value.text)
        if text is not None:
            tags[name] = text
    if hidden and STEP_TAG not in tags:
        raise hidden
    return tags


def mapped_tags(mapping: Cursor) -> Mapping[str, str]:
    return known_tags(mapping.members().items())


def _step(value: Cursor) -> str:
    if not re.fullmatch(r"[0-9]{1,9}", value.text()):
        raise Unresolvable(f'the tag {STEP_TAG} is "{value.text()}", which is no step number', value.at)
    return value.text()
