"""Can keys sort in another order than the values in them?"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise, permutations, product
from typing import NamedTuple

from singletable.model.attribute import ValueType
from singletable.model.modifiers import is_chronological, modifier_named, moment_of, tells_apart
from singletable.model.template import Slot, Template, fold
from singletable.proof.examples import LEFT, RIGHT, Claim, ItemAttribute, Values, items_of
from singletable.proof.language import Budget, Language, OutOfSteps, Words
from singletable.proof.monotonicity import is_monotone, is_single, probes, sigma_hazard
from singletable.proof.reduction import nearby_times
from singletable.proof.search import NotBelow, search
from singletable.proof.slot_form import SlotForm, form_of
from singletable.proof.spelling import Respelling, Respelt
from singletable.proof.values import all_values, sample, samples
from singletable.proof.verdict import SAFE, UNPROVEN, Aliases, Verdict, unproven
from singletable.regex import full_match

_CASES = 256
"""A type with no more values than this, or an enum, is tried in full."""
_ANY_TEXT = Slot("{rest}", ValueType("string"))


def misorder(template: Template, given: Collection[str], order: Sequence[str], buckets: Sequence[Slot] = ()) -> Verdict:
    """Can two items that agree on `given` have left < right by `order`, while left's key is not below right's?

    Text is compared by its UTF-8 bytes after folding, and numbers by value. The other attributes are free. An `order`
    attribute that the template lacks is missing from the example too, whose items then have one key.

    The items also agree on `buckets`. A `reversed` value is ordered from the greatest, an `epoch` to the second, and
    an absent value, which is "", first.
    """
    known = set(given)
    decided = True
    for name in order:
        if name not in known:
            problem = _OrderProblem(template, frozenset(known), name)
            is_special = buckets or any(slot.optional or slot.units for slot in template.slots)
            verdict = _SpecialOrder(problem, buckets).decide() if is_special else _misorder_by(problem)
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


class _SpecialOrder:
    """The order of a key with buckets or optional slots. It is proved from the key's form, or refuted by trial."""

    def __init__(self, problem: _OrderProblem, buckets: Sequence[Slot]) -> None:
        self._problem, self._buckets = problem, buckets
        self._template, self._name = problem.template, problem.name
        self._own = [slot for slot in self._template.slots if slot.name == self._name]

    def decide(self) -> Verdict:
        if self._is_safe():
            return SAFE
        return next((Verdict("unsafe", *items) for items in self._trials() if self._shows(*items)), UNPROVEN)

    def _is_safe(self) -> bool:
        template, known = self._template, self._problem.known
        shared = {(slot.name, slot.modifier) for slot in self._buckets}
        given = "".join(slot.units for slot in self._buckets if slot.name == self._name)
        units = max((given[:end] for end in range(len(given) + 1) if is_chronological(given[:end])), key=len)
        for position, part in enumerate(template.parts):
            if isinstance(part, str) or part.name in known or (part.name, part.modifier) in shared:
                continue
            if part.name != self._name:
                return False
            if part.optional and not self._is_absent_first(position, part):
                return False
            if not part.units:
                return self._is_safe_from(position, part)
            # A bucket has one length. Either it is lesser, or it is equal and the rest of the key decides.
            units = "".join(dict.fromkeys(units + part.units))
            if not is_chronological(units) or (part.escaped and template.delimiter.isalnum()):
                return False
            if part.modifier == "epoch" or tells_apart(units, part.value_type):
                return True
        return False

    def _is_absent_first(self, position: int, slot: Slot) -> bool:
        """Whether the key ends after the slot, or goes on with a character that is below all of the slot's."""
        template, following = self._template, self._template.parts[position + 1 : position + 2]
        alphabet = form_of(slot, template).outline.alphabet
        return not following or (
            isinstance(following[0], str)
            and all(ord(_greatest_start(following[0], template)) < c for c in alphabet[:1])
        )

    def _is_safe_from(self, position: int, slot: Slot) -> bool:
        template, form = self._template, form_of(slot, self._template)
        if template.case == "lower" and sigma_hazard(template._replace(parts=template.parts[:position]), form):
            return False
        rest = template._replace(parts=template.parts[position:])
        present = form_of(slot._replace(optional=False), template)
        # What follows the next literal is taken to be any text, or none.
        end = 2 if rest.parts[1:] and isinstance(rest.parts[1], str) else 1
        head = rest._replace(parts=(slot._replace(optional=False), *rest.parts[1:end]))
        tails = [(), (_ANY_TEXT,)] if rest.parts[end:] else [()]
        if _is_plain(head._replace(parts=head.parts + tails[-1]), slot.name, present):
            return True
        problems = (_OrderProblem(head._replace(parts=head.parts + tail), frozenset(), slot.name) for tail in tails)
        return all(_misorder_by(problem).safe for problem in problems)

    def _trials(self) -> Iterator[tuple[dict[str, str], dict[str, str]]]:
        template, name, delimiter = self._template, self._name, self._template.delimiter
        slots = {slot.name: slot for slot in (*self._buckets, *template.slots)}
        usual = {other: sample(slot.value_type, delimiter) for other, slot in slots.items()}
        plain = template.map_slots(
            lambda slot: slot._replace(optional=False, modifier="" if slot.units else slot.modifier)
        )
        if (verdict := _misorder_by(self._problem._replace(template=plain))).unsafe:
            yield usual | verdict.left, usual | verdict.right
        pairs = [(usual.get(name, ""),) * 2]
        if self._own:
            value_type = self._own[0].value_type
            values = [*samples(value_type, delimiter, 4), *[""] * self._own[0].optional]
            if self._own[0].optional and not self._own[0].units:
                with suppress(OutOfSteps):
                    values += [min(group) for group in probes(form_of(self._own[0], template)) if group]
            pairs = [*nearby_times(value_type, delimiter), *permutations(values, 2)]
        changes: list[tuple[dict[str, str], dict[str, str]]] = [({}, {})]
        for other, slot in slots.items():
            if other != name and other not in self._problem.known:
                options = [*samples(slot.value_type, delimiter, 2), *[""] * slot.optional]
                both = [*permutations(options, 2), *(pair[::-1] for pair in nearby_times(slot.value_type, delimiter))]
                changes += [({other: one}, {other: two}) for one, two in both]
        for (left, right), (lesser, greater) in product(changes[1:] + changes[:1], pairs):
            own = ({name: lesser}, {name: greater}) if name in slots else ({}, {})
            yield usual | left | own[0], usual | right | own[1]

    def _shows(self, left: dict[str, str], right: dict[str, str]) -> bool:
        template, name = self._template, self._name
        for slot in template.slots:
            modifier = modifier_named(slot.modifier) if slot.units else None
            for text in filter(None, (left[slot.name], right[slot.name])):
                if modifier and not full_match(modifier.pattern, modifier.write(text, slot.value_type)):
                    return False
        return (
            all(left[other] == right[other] for other in self._problem.known if other in left)
            and all(one.render(left[one.name], "#") == one.render(right[one.name], "#") for one in self._buckets)
            and (not self._own or self._rank(left[name]) < self._rank(right[name]))
            and template.render(left) >= template.render(right)
        )

    def _rank(self, value: str) -> tuple[object, ...]:
        if not value:
            return ()
        if any(slot.modifier == "epoch" for slot in self._own):
            return (moment_of(value, self._own[0].value_type).replace(microsecond=0),)
        return _rank(form_of(self._own[0], self._template), value)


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
    if form.slot.modifier == "reversed":
        return Decimal(value).copy_negate(), ""
    return (Decimal(value), "") if form.value_type.is_number else (Decimal(0), form.folded(value))


def _plainest_first(pair: tuple[str, str]) -> tuple[bool, bool, int]:
    both = "".join(pair)
    return not both.isprintable(), not (both.isalnum() and both.isascii()), len(both)
