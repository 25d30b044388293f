"""Keys as equations between texts, simplified by unification.

An attribute that is used twice makes a key's language irregular. Cutting equations where both sides must line up
shows which values are equal. What remains can be searched one equation at a time.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from math import gcd
from os.path import commonprefix
from typing import NamedTuple

from singletable.proof.examples import ItemAttribute
from singletable.proof.language import Budget
from singletable.proof.slot_form import SlotForm


class Unknown(NamedTuple):
    """The text that an attribute has in one form."""

    owner: ItemAttribute
    form: SlotForm


Terms = tuple[str | Unknown, ...]


class Equation(NamedTuple):
    """Two sequences of terms that must be equal. With `prefix`, the right only has to start with the left."""

    left: Terms
    right: Terms
    prefix: bool = False

    @property
    def sides(self) -> tuple[Terms, Terms]:
        return self.left, self.right

    @property
    def terms(self) -> Terms:
        return self.left + self.right

    def mirrored(self) -> "Equation":
        left, right = (tuple([t[::-1] if isinstance(t, str) else t for t in reversed(side)]) for side in self.sides)
        return Equation(left, right)


class Contradiction(Exception):
    """The signal that the equations have no solution."""


class EquationSystem:
    """Equations being unified. Unknowns with equal texts form a group, for which its first member stands."""

    def __init__(self, unknowns: Iterable[Unknown], budget: Budget) -> None:
        self.groups = {unknown: [unknown] for unknown in unknowns}
        self.leader = {unknown: unknown for unknown in self.groups}
        self.texts: dict[Unknown, str] = {}
        self.remaining: list[Equation] = []
        self.unknowns_of: dict[ItemAttribute, list[Unknown]] = {}
        for unknown in self.groups:
            self.unknowns_of.setdefault(unknown.owner, []).append(unknown)
        self._budget = budget

    def solve(self, equations: Iterable[Equation]) -> None:
        """Raises Contradiction."""
        pending = list(equations)
        while pending:
            self._budget.spend(len(pending[-1].terms))
            equation = _trimmed(self._current(pending.pop()))
            if not equation.left and (equation.prefix or not equation.right):
                continue
            if implied := self._learn(equation):
                pending += self.remaining + implied
                self.remaining = []
            elif halves := self._halves(equation):
                pending += halves
            else:
                _compare_letters(equation)
                self.remaining.append(equation)

    def substitute(self) -> None:
        """Where an unknown is one whole side of an equation, writes the other side for it in the other equations."""
        defined: set[Unknown] = set()
        while found := next((d for d in self._definitions() if d[1] not in defined), None):
            definition, unknown, terms = found
            defined.add(unknown)
            others = [equation for equation in self.remaining if equation is not definition]
            self.remaining = [definition]
            self.solve(
                Equation(_written(e.left, unknown, terms), _written(e.right, unknown, terms), e.prefix) for e in others
            )

    def _definitions(self) -> Iterator[tuple[Equation, Unknown, Terms]]:
        for equation in self.remaining:
            for one, other in permutations(equation.sides):
                if not equation.prefix and len(one) == 1 and isinstance(one[0], Unknown) and one[0] not in other:
                    yield equation, one[0], other

    def _current(self, equation: Equation) -> Equation:
        left, right = (
            joined(t if isinstance(t, str) else self.texts.get(self.leader[t], self.leader[t]) for t in side)
            for side in equation.sides
        )
        return Equation(left, right, equation.prefix)

    def _learn(self, equation: Equation) -> list[Equation] | None:
        """If the equation is between two single terms: itself, now trivial, and what follows for other forms."""
        match equation:
            case Equation((Unknown() as one,), (Unknown() as other,), False):
                implied = [e for a in self.groups[one] for b in self.groups[other] for e in self._same_value(a, b)]
                for member in self.groups[other]:
                    self.leader[member] = one
                self.groups[one] += self.groups.pop(other)
            case Equation((Unknown() as one,), (str(text),), False) | Equation(
                (str(text),), (Unknown() as one,), False
            ):
                implied = [e for member in self.groups[one] for e in self._known_value(member, text)]
                self.texts[one] = text
            case _:
                return None
        return [equation, *implied]

    def _same_value(self, one: Unknown, other: Unknown) -> Iterator[Equation]:
        if one.form.spells_like(other.form) and one.form.agrees_with(other.form):
            for a in self._decided_by(one):
                yield from (Equation((a,), (b,)) for b in self._decided_by(other) if a.form.spells_like(b.form))

    def _known_value(self, unknown: Unknown, text: str) -> Iterator[Equation]:
        for sibling in self._decided_by(unknown):
            value = unknown.form.value_of(text, self._budget)
            if value is None:
                raise Contradiction
            yield Equation((sibling,), (sibling.form.render(value),))

    def _decided_by(self, unknown: Unknown) -> list[Unknown]:
        siblings = self.unknowns_of[unknown.owner]
        return [other for other in siblings if other != unknown and unknown.form.decides(other.form)]

    def _halves(self, equation: Equation) -> list[Equation] | None:
        if halves := self._cut_near_start(equation):
            return halves
        halves = None if equation.prefix else self._cut_near_start(equation.mirrored())
        return halves and [half.mirrored() for half in halves]

    def _cut_near_start(self, equation: Equation) -> list[Equation] | None:
        left, right, prefix = equation.left, equation.right, equation.prefix
        for width in [self._width(side[0]) for side in (left, right) if side and isinstance(side[0], Unknown)]:
            ours, theirs = self._cut_at_length(left, width), self._cut_at_length(right, width)
            if ours and theirs and (prefix or ours[1] or theirs[1]):
                return [Equation(ours[0], theirs[0]), Equation(ours[1], theirs[1], prefix)]
        if len(left) > 1 and not prefix and _start_equally_long(left, right):
            return [Equation(left[:1], right[:1]), Equation(left[1:], right[1:])]
        for separator in dict.fromkeys(char for term in left if isinstance(term, str) for char in term):
            ours, theirs = self._cut_at(left, separator), self._cut_at(right, separator)
            if ours and theirs:
                return [Equation(ours[0], theirs[0]), Equation(ours[1], theirs[1], prefix)]
        return None

    def _cut_at(self, terms: Terms, separator: str) -> tuple[Terms, Terms] | None:
        """Around the first separator, if that is sure to be in a literal."""
        for position, term in enumerate(terms):
            if isinstance(term, Unknown):
                if all(member.form.may_hold(separator) for member in self.groups[term]):
                    return None
            elif separator in term:
                before, _, after = term.partition(separator)
                return (*terms[:position], before), (after, *terms[position + 1 :])
        return None

    def _cut_at_length(self, terms: Terms, length: int | None) -> tuple[Terms, Terms] | None:
        if not terms or length is None:
            return None
        first = terms[0]
        if isinstance(first, Unknown):
            return (terms[:1], terms[1:]) if self._width(first) == length else None
        return ((first[:length],), joined((first[length:], *terms[1:]))) if len(first) >= length else None

    def _width(self, unknown: Unknown) -> int | None:
        return next(filter(None, (member.form.bounds.width for member in self.groups[unknown])), None)


def joined(terms: Iterable[str | Unknown]) -> Terms:
    result: list[str | Unknown] = []
    for term in terms:
        if isinstance(term, str) and result and isinstance(result[-1], str):
            result[-1] += term
        elif term:
            result.append(term)
    return tuple(result)


def _written(side: Terms, unknown: Unknown, terms: Terms) -> Terms:
    return tuple([new for term in side for new in (terms if term == unknown else [term])])


def _trimmed(equation: Equation) -> Equation:
    equation = _trimmed_start(equation)
    return equation if equation.prefix else _trimmed_start(equation.mirrored()).mirrored()


def _trimmed_start(equation: Equation) -> Equation:
    left, right, prefix = equation.left, equation.right, equation.prefix
    while left and right:
        ours, theirs = left[0], right[0]
        if ours == theirs:
            left, right = left[1:], right[1:]
        elif isinstance(ours, str) and isinstance(theirs, str):
            shared = len(commonprefix([ours, theirs]))  # noqa: RUF071
            if not shared:
                raise Contradiction
            left, right = joined((ours[shared:], *left[1:])), joined((theirs[shared:], *right[1:]))
        else:
            break
    return Equation(left, right, prefix)


def _start_equally_long(left: Terms, right: Terms) -> bool:
    """Whether the lengths of the two sides can only be equal if those of their first terms are."""
    lengths = Counter[Unknown | None]()
    for sign, side in ((1, left), (-1, right)):
        for term in side:
            width = len(term) if isinstance(term, str) else term.form.bounds.width
            lengths[term if width is None and isinstance(term, Unknown) else None] += sign * (width or 1)
    uneven = {term: times for term, times in lengths.items() if times}
    return bool(right) and set(uneven) == {left[0], right[0]} and not sum(uneven.values())


def _compare_letters(equation: Equation) -> None:
    """Counts letters and lengths, which refutes the likes of `x{a}` = `{a}y` and `{a}{a}` = `{b}x{b}`."""
    ours, theirs = _tally(equation.left), _tally(equation.right)
    ours, theirs = ours - theirs, theirs - ours
    for fuller, emptier in [(ours, theirs)] if equation.prefix else [(ours, theirs), (theirs, ours)]:
        exhausted = not any(isinstance(term, Unknown) for term in emptier)
        if exhausted and (_least_length(fuller) > _least_length(emptier) or any(isinstance(t, str) for t in fuller)):
            raise Contradiction
    if not equation.prefix:
        surplus = ours + theirs
        for letter in [term for term in surplus if isinstance(term, str)]:
            step = gcd(*(n for term, n in surplus.items() if isinstance(term, Unknown) and term.form.may_hold(letter)))
            if step == 0 or surplus[letter] % step:
                raise Contradiction


def _tally(terms: Sequence[str | Unknown]) -> Counter[str | Unknown]:
    return Counter(piece for term in terms for piece in (term if isinstance(term, str) else [term]))


def _least_length(tally: Counter[str | Unknown]) -> int:
    return sum(times * (1 if isinstance(term, str) else term.form.bounds.shortest) for term, times in tally.items())
