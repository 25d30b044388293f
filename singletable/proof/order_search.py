"""Proves or refutes the order of a key by one attribute, where no slot is optional or a bucket."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from singletable.model.template import Slot, Template, fold
from singletable.proof.examples import LEFT, RIGHT, ExampleChooser, ItemAttribute, Values, items_of
from singletable.proof.language import Budget, Language, OutOfSteps, Words
from singletable.proof.monotonicity import is_monotone, is_single, probes, sigma_hazard
from singletable.proof.search import NotBelow, search
from singletable.proof.slot_form import SlotForm, form_of
from singletable.proof.spelling import Respelling, Respelt
from singletable.proof.values import FEW, all_if_few, all_values, sample
from singletable.proof.verdict import SAFE, UNPROVEN, Aliases, Verdict, worst


class OrderProblem(NamedTuple):
    """A key to prove in order. The items agree on `known`, and left's `name` is the lesser."""

    template: Template
    known: frozenset[str]
    name: str

    @property
    def form(self) -> SlotForm | None:
        slot = next((slot for slot in self.template.slots if slot.name == self.name), None)
        return slot and form_of(slot, self.template)

    @property
    def chooser(self) -> ExampleChooser:
        return ExampleChooser([self.template], [self.template], self.is_shown_by)

    def is_shown_by(self, left: dict[str, str], right: dict[str, str]) -> bool:
        form = self.form
        return (
            all(left[name] == right[name] for name in self.known if name in left)
            and (form is None or rank_of(form, left[self.name]) < rank_of(form, right[self.name]))
            # Code points sort as their UTF-8 bytes do.
            and self.template.render(left) >= self.template.render(right)
        )


def misorder_by(problem: OrderProblem) -> Verdict:
    template, known, name = problem.template, problem.known, problem.name
    form = problem.form
    if form is None:
        return _example(problem, {})
    start = next(
        position
        for position, part in enumerate(template.parts)
        if isinstance(part, Slot)
        and (part.name == name or not (part.name in known or is_single(form_of(part, template))))
    )
    head, rest = template._replace(parts=template.parts[:start]), template._replace(parts=template.parts[start:])
    hazard = template.case == "lower" and sigma_hazard(head, form)
    if not hazard and is_plain(rest, name, form):
        return SAFE
    aliases = Aliases()
    anonymous = aliases.anonymized(rest)
    still_known = frozenset(aliases.of(other) for other in known if other in aliases)
    verdict = _decide(OrderProblem(anonymous, still_known, aliases.of(name)))
    if verdict.unsafe:
        verdict = aliases.restored(verdict)
        items = enumerate((verdict.left, verdict.right))
        return _example(problem, {(side, other): [text] for side, item in items for other, text in item.items()})
    if hazard:
        texts = {slot.name: ["aΣ", sample(slot.value_type, head.delimiter)] for slot in head.slots}
        sigmas = {(side, other): texts[other] for other in texts for side in (LEFT, RIGHT)}
        return _example(problem, sigmas | {(LEFT, name): ["a"], (RIGHT, name): ["~"]})
    return verdict


def is_plain(rest: Template, name: str, form: SlotForm) -> bool:
    """The usual safe key: the value comes next and keeps its order, and nothing after a shorter one can overtake."""
    first, *others = rest.parts
    if not (isinstance(first, Slot) and first.name == name and is_monotone(form)):
        return False
    if not others or form.bounds.width is not None:
        return True
    following, alphabet = others[0], form.bounds.alphabet
    return isinstance(following, str) and bool(alphabet) and ord(greatest_start(following, rest)) < alphabet[0]


def greatest_start(literal: str, template: Template) -> str:
    # On its own, a sigma folds to the greater of its two small forms.
    return fold(literal[0], template.case)[0]


def _example(problem: OrderProblem, candidates: dict[ItemAttribute, list[str]]) -> Verdict:
    values = problem.chooser.choose(candidates)
    return UNPROVEN if values is None else Verdict("unsafe", *items_of(values))


@lru_cache(maxsize=4096)
def _decide(problem: OrderProblem) -> Verdict:
    """The template starts with the first slot in which the items can differ."""
    form = problem.form
    assert form is not None
    every = all_if_few(form.value_type, form.delimiter)
    attempt = _OrderSearch(problem, form)
    with suppress(OutOfSteps):
        if every is not None and not (form.case == "lower" and "Σ" in "".join(every)):
            return attempt.try_neighbours(every)
        if attempt.is_first and is_monotone(form):
            verdict = attempt.compare({}, NotBelow(shorter=True))
            if verdict != UNPROVEN:
                return verdict
        for values in probes(form):
            if (verdict := attempt.try_neighbours(values)).unsafe:
                return verdict
    return UNPROVEN


class _OrderSearch:
    """A search for two items that sort the wrong way round."""

    def __init__(self, problem: OrderProblem, form: SlotForm) -> None:
        self._problem, self._form = problem, form
        self._chooser = problem.chooser
        self.is_first = problem.template.slots[0].name == problem.name
        self._budget = Budget()

    def try_neighbours(self, values: Sequence[str]) -> Verdict:
        """If each value's keys all sort before those of the next, they sort before those of every later one."""
        ranked = {rank_of(self._form, value): value for value in reversed(values)}
        neighbours = sorted(pairwise(ranked[rank] for rank in sorted(ranked)), key=_plainest_first)
        return worst(self._try_pair(lesser, greater) for lesser, greater in neighbours)

    def _try_pair(self, lesser: str, greater: str) -> Verdict:
        name, one, other = self._problem.name, self._form.render(lesser), self._form.render(greater)
        if self.is_first and one < other and not other.startswith(one):
            return SAFE
        return self.compare({(LEFT, name): lesser, (RIGHT, name): greater}, NotBelow())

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
            if values := self._chooser.choose(candidates):
                return self._chooser.verdict(values, keep=[(LEFT, name), (RIGHT, name)] if fixed else [])
        return self._by_cases(fixed, goal)

    def _by_cases(self, fixed: Values, goal: NotBelow) -> Verdict:
        """Fixes an attribute that the search took for several."""
        template, known, name = self._problem.template, self._problem.known, self._problem.name
        names = [slot.name for slot in template.slots]
        for side, other in self._chooser.value_types:
            if other != name and (side, other) not in fixed and (other in known or names.count(other) > 1):
                owners = [(LEFT, other), (RIGHT, other)] if other in known else [(side, other)]
                every = all_values(*self._chooser.value_types[side, other], FEW)
                slot = template.slots[names.index(other)]
                guesses = sorted(value for values in probes(form_of(slot, template)) for value in values)
                values = guesses[-1:] + guesses[:1] if every is None else every
                verdicts = (self.compare(fixed | dict.fromkeys(owners, value), goal) for value in values)
                return worst(verdicts, at_best=UNPROVEN if every is None else SAFE)
        return UNPROVEN

    def _terms(self, side: int, fixed: Values) -> Iterator[Language]:
        template = self._problem.template
        for part in template.parts:
            if isinstance(part, Slot) and (side, part.name) not in fixed:
                yield form_of(part, template).language
            else:
                text = part if isinstance(part, str) else part.render(fixed[side, part.name], template.delimiter)
                yield Respelt(Words(text), Respelling(template.case)) if template.case else Words(text)


def rank_of(form: SlotForm, value: str) -> tuple[Decimal, str]:
    if form.slot.modifier == "reversed":
        return Decimal(value).copy_negate(), ""
    return (Decimal(value), "") if form.value_type.is_number else (Decimal(0), form.folded(value))


def _plainest_first(pair: tuple[str, str]) -> tuple[bool, bool, int]:
    both = "".join(pair)
    return not both.isprintable(), not (both.isalnum() and both.isascii()), len(both)
