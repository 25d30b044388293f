"""The records that pass between a generated module, its application and the client."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Generic, NamedTuple, TypedDict, TypeVar

if TYPE_CHECKING:
    from singletable.client.entities import Entities

T = TypeVar("T")


class Page(NamedTuple, Generic[T]):
    """A page of results. `cursor` resumes after these items. It is None when there are no more."""

    items: list[T]
    cursor: str | None


class Change(NamedTuple, Generic[T]):
    """An entity before and after a write. `old` is None for a create, and `new` for a delete."""

    old: T | None
    new: T | None


class Options(TypedDict, total=False):
    """The options that every query takes."""

    descending: bool
    consistent: bool
    cursor: str | None
    max_items: int | None


class Range(Options, Generic[T], total=False):
    """The options of an ordered query. `start` and `end` are inclusive bounds, `after` and `before` exclusive."""

    start: T | None
    end: T | None
    after: T | None
    before: T | None


class TextRange(Range[T], Generic[T], total=False):
    """The options of a query that is ordered by text."""

    prefix: T | str | None


class Schema:
    """A generated module's schema: its lock, which is read on first use, and each entity's class."""

    def __init__(self, lock: str, classes: Mapping[str, type]) -> None:
        self._lock, self._classes = lock, classes

    @cached_property
    def entities(self) -> "Entities":
        from singletable.client.entities import Entities

        return Entities(self._lock, self._classes)
