"""Finds the `when` that tells the items in a sparse index from those that could be in it, and are not."""

from collections.abc import Iterator, Sequence, Set
from typing import Any, NamedTuple

from singletable.adoption.inference.columns import Column
from singletable.adoption.inference.segments import is_word
from singletable.base.wording import words

_MOST_STATES = 8
_FEWEST_MEMBERS = 3
# With fewer members, clauses hold by chance.
_ENOUGH_MEMBERS = 12
_STATES = frozenset({"state", "status", "stage", "phase", "visibility"})
_PERSONAL = frozenset({"name", "id", "email", "mail", "user", "username", "owner", "author", "by", "password", "token"})


class _Clause(NamedTuple):
    column: Column
    wanted: Any
    excluded: frozenset[int]


def find_when(columns: Sequence[Column], members: Set[int], others: Set[int]) -> dict[str, Any] | None:
    """None unless the items show one condition, and every part of it."""
    candidates = [clause for column in columns for clause in _clauses(column, members, others) if clause.excluded]
    chosen: list[_Clause] = []
    left = set(others)
    while left:
        best = max(candidates, key=lambda clause: len(clause.excluded & left), default=None)
        if best is None or not best.excluded & left:
            return None
        chosen.append(best)
        left -= best.excluded
    for clause in list(chosen):
        own = clause.excluded.difference(*(other.excluded for other in chosen if other is not clause))
        texts = clause.column.texts
        left_to_others = {texts[row] for row in clause.excluded} - {texts[row] for row in own} - {None}
        if not own:
            chosen.remove(clause)
        elif isinstance(clause.wanted, list) and left_to_others:
            # A value that only another clause was seen to exclude may belong in the list.
            return None
    is_plain = len(chosen) == 1 and all(clause.excluded == others for clause in candidates)
    if len(members) < (_FEWEST_MEMBERS if is_plain else _ENOUGH_MEMBERS):
        return None
    return {each.column.name: each.wanted for each in chosen}


def is_in_one_state(column: Column) -> bool:
    """Whether it could decide a `when`, had the sample shown a second value."""
    is_named_so = not _STATES.isdisjoint(words(column.name)[-1:])
    return len(column.distinct) == 1 and bool(column.path) and (column.kind == "boolean" or is_named_so)


def _clauses(column: Column, members: Set[int], others: Set[int]) -> Iterator[_Clause]:
    present = {column.values[row] is not None for row in members}
    if present == {True} and _is_state(column):
        texts = {column.texts[row] for row in members}
        if texts != column.distinct:
            values = sorted({_plain(column.values[row]) for row in members})
            yield _Clause(column, values, frozenset(row for row in others if column.texts[row] not in texts))
    if len(present) == 1:
        exists = present.pop()
        excluded = frozenset(row for row in others if (column.values[row] is not None) != exists)
        yield _Clause(column, {"exists": exists}, excluded)


def _is_state(column: Column) -> bool:
    """Whether its values are a few that the application chose, which alone may be written into a schema."""
    count = sum(text is not None for text in column.texts)
    if not column.fits_template or len(column.distinct) > min(_MOST_STATES, max(2, count // 3)):
        return False
    if column.kind == "text":
        is_wordy = all(is_word(text.replace("#", "")) for text in column.distinct)
        return is_wordy and _PERSONAL.isdisjoint(words(column.name)[-1:])
    return column.kind == "boolean" or (column.digits or 3) < 3


def _plain(value: Any) -> Any:
    return value if isinstance(value, str | bool) else int(value)
