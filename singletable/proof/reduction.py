"""Reduces an overlap of keys with optional slots or buckets to overlaps of keys without them.

Each optional value is absent or present, and every combination is proved. A bucket becomes an attribute of its own,
which allows more items than there are: so "safe" carries over, and an example counts only once real values show it.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice, product

from singletable.model.attribute import ValueType
from singletable.model.modifiers import modifier_named, tells_apart
from singletable.model.template import Slot, Template
from singletable.proof.examples import LEFT, RIGHT, ItemAttribute, Values, items_of
from singletable.proof.overlap_problem import OverlapProblem
from singletable.proof.slot_form import bucket_as_text, form_of
from singletable.proof.spelling import blurred
from singletable.proof.values import admits, fits_bucket, nearby_times, sample, samples
from singletable.proof.verdict import SAFE, Verdict, unproven

_OPTIONAL_VALUES = 10
_COMBINATIONS = 512


def needs_reduction(templates: Iterable[Template]) -> bool:
    """Whether a slot is optional or a bucket. Every proof asks, so this builds no tuple of slots."""
    for template in templates:
        for part in template.parts:
            if isinstance(part, Slot) and (part.optional or (part.modifier and part.units)):
                return True
    return False


class Reduction:
    """A proof by cases of an overlap in which some slot is optional or a bucket."""

    def __init__(self, problem: OverlapProblem, by_bucket: bool) -> None:
        self._problem, self._differ, self._by_bucket = problem, problem.differ, by_bucket
        self._uses: dict[ItemAttribute, list[tuple[Slot, Template]]] = {}
        for side, templates in enumerate(problem.sides):
            for template in templates:
                for slot in template.slots:
                    self._uses.setdefault((side, slot.name), []).append((slot, template))
        # An attribute that only one key holds is still an attribute of both items.
        for name, side in product(problem.differ, (LEFT, RIGHT)):
            if (1 - side, name) in self._uses:
                self._uses.setdefault((side, name), self._uses[1 - side, name])

    def decide(self, overlap: Callable[..., Verdict]) -> Verdict:
        optional = [owner for owner, uses in self._uses.items() if all(slot.optional for slot, _ in uses)]
        undecided = unproven(self._problem.templates)
        if len(optional) > _OPTIONAL_VALUES:
            return undecided
        result, sides = SAFE, self._problem.sides
        for choice in product((False, True), repeat=len(optional)):
            absent = {owner for owner, is_absent in zip(optional, choice, strict=True) if is_absent}
            differ = self._reduced_differ(absent)
            if differ is None:
                continue
            left, right = ([self._reduced(one, side, absent) for one in sides[side]] for side in (LEFT, RIGHT))
            verdict = overlap(left, right, prefix=self._problem.prefix, differ=differ)
            if verdict.safe:
                continue
            if example := next(filter(self._shows, self._trials(verdict, absent)), None):
                return Verdict("unsafe", *items_of(example))
            result = undecided
        return result

    def _reduced(self, template: Template, side: int, absent: set[ItemAttribute]) -> Template:
        parts = [
            part if isinstance(part, str) else (bucket_as_text(part) if part.units else part)._replace(optional=False)
            for part in template.parts
            if isinstance(part, str) or (side, part.name) not in absent
        ]
        return Template.of(parts, template.case, template.delimiter)

    def _reduced_differ(self, absent: set[ItemAttribute]) -> list[str] | None:
        """None if the items cannot differ. Empty if they may differ whatever their keys hold."""
        names: list[str] = []
        for name in self._differ:
            missing = [(side, name) in absent for side in (LEFT, RIGHT)]
            if all(missing):
                continue
            slots = [slot for slot, _ in self._uses.get((LEFT, name), ())]
            if any(missing) or not slots:
                return []
            if not all(slot.units for slot in slots):
                names.append(name)
            elif (
                self._by_bucket
                or tells_apart("".join(slot.units for slot in slots), slots[0].value_type)
                or (
                    (listed := slots[0].value_type.listed)
                    and len(listed) == len({tuple([slot.render(text, "#") for slot in slots]) for text in listed})
                )
            ):
                names += [bucket_as_text(slot).name for slot in slots]
            else:
                return []
        return None if self._differ and not names else names

    def _trials(self, verdict: Verdict, absent: set[ItemAttribute]) -> Iterator[Values]:
        usual = {owner: "" if owner in absent else sample(*self._type_of(owner)) for owner in self._uses}
        found = [[""] if owner in absent else self._candidates(owner, verdict) for owner in self._uses]
        for base in (usual, dict(zip(self._uses, (values[0] for values in found), strict=True))):
            for name in self._differ:
                for one, other in nearby_times(*self._type_of((LEFT, name))) if base.get((LEFT, name)) else ():
                    yield base | {(LEFT, name): one, (RIGHT, name): other}
        for choice in islice(product(*found), _COMBINATIONS):
            yield dict(zip(self._uses, choice, strict=True))

    def _candidates(self, owner: ItemAttribute, verdict: Verdict) -> list[str]:
        """The example's own value, a time in each of its buckets or in all at once, and a usual value."""
        item, (value_type, delimiter) = (verdict.left, verdict.right)[owner[0]], self._type_of(owner)
        found = [item[owner[1]]] if owner[1] in item else []
        named = {slot.modifier: bucket_as_text(slot).name for slot, _ in self._uses[owner] if slot.units}
        buckets = {modifier: item[name] for modifier, name in named.items() if name in item}
        for modifier, text in [(" ".join(buckets), " ".join(buckets.values())), *buckets.items()] if buckets else ():
            with suppress(ValueError):
                found.append(modifier_named(modifier).read(text, value_type))
        if named or not found:
            found += samples(value_type, delimiter, 1) if not value_type.listed else value_type.listed
        return list(dict.fromkeys(found)) or [sample(value_type, delimiter)]

    def _type_of(self, owner: ItemAttribute) -> tuple[ValueType, str]:
        slot, template = self._uses[owner][0]
        return slot.value_type, template.delimiter

    def _shows(self, values: Values) -> bool:
        if not all(self._is_value(owner, text) for owner, text in values.items()):
            return False
        left, right = items_of(values)
        if not self._problem.keys_match(left, right):
            return False
        return not self._differ or any(n not in left or self._differs(n, left[n], right[n]) for n in self._differ)

    def _is_value(self, owner: ItemAttribute, text: str) -> bool:
        (value_type, delimiter), slots = self._type_of(owner), [slot for slot, _ in self._uses[owner]]
        if not text:
            return all(slot.optional for slot in slots)
        return admits(value_type, text, delimiter) and all(fits_bucket(slot, text) for slot in slots)

    def _differs(self, name: str, one: str, other: str) -> bool:
        forms = [form_of(*use) for use in self._uses[LEFT, name]]
        if self._by_bucket and all(form.slot.units for form in forms):
            return any(form.render(one) != form.render(other) for form in forms)
        return all(blurred(form.folded(one)) != blurred(form.folded(other)) for form in forms)
