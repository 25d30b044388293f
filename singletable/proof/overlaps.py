"""Can two items have equal keys, or one's key start with the other's?"""

from collections.abc import Collection, Iterator, Sequence

from singletable.model.template import Slot, Template, fold
from singletable.proof.overlap_problem import OverlapProblem
from singletable.proof.reduction import Reduction, needs_reduction
from singletable.proof.slot_form import form_of
from singletable.proof.solver import decide
from singletable.proof.spelling import blurred
from singletable.proof.verdict import SAFE, Aliases, Verdict, unproven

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
    problem = OverlapProblem(tuple(left), tuple(right), prefix, tuple(differ))
    if needs_reduction(problem.templates):
        return Reduction(problem, by_bucket).decide(overlap)
    if differ:
        open_names = set(differ)
        for pair in problem.pairs():
            open_names.difference_update(_lined_up(*pair))
            if not open_names:
                return SAFE
        problem = problem._replace(differ=tuple(sorted(open_names)))
    aliases = Aliases()
    verdict = decide(problem.anonymized(aliases))
    if verdict.safe:
        return SAFE
    verdict = aliases.restored(verdict)
    is_shown = verdict.unsafe and problem.is_shown_by(verdict.left, verdict.right)
    return verdict if is_shown else unproven(problem.templates)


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
            if form.bounds.width is None:
                stop = _stop(template, ours[position : position + 1], edge)
                other_stop = _stop(template, theirs[position : position + 1], edge)
                if stop is None or stop != other_stop or (form.may_hold(stop) if stop else prefix):
                    return
            yield part


def _stop(template: Template, following: _Parts, edge: int) -> str | None:
    """The character after a slot. It is empty at the template's end, and None before another slot."""
    if not following or isinstance(following[0], Slot):
        return None if following else ""
    char = fold(following[0][edge], template.case)[edge]
    return blurred(char) if template.case == "lower" else char
