"""What is sure about a key at each place in it, for the trie to sift by."""

from collections.abc import Iterator
from functools import cache, lru_cache
from math import inf
from typing import Literal, NamedTuple

from singletable.model.template import Template, fold
from singletable.proof.slot_form import SlotForm, form_of
from singletable.proof.spelling import blurred
from singletable.regex.chars import EVERY, Chars, common

_ALTERNATIVES = 64
"""An enum is spelt out as literals while a hint has no more alternatives than this."""

_Segment = list[str | SlotForm | None]
"""None stands for unknown text, perhaps none, that may go on into further segments."""


class Place(NamedTuple):
    """A place in a key. Segments count from 0 at its start, or from -1 at its end. `offset` is in characters."""

    aspect: Literal["start", "end", "length", "count"]
    segment: int = 0
    offset: int = 0


class LengthRange(NamedTuple):
    """The least and the most that a length or a count can be."""

    least: int
    most: float

    def meets(self, other: "LengthRange") -> bool:
        return self.least <= other.most and other.least <= self.most


class Hint(NamedTuple):
    """A literal, and then one of these characters. None is the segment's end, and EVERY allows that too."""

    literal: str
    then: Chars | None

    def meets(self, then: Chars | None) -> bool:
        if self.then is None or then is None:
            return self.then in (None, EVERY) and then in (None, EVERY)
        return bool(common(self.then, then))


class Segments:
    """A key, cut at its delimiters."""

    def __init__(self, template: Template, delimiter: str, open_ended: bool) -> None:
        self._cut: list[_Segment] = [[]]
        self._loose: list[int] = []
        """The segments with a value that may hold the delimiter. Past one, counting stops."""
        self._delimiter = blurred(delimiter)
        for part in template.parts:
            if isinstance(part, str):
                first, *others = blurred(fold(part, template.case)).split(self._delimiter)
                self._cut[-1] += [first] if first else []
                self._cut += [[text] if text else [] for text in others]
            else:
                form = form_of(part, template, blur=True)
                self._append(None if part.optional or form.may_hold(self._delimiter) else form)
        if open_ended:
            self._append(None)
        self._known: dict[Place, LengthRange | list[Hint] | None] = {}

    def _append(self, part: SlotForm | None) -> None:
        self._cut[-1].append(part)
        if part is None:
            self._loose.append(len(self._cut) - 1)

    def starts(self) -> Iterator[Place]:
        """The places that tell most keys apart."""
        return map(_start_of, range(self._loose[0] + 1 if self._loose else len(self._cut)))

    def other_places(self) -> Iterator[Place]:
        yield Place("count")
        for number in (*range(-1, -len(self._cut) - 1, -1), *range(len(self._cut))):
            segment = self._segment(number)
            if segment is not None:
                yield Place("length", number)
            if segment:
                yield from (Place("start", number, offset) for offset in _offsets(segment) if offset or number < 0)
                yield from (Place("end", number, offset) for offset in _offsets(segment[::-1]))

    def at(self, place: Place) -> LengthRange | list[Hint] | None:
        """None where nothing is sure."""
        if place not in self._known:
            self._known[place] = self._find(place)
        return self._known[place]

    def _find(self, place: Place) -> LengthRange | list[Hint] | None:
        if place.aspect == "count":
            return LengthRange(len(self._cut), inf if self._loose else len(self._cut))
        segment = self._segment(place.segment)
        if segment is None:
            return None
        if place.aspect == "length":
            return LengthRange(sum(map(_shortest, segment)), sum(_width(part) or inf for part in segment))
        backwards = place.aspect == "end"
        parts, skipped = segment[::-1] if backwards else segment, 0
        while skipped < place.offset and parts and (width := _width(parts[0])):
            parts, skipped = parts[1:], skipped + width
        return _hints(parts, backwards) if skipped == place.offset else None

    def _segment(self, number: int) -> _Segment | None:
        position = number if number >= 0 else len(self._cut) + number
        if not 0 <= position < len(self._cut):
            return None
        segment = self._cut[position]
        if not self._loose:
            return segment
        if number >= 0 and position <= self._loose[0]:
            return segment[: segment.index(None) + 1] if position == self._loose[0] else segment
        if number < 0 and position >= self._loose[-1]:
            return segment[-segment[::-1].index(None) - 1 :] if position == self._loose[-1] else segment
        return None


@lru_cache(maxsize=32768)
def segments_of(template: Template, delimiter: str, open_ended: bool) -> Segments:
    return Segments(template, delimiter, open_ended)


@cache
def _start_of(segment: int) -> Place:
    return Place("start", segment)


def _hints(parts: _Segment, backwards: bool) -> list[Hint]:
    literals = [""]
    for part in parts:
        texts = (part,) if isinstance(part, str) else _spelt_out(part) if part else None
        if texts is None or len(literals) * len(texts) > _ALTERNATIVES:
            then = part.bounds.alphabet if isinstance(part, SlotForm) else EVERY
            return [Hint(literal, then) for literal in literals]
        literals = [literal + (text[::-1] if backwards else text) for literal in literals for text in texts]
    return [Hint(literal, None) for literal in literals]


def _spelt_out(form: SlotForm) -> tuple[str, ...] | None:
    listed = form.value_type.listed
    return tuple(map(form.render, listed)) if listed and len(listed) <= _ALTERNATIVES else None


def _offsets(parts: _Segment) -> Iterator[int]:
    """The start, and each literal that has only fixed widths before it."""
    yield 0
    offset = 0
    for part in parts:
        if offset and isinstance(part, str):
            yield offset
        if not (width := _width(part)):
            return
        offset += width


def _width(part: str | SlotForm | None) -> int | None:
    return len(part) if isinstance(part, str) else part.bounds.width if part else None


def _shortest(part: str | SlotForm | None) -> int:
    return len(part) if isinstance(part, str) else part.bounds.shortest if part else 0
