"""Can two items have equal keys, or one's key start with the other's?"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from os.path import commonprefix
from typing import NamedTuple

from singletable.model.template import Slot, Template, fold
from singletable.proof.equations import Equation, Terms, Unknown
from singletable.proof.examples import LEFT, RIGHT, Claim
from singletable.proof.language import OutOfSteps
from singletable.proof.reduction import Reduction
from singletable.proof.slot_form import form_of
from singletable.proof.solver import Outcome, Solver
from singletable.proof.spelling import blurred
from singletable.proof.verdict import SAFE, UNPROVEN, Aliases, Verdict, unproven

_Parts = tuple[str | Slot, ...]


def overlap(
    left: Sequence[Template],
    right: Sequence[Template],
    *,
    prefix: bool = False,
    differ: Collection[str] = (),
    by_bucket: bool = False,
) -> Verdict:
    """Can independent items make `left[i] == right[i]` for every i?

    With `prefix`, the last of `left` only has to start its counterpart, and `right` may have more templates. With
    `differ`, the items must differ in one of those attributes after case folding; one that is in no template can.
    With `by_bucket`, times of which `left` holds only buckets must differ in one of those. An absent value is "".
    """
    if any(map(_start_differently, left, right)):
        return SAFE
    if any(slot.optional or slot.units for template in (*left, *right) for slot in template.slots):
        return Reduction(left, right, prefix, differ, by_bucket).decide(overlap)
    open_names = set(differ)
    for position, (ours, theirs) in enumerate(zip(left, right, strict=False) if differ else ()):
        open_names.difference_update(_lined_up(ours, theirs, prefix and position == len(left) - 1))
        if not open_names:
            return SAFE
    problem = _OverlapProblem(tuple(left), tuple(right), prefix, tuple(sorted(open_names)))
    anonymous, aliases = problem.anonymized()
    verdict = _decide(anonymous)
    if verdict.safe:
        return SAFE
    verdict = verdict.renamed(aliases.names)
    return verdict if verdict.unsafe and problem.is_shown_by(verdict.left, verdict.right) else unproven([*left, *right])


def _start_differently(ours: Template, theirs: Template) -> bool:
    if ours is theirs:
        return False
    one, other = blurred(fold(ours.leading_literal, ours.case)), blurred(fold(theirs.leading_literal, theirs.case))
    return not (one.startswith(other) or other.startswith(one))


def _lined_up(ours: Template, theirs: Template, prefix: bool) -> list[str]:
    """The attributes that are plainly equal when the keys are: they start at one place, and must end at one."""
    if ours.case != theirs.case or ours.delimiter != theirs.delimiter:
        return []
    found = list(_in_step(ours, ours.parts, theirs.parts, 0, prefix))
    if not prefix and len(found) < len(slots := ours.slots) and ours.parts == theirs.parts:
        found += _in_step(ours, ours.parts[::-1], ours.parts[::-1], -1, prefix)
        if len(found) == len(slots) - 1:
            # What lies between two equal ends is equal too.
            found = list(slots)
    return [slot.name for slot in found if not slot.pad or form_of(slot, ours).is_faithful]


def _in_step(template: Template, ours: _Parts, theirs: _Parts, edge: int, prefix: bool) -> Iterator[Slot]:
    """`edge` is the end of a literal that is met first."""
    for position, (part, other) in enumerate(zip(ours, theirs, strict=False), 1):
        if part != other:
            return
        if isinstance(part, Slot):
            form = form_of(part, template, blur=template.case == "lower")
            if form.outline.width is None:
                stop, other_stop = (_stop(template, parts[position : position + 1], edge) for parts in (ours, theirs))
                if stop is None or stop != other_stop or (form.may_hold(stop) if stop else prefix):
                    return
            yield part


def _stop(template: Template, following: _Parts, edge: int) -> str | None:
    """The character after a slot. It is empty at the template's end, and None before another slot."""
    if not following or isinstance(following[0], Slot):
        return None if following else ""
    char = fold(following[0][edge], template.case)[edge]
    return blurred(char) if template.case == "lower" else char


class _OverlapProblem(NamedTuple):
    """Two keys to prove apart: the arguments of `overlap`."""

    left: tuple[Template, ...]
    right: tuple[Template, ...]
    prefix: bool
    differ: tuple[str, ...]

    def anonymized(self) -> tuple["_OverlapProblem", Aliases]:
        aliases = Aliases()
        pairs = [_without_common_start(ours, theirs) for ours, theirs in zip(self.left, self.right, strict=False)]
        left = tuple([aliases.anonymized(ours) for ours, _ in pairs])
        right = tuple(map(aliases.anonymized, [*(theirs for _, theirs in pairs), *self.right[len(pairs) :]]))
        constrained = all(name in aliases for name in self.differ)
        differ = tuple(sorted(map(aliases.of, self.differ))) if constrained else ()
        return _OverlapProblem(left, right, self.prefix, differ), aliases

    def is_shown_by(self, left: dict[str, str], right: dict[str, str]) -> bool:
        for position, (ours, theirs) in enumerate(zip(self.left, self.right, strict=False), 1):
            one, other = ours.render(left), theirs.render(right)
            if not (other.startswith(one) if self.prefix and position == len(self.left) else one == other):
                return False
        return not self.differ or any(name not in left or self._differs(name, left, right) for name in self.differ)

    def _differs(self, name: str, left: dict[str, str], right: dict[str, str]) -> bool:
        forms = [form_of(slot, template) for slot, template in self.uses(name)]
        one, other = left[name], right[name]
        return all(
            blurred(form.folded(one)) != blurred(form.folded(other))
            if form.case or form.value_type.case
            else one != other
            for form in forms
        )

    def uses(self, name: str) -> list[tuple[Slot, Template]]:
        return [(slot, template) for template in self.left + self.right for slot in template.slots if slot.name == name]

    @property
    def blurs(self) -> bool:
        templates = self.left + self.right
        return any("lower" in (t.case, *(slot.value_type.case for slot in t.slots)) for t in templates)


def _without_common_start(ours: Template, theirs: Template) -> tuple[Template, Template]:
    shared = commonprefix([ours.leading_literal, theirs.leading_literal])  # noqa: RUF071
    if ours.case == "lower":
        # How a sigma is lower-cased depends on the text before it, back to the last such character.
        shared = shared[: max(map(shared.rfind, "#_-|/$0123456789")) + 1]
    if not shared or ours.case != theirs.case:
        return ours, theirs
    one, other = (
        t._replace(parts=tuple(filter(None, (t.leading_literal[len(shared) :], *t.parts[1:])))) for t in (ours, theirs)
    )
    return one, other


@lru_cache(maxsize=16384)
def _decide(problem: _OverlapProblem) -> Verdict:
    verdict = SAFE
    for name in problem.differ or (None,):
        claim = Claim(problem.left, problem.right, problem.is_shown_by)
        for differing in problem.differ:
            # An attribute that only one key holds is still an attribute of both items.
            slot, template = problem.uses(differing)[0]
            for side in (LEFT, RIGHT):
                claim.value_types.setdefault((side, differing), (slot.value_type, template.delimiter))
        outcome = _solve(problem, name, claim)
        if isinstance(outcome, dict):
            return claim.verdict(outcome)
        if outcome == "unproven":
            verdict = UNPROVEN
    return verdict


def _solve(problem: _OverlapProblem, name: str | None, claim: Claim) -> Outcome:
    blur = problem.blurs

    def unknown(side: int, slot: Slot, template: Template) -> Unknown:
        return Unknown((side, slot.name), form_of(slot, template, blur=blur))

    def literal(text: str, template: Template) -> str:
        folded = fold(text, template.case)
        return blurred(folded) if blur else folded

    def terms(side: int, template: Template) -> Terms:
        parts = template.parts
        return tuple([unknown(side, p, template) if isinstance(p, Slot) else literal(p, template) for p in parts])

    equations = [
        Equation(terms(LEFT, ours), terms(RIGHT, theirs), problem.prefix and position == len(problem.left))
        for position, (ours, theirs) in enumerate(zip(problem.left, problem.right, strict=False), 1)
    ]
    spare = [unknown(RIGHT, slot, t) for t in problem.right[len(problem.left) :] for slot in t.slots]
    for side, templates in enumerate((problem.left, problem.right)):
        held = {slot.name for template in templates for slot in template.slots}
        spare += [unknown(side, *use) for other in problem.differ if other not in held for use in problem.uses(other)]
    with suppress(OutOfSteps):
        return Solver(equations, spare, None if name is None else ((LEFT, name), (RIGHT, name)), claim).solve({})
    return "unproven"
