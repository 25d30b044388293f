"""What a search looks for, other than equal keys."""

from collections.abc import Iterator
from typing import NamedTuple

from singletable.model.attribute import Case
from singletable.model.template import fold
from singletable.proof.readable import by_preference, pick
from singletable.proof.search import SETTLED
from singletable.regex.chars import ENCODABLE, Chars, cased_letters, chars_of, common, holds

_Pairs = Iterator[tuple[Chars, Chars, int]]


class NotBelow(NamedTuple):
    """The left key does not sort before the right. With `shorter`, its first term is a proper start of the right's."""

    shorter: bool = False

    def pairs(self, phase: int, terms: tuple[int, int], left: Chars, right: Chars) -> _Pairs:
        waiting = self.shorter and phase == 0
        if waiting and terms[1] > 0:
            return
        waiting = waiting and terms[0] == 0
        if not waiting and (lower := common(right, (0, left[-1] - 1) if left[-1] > 1 else ())):
            theirs = pick(lower)
            yield chars_of(pick(common(left, (ord(theirs) + 1, ENCODABLE[-1])))), chars_of(theirs), SETTLED
        if both := common(left, right):
            yield both, both, int(not waiting)

    def is_met(self, phase: int, left_ended: bool, right_ended: bool) -> bool:
        return right_ended and (phase == 1 or not self.shorter)


class Parting(NamedTuple):
    """Where the texts first differ, the left has one of `ours` and the right one of `theirs`."""

    ours: Chars
    theirs: Chars

    def pairs(self, phase: int, terms: tuple[int, int], left: Chars, right: Chars) -> _Pairs:
        if (ours := common(left, self.ours)) and (theirs := common(right, self.theirs)):
            yield ours, theirs, SETTLED
        if both := common(left, right):
            yield both, both, phase

    def is_met(self, phase: int, left_ended: bool, right_ended: bool) -> bool:
        return False


class Twins(NamedTuple):
    """The texts differ, but only in letters that the case merges."""

    case: Case

    def pairs(self, phase: int, terms: tuple[int, int], left: Chars, right: Chars) -> _Pairs:
        if both := common(left, right):
            yield both, both, phase
        letters = left if left[-1] <= 128 else common(left, chars_of(cased_letters()))
        for letter in by_preference(letters):
            twin = letter.swapcase()
            if len(twin) == 1 and twin != letter and holds(right, twin) and self._merges(letter, twin):
                yield chars_of(letter), chars_of(twin), 1
                return

    def is_met(self, phase: int, left_ended: bool, right_ended: bool) -> bool:
        return phase == 1 and left_ended and right_ended

    def _merges(self, letter: str, twin: str) -> bool:
        return fold(letter, self.case) == fold(twin, self.case)
