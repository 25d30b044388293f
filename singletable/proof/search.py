"""The lazy product: reads two keys side by side, and finds the most readable pair of texts that meets a goal."""

from collections.abc import Hashable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from operator import le
from typing import NamedTuple, Protocol

from singletable.model.attribute import Case
from singletable.model.template import fold
from singletable.proof.example_chars import awkwardness, by_preference, pick
from singletable.proof.language import ANYTHING, Budget, Counts, Language, Move
from singletable.regex.chars import ENCODABLE, Chars, cased_chars, chars_of, common, holds

SETTLED = -1
"""The phase in which the goal is met, and each key only has to be completed. A search starts in phase 0."""


_Pairs = Iterator[tuple[Chars, Chars, int]]


class Goal(Protocol):
    """The relation between two keys that a search looks for."""

    def pairs(self, phase: int, terms: tuple[int, int], left: Chars, right: Chars) -> _Pairs:
        """What the keys may read at once, in these terms and with these characters on offer, and the next phase."""

    def is_met(self, phase: int, left_ended: bool, right_ended: bool) -> bool: ...


class Equal(NamedTuple):
    """The goal of equal keys. With `apart`, that left term and that right term cover different stretches."""

    apart: tuple[int, int] | None = None

    def pairs(self, phase: int, terms: tuple[int, int], left: Chars, right: Chars) -> _Pairs:
        if both := common(left, right):
            shifted = self.apart is not None and (terms[0] == self.apart[0]) != (terms[1] == self.apart[1])
            yield both, both, phase or int(shifted)

    def is_met(self, phase: int, left_ended: bool, right_ended: bool) -> bool:
        return left_ended and right_ended and (self.apart is None or phase == 1)


class NotBelow(NamedTuple):
    """The goal that left does not sort first. With `shorter`, its first term is a proper start of the right's."""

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


class FirstDifference(NamedTuple):
    """The goal that, where the texts first differ, the left has one of `ours` and the right one of `theirs`."""

    ours: Chars
    theirs: Chars

    def pairs(self, phase: int, terms: tuple[int, int], left: Chars, right: Chars) -> _Pairs:
        if (ours := common(left, self.ours)) and (theirs := common(right, self.theirs)):
            yield ours, theirs, SETTLED
        if both := common(left, right):
            yield both, both, phase

    def is_met(self, phase: int, left_ended: bool, right_ended: bool) -> bool:
        return False


class CaseVariants(NamedTuple):
    """The goal that the texts differ, but only in letters that the case merges."""

    case: Case

    def pairs(self, phase: int, terms: tuple[int, int], left: Chars, right: Chars) -> _Pairs:
        if both := common(left, right):
            yield both, both, phase
        letters = left if left[-1] <= 128 else common(left, cased_chars())
        for letter in by_preference(letters):
            twin = letter.swapcase()
            is_offered = len(twin) == 1 and twin != letter and holds(right, twin)
            if is_offered and fold(letter, self.case) == fold(twin, self.case):
                yield chars_of(letter), chars_of(twin), 1
                return

    def is_met(self, phase: int, left_ended: bool, right_ended: bool) -> bool:
        return phase == 1 and left_ended and right_ended


class TermRead(NamedTuple):
    """The characters that one term of a key reads in a step."""

    term: int
    chars: Chars
    move: Move


_Step = tuple[TermRead | None, TermRead | None]


class Witness(NamedTuple):
    """A path through the product. Any choice among the characters of each step gives a pair of texts."""

    steps: tuple[_Step, ...]

    def texts(self, side: int, terms: int, stride: int = 0) -> list[str]:
        """The text of each term of one side. A stride varies the letters that are free."""
        texts = [""] * terms
        for reading, char in self._chars(side, stride):
            texts[reading.term] += char
        return texts

    def value(self, side: int, stride: int = 0) -> str:
        """The value that a side of one term was spelt from."""
        return "".join(reading.move.source(char) for reading, char in self._chars(side, stride))

    def _chars(self, side: int, stride: int) -> Iterator[tuple[TermRead, str]]:
        turn = 0
        for step in self.steps:
            if reading := step[side]:
                yield reading, pick(reading.chars, turn)
            first = step[0] or step[1]
            if first and first.chars[-1] - first.chars[0] > 1:
                turn = (turn + stride) % 1024


class _Cursor(NamedTuple):
    """A position in a key."""

    term: int
    state: Hashable
    counts: Counts


class _Trail(NamedTuple):
    """The steps to a state, last first."""

    step: _Step
    before: "_Trail | None"


_ProductState = tuple[_Cursor, _Cursor, int]


def search(left: Sequence[Language], right: Sequence[Language], goal: Goal, budget: Budget) -> Witness | None:
    """None is a proof that there is no such pair. Each key is its terms, one after another."""
    ticket = count()
    queue: list[tuple[int, int, _ProductState, _Trail | None]] = [(0, 0, (_enter(left, 0), _enter(right, 0), 0), None)]
    reached: dict[Hashable, list[Counts]] = {}
    while queue:
        cost, _, node, trail = heappop(queue)
        ours, theirs, phase = node
        counts = ours.counts + theirs.counts
        earlier = reached.setdefault((ours.term, ours.state, theirs.term, theirs.state, phase), [])
        budget.spend(1 + len(earlier) // 8)
        if any(all(map(le, other, counts)) for other in earlier):
            continue
        earlier.append(counts)
        if phase == SETTLED and ours.term == len(left) and theirs.term == len(right):
            return Witness(_unwind(trail))
        for following, step, price in _successors(left, right, goal, node, budget):
            heappush(queue, (cost + price, next(ticket), following, _Trail(step, trail) if step else trail))
    return None


def any_text(language: Language, budget: Budget) -> Witness | None:
    return search([language], [ANYTHING], Equal(), budget)


def _successors(
    left: Sequence[Language], right: Sequence[Language], goal: Goal, node: _ProductState, budget: Budget
) -> Iterator[tuple[_ProductState, _Step | None, int]]:
    ours, theirs, phase = node
    left_ended, right_ended = ours.term == len(left), theirs.term == len(right)
    if not left_ended and left[ours.term].accepts(ours.state):
        yield (_enter(left, ours.term + 1), theirs, phase), None, 0
    if not right_ended and right[theirs.term].accepts(theirs.state):
        yield (ours, _enter(right, theirs.term + 1), phase), None, 0
    our_moves, their_moves = _moves(left, ours), _moves(right, theirs)
    if phase == SETTLED:
        for move, after in their_moves if left_ended else our_moves:
            reading, price = TermRead(after.term, move.chars, move), max(move.penalty, awkwardness(move.chars))
            if left_ended:
                yield (ours, after, phase), (None, reading), price
            else:
                yield (after, theirs, phase), (reading, None), price
        return
    if goal.is_met(phase, left_ended, right_ended):
        yield (ours, theirs, SETTLED), None, 0
    budget.spend(len(our_moves) * len(their_moves))
    for a, after_a in our_moves:
        for b, after_b in their_moves:
            for chars_a, chars_b, next_phase in goal.pairs(phase, (ours.term, theirs.term), a.chars, b.chars):
                step = TermRead(ours.term, chars_a, a), TermRead(theirs.term, chars_b, b)
                price = max(a.penalty, b.penalty, awkwardness(chars_a), awkwardness(chars_b))
                yield (after_a, after_b, next_phase), step, price


def _enter(terms: Sequence[Language], term: int) -> _Cursor:
    return _Cursor(term, terms[term].start, terms[term].unspent) if term < len(terms) else _Cursor(term, None, ())


def _moves(terms: Sequence[Language], cursor: _Cursor) -> list[tuple[Move, _Cursor]]:
    if cursor.term == len(terms):
        return []
    affordable = terms[cursor.term].affordable(cursor.state, cursor.counts)
    return [(move, _Cursor(cursor.term, move.target, counts)) for move, counts in affordable]


def _unwind(trail: _Trail | None) -> tuple[_Step, ...]:
    steps = []
    while trail:
        steps.append(trail.step)
        trail = trail.before
    return tuple(reversed(steps))
