"""The ways in which a key can spell an attribute's value."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from singletable.adoption.inference.columns import Column
from singletable.model.attribute import Case, ValueType
from singletable.model.limits import NUMBER_DIGITS
from singletable.model.modifiers import text_at
from singletable.model.template import escape, fold

_DAYS = ("%Y-%m-%d", "%Y-%m", "%Y", "%Y%m%d", "%Y%m", "%Y/%m/%d", "%Y/%m", "%G-W%V", "%Y-W%W", "%Y-W%U", "%m", "%d")
_HOURS = ("%Y-%m-%dT%H", "%Y-%m-%d-%H", "%Y-%m-%d %H", "%Y%m%d%H", "%Y-%m-%dT%H:%M", "%Y%m%d%H%M", "%H")
_SECONDS = ("%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%S", "epoch")
_CASES: tuple[Case | None, ...] = (None, "lower", "upper")
_EPOCH = ValueType("timestamp", format="epoch")


class Spelling(NamedTuple):
    """A slot's modifier, with its attribute's `case` and `width`."""

    modifier: str = ""
    case: Case | None = None
    width: int | None = None

    @property
    def style(self) -> tuple[Case | None, int | None]:
        return self.case, self.width

    @property
    def is_time(self) -> bool:
        return self.modifier.startswith(("%", "epoch"))

    def render(self, column: Column, text: str, delimiter: str) -> str:
        if self.modifier == "epoch":
            return text_at(column.times[text], _EPOCH)
        if self.is_time:
            return column.times[text].strftime(self.modifier)
        if self.width:
            return str(10**self.width - 1 - int(text) if self.modifier else text).zfill(self.width)
        text = fold(text, self.case)
        if self.modifier:
            return escape(text, delimiter) if self.modifier == "escaped" else quote(text)
        return text


def spellings(column: Column, digits: int) -> list[Spelling]:
    """The plainest first. `digits` is how many the key has where the value would stand."""
    return [each for each in _all(column, digits) if column.styles is None or each.style in column.styles]


def _all(column: Column, digits: int) -> Iterator[Spelling]:
    yield Spelling()
    if column.kind == "text":
        for case in _CASES:
            yield from (Spelling(modifier, case) for modifier in ("", "escaped", "quoted") if modifier or case)
    if column.digits and column.digits <= digits <= NUMBER_DIGITS:
        yield from (Spelling(modifier, None, digits) for modifier in ("", "reversed"))
    if column.time_type:
        is_day = column.time_type.definition.time == "day"
        yield from map(Spelling, (*_DAYS, "epoch") if is_day else _DAYS + _HOURS + _SECONDS)
