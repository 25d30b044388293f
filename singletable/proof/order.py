"""Can keys sort in another order than the values in them?"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import permutations, product

from singletable.model.attribute import ValueType
from singletable.model.modifiers import is_chronological, moment_of, tells_apart
from singletable.model.template import Slot, Template
from singletable.proof.language import OutOfSteps
from singletable.proof.monotonicity import probes, sigma_hazard
from singletable.proof.order_search import OrderProblem, greatest_start, is_plain, misorder_by, rank_of
from singletable.proof.reduction import needs_reduction
from singletable.proof.slot_form import form_of
from singletable.proof.values import fits_bucket, nearby_times, sample, samples
from singletable.proof.verdict import SAFE, UNPROVEN, Verdict, unproven, worst

_ANY_TEXT = Slot("{rest}", ValueType("string"))


def misorder(template: Template, given: Collection[str], order: Sequence[str], buckets: Sequence[Slot] = ()) -> Verdict:
    """Can two items that agree on `given` have left < right by `order`, while left's key is not below right's?

    Text is compared by its UTF-8 bytes after folding, and numbers by value. The other attributes are free. An `order`
    attribute that the template lacks is missing from the example too, whose items then have one key.

    The items also agree on `buckets`. A `reversed` value is ordered from the greatest, an `epoch` to the second, and
    an absent value, which is "", first.
    """
    is_reduced = buckets or needs_reduction([template])
    names = [name for name in dict.fromkeys(order) if name not in given]
    # Each attribute decides only between items that agree on those before it.
    problems = (OrderProblem(template, frozenset([*given, *names[:at]]), name) for at, name in enumerate(names))
    verdict = worst(_OrderReduction(one, buckets).decide() if is_reduced else misorder_by(one) for one in problems)
    return verdict if verdict.safe or verdict.unsafe else unproven([template])


class _OrderReduction:
    """The order of a key with buckets or optional slots. It is proved from the key's form, or refuted by trial."""

    def __init__(self, problem: OrderProblem, buckets: Sequence[Slot]) -> None:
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
        alphabet = form_of(slot, template).bounds.alphabet
        return not following or (
            isinstance(following[0], str) and all(ord(greatest_start(following[0], template)) < c for c in alphabet[:1])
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
        if is_plain(head._replace(parts=head.parts + tails[-1]), slot.name, present):
            return True
        problems = (OrderProblem(head._replace(parts=head.parts + tail), frozenset(), slot.name) for tail in tails)
        return all(misorder_by(problem).safe for problem in problems)

    def _trials(self) -> Iterator[tuple[dict[str, str], dict[str, str]]]:
        template, name, delimiter = self._template, self._name, self._template.delimiter
        slots = {slot.name: slot for slot in (*self._buckets, *template.slots)}
        usual = {other: sample(slot.value_type, delimiter) for other, slot in slots.items()}
        plain = template.map_slots(
            lambda slot: slot._replace(optional=False, modifier="" if slot.units else slot.modifier)
        )
        if (verdict := misorder_by(self._problem._replace(template=plain))).unsafe:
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
        values = [(slot, item[slot.name]) for slot in template.slots for item in (left, right)]
        return (
            all(fits_bucket(slot, text) for slot, text in values if text)
            and all(left[other] == right[other] for other in self._problem.known if other in left)
            and all(one.render(left[one.name], "#") == one.render(right[one.name], "#") for one in self._buckets)
            and (not self._own or self._rank(left[name]) < self._rank(right[name]))
            and template.render(left) >= template.render(right)
        )

    def _rank(self, value: str) -> tuple[object, ...]:
        if not value:
            return ()
        if any(slot.modifier == "epoch" for slot in self._own):
            return (moment_of(value, self._own[0].value_type).replace(microsecond=0),)
        return rank_of(form_of(self._own[0], self._template), value)
