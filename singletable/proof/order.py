"""Can keys sort in another order than the values in them?"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from singletable.model.template import Slot, Template, fold
from singletable.proof.examples import LEFT, RIGHT, Claim, ItemAttribute, Values, items_of
from singletable.proof.language import Budget, Language, OutOfSteps, Words
from singletable.proof.monotonicity import is_monotone, is_single, probes, sigma_hazard
from singletable.proof.samples import all_values, sample
from singletable.proof.search import NotBelow, search
from singletable.proof.slot_form import SlotForm, form_of
from singletable.proof.spelling import Respelling, Respelt
from singletable.proof.verdict import SAFE, UNPROVEN, Aliases, Verdict, unproven

_CASES = 256
"""A type with no more values than this, or an enum, is tried in full."""


def misorder(template: Template, given: Collection[str], order: Sequence[str]) -> Verdict:
    """Can two items that agree on `given` have left < right by `order`, while left's key is not below right's?

    Text is compared by its UTF-8 bytes after folding, and numbers by value. The other attributes are free. An `order`
    attribute that the template lacks is missing from the example too, whose items then have one key.
    """
    known = set(given)
    decided = True
    for name in order:
        if name not in known:
            verdict = _misorder_by(_OrderProblem(template, frozenset(known), name))
            if verdict.unsafe:
                return verdict
            decided = decided and verdict.safe
            known.add(name)
    return SAFE if decided else unproven([template])


class _OrderProblem(NamedTuple):
    """A key to prove in order. The items agree on `known`, and left's `name` is the lesser."""

    template: Template
    known: frozenset[str]
    name: str

    @property
    def form(self) -> SlotForm | None:
        slot = next((slot for slot in self.template.slots if slot.name == self.name), None)
        return slot and form_of(slot, self.template)

    @property
    def claim(self) -> Claim:
        return Claim([self.template], [self.template], self.is_shown_by)

    def is_shown_by(self, left: dict[str, str], right: dict[str, str]) -> bool:
        form = self.form
        return (
            all(left[name] == right[name] for name in self.known if name in left)
            and (form is None or _rank(form, left[self.name]) < _rank(form, right[self.name]))
            # Code points sort as their UTF-8 bytes do.
            and self.template.render(left) >= self.template.render(right)
        )


def _misorder_by(problem: _OrderProblem) -> Verdict:
    template, known, name = problem.template, problem.known, problem.name
    form = problem.form
    if form is None:
        return _example(problem, {}) or UNPROVEN
    start = next(
        position
        for position, part in enumerate(template.parts)
        if isinstance(part, Slot)
        and (part.name == name or not (part.name in known or is_single(form_of(part, template))))
    )
    head, rest = template._replace(parts=template.parts[:start]), template._replace(parts=template.parts[start:])
    hazard = template.case == "lower" and sigma_hazard(head, form)
    if not hazard and _is_plain(rest, name, form):
        return SAFE
    aliases = Aliases()
    anonymous = aliases.anonymized(rest)
    verdict = _decide(
        _OrderProblem(anonymous, frozenset(aliases.of(n) for n in known if n in aliases), aliases.of(name))
    )
    if verdict.unsafe:
        verdict = verdict.renamed(aliases.names)
        found = {
            (side, n): [text] for side, item in enumerate((verdict.left, verdict.right)) for n, text in item.items()
        }
        return _example(problem, found) or UNPROVEN
    if hazard:
        sigmas = {
            (side, slot.name): ["aΣ", sample(slot.value_type, head.delimiter)] for slot in head.slots for side in (0, 1)
        }
        return _example(problem, sigmas | {(LEFT, name): ["a"], (RIGHT, name): ["~"]}) or UNPROVEN
    return verdict


def _is_plain(rest: Template, name: str, form: SlotForm) -> bool:
    """The usual safe key: the value comes next and keeps its order, and nothing after a shorter one can overtake."""
    first, *others = rest.parts
    if not (isinstance(first, Slot) and first.name == name and is_monotone(form)):
        return False
    if not others or form.outline.width is not None:
        return True
    following, alphabet = others[0], form.outline.alphabet
    return isinstance(following, str) and bool(alphabet) and ord(_greatest_start(following, rest)) < alphabet[0]


def _greatest_start(literal: str, template: Template) -> str:
    # On its own, a sigma folds to the greater of its two small forms.
    return fold(literal[0], template.case)[0]


def _example(problem: _OrderProblem, candidates: dict[ItemAttribute, list[str]]) -> Verdict | None:
    values = problem.claim.choose(candidates)
    return None if values is None else Verdict("unsafe", *items_of(values))


@lru_cache(maxsize=4096)
def _decide(problem: _OrderProblem) -> Verdict:
    """The template starts with the first slot in which the items can differ."""
    form, first = problem.form, problem.template.slots[0]
    assert form is not None
    every = all_values(form.value_type, form.delimiter, max(_CASES, len(form.value_type.enum or ())))
    attempt = _OrderSearch(problem, form)
    with suppress(OutOfSteps):
        if every is not None and not (form.case == "lower" and "Σ" in "".join(every)):
            return attempt.try_neighbours(every)
        if first.name == problem.name and is_monotone(form):
            verdict = attempt.compare({}, NotBelow(shorter=True))
            if verdict != UNPROVEN:
                return verdict
        for values in probes(form):
            if (verdict := attempt.try_neighbours(values)).unsafe:
                return verdict
    return UNPROVEN


class _OrderSearch:
    """A search for two items that sort the wrong way round."""

    def __init__(self, problem: _OrderProblem, form: SlotForm) -> None:
        self._problem, self._form = problem, form
        self._claim = problem.claim
        self._budget = Budget()

    def try_neighbours(self, values: Sequence[str]) -> Verdict:
        """If each value's keys all sort before those of the next, they sort before those of every later one."""
        ranked = {_rank(self._form, value): value for value in reversed(values)}
        neighbours = sorted(pairwise(ranked[rank] for rank in sorted(ranked)), key=_plainest_first)
        name, leads = self._problem.name, self._problem.template.slots[0].name == self._problem.name
        result = SAFE
        for lesser, greater in neighbours:
            one, other = self._form.render(lesser), self._form.render(greater)
            if not (leads and one < other and not other.startswith(one)):
                verdict = self.compare({(LEFT, name): lesser, (RIGHT, name): greater}, NotBelow())
                if verdict.unsafe:
                    return verdict
                result = result if verdict.safe else verdict
        return result

    def compare(self, fixed: Values, goal: NotBelow) -> Verdict:
        """Searches as if every slot were independent, so finding nothing is a proof."""
        template, known, name = self._problem.template, self._problem.known, self._problem.name
        left, right = (list(self._terms(side, fixed)) for side in (LEFT, RIGHT))
        witness = search(left, right, goal, self._budget)
        if witness is None:
            return SAFE
        for stride in (1, 0):
            candidates = {owner: [value] for owner, value in fixed.items()}
            for side in (LEFT, RIGHT):
                for part, text in zip(template.parts, witness.texts(side, len(left), stride), strict=True):
                    if isinstance(part, Slot) and (side, part.name) not in fixed:
                        value = form_of(part, template).value_of(text, self._budget)
                        for owner in (LEFT, RIGHT) if part.name in known else (side,):
                            found = candidates.setdefault((owner, part.name), [])
                            found += [value] if value and value not in found else []
            if values := self._claim.choose(candidates):
                return self._claim.verdict(values, keep=[(LEFT, name), (RIGHT, name)] if fixed else [])
        return self._by_cases(fixed, goal)

    def _by_cases(self, fixed: Values, goal: NotBelow) -> Verdict:
        """Fixes an attribute that the search took for several."""
        template, known, name = self._problem.template, self._problem.known, self._problem.name
        names = [slot.name for slot in template.slots]
        for side, other in self._claim.value_types:
            if other != name and (side, other) not in fixed and (other in known or names.count(other) > 1):
                owners = [(LEFT, other), (RIGHT, other)] if other in known else [(side, other)]
                every = all_values(*self._claim.value_types[side, other], _CASES)
                slot = template.slots[names.index(other)]
                guesses = sorted(value for values in probes(form_of(slot, template)) for value in values)
                result = SAFE if every is not None else UNPROVEN
                for value in guesses[-1:] + guesses[:1] if every is None else every:
                    verdict = self.compare(fixed | dict.fromkeys(owners, value), goal)
                    if verdict.unsafe:
                        return verdict
                    result = result if verdict.safe else verdict
                return result
        return UNPROVEN

    def _terms(self, side: int, fixed: Values) -> Iterator[Language]:
        template = self._problem.template
        for part in template.parts:
            if isinstance(part, Slot) and (side, part.name) not in fixed:
                yield form_of(part, template).language
            else:
                text = part if isinstance(part, str) else part.render(fixed[side, part.name], template.delimiter)
                yield Respelt(Words(text), Respelling(template.case)) if template.case else Words(text)


def _rank(form: SlotForm, value: str) -> tuple[Decimal, str]:
    return (Decimal(value), "") if form.value_type.is_number else (Decimal(0), form.folded(value))


def _plainest_first(pair: tuple[str, str]) -> tuple[bool, bool, int]:
    both = "".join(pair)
    return not both.isprintable(), not (both.isalnum() and both.isascii()), len(both)
