"""The question whether two keys overlap: what counts as an example, and the equations that one must solve."""

from collections.abc import Iterator
from os.path import commonprefix
from typing import NamedTuple

from singletable.model.template import Slot, Template, fold
from singletable.proof.equations import Equation, Terms, Unknown
from singletable.proof.examples import LEFT, RIGHT, ExampleChooser
from singletable.proof.slot_form import form_of
from singletable.proof.spelling import blurred
from singletable.proof.verdict import Aliases


class OverlapProblem(NamedTuple):
    """Two keys to prove apart: the arguments of `overlap`."""

    left: tuple[Template, ...]
    right: tuple[Template, ...]
    prefix: bool
    differ: tuple[str, ...]

    @property
    def sides(self) -> tuple[tuple[Template, ...], tuple[Template, ...]]:
        return self.left, self.right

    @property
    def templates(self) -> tuple[Template, ...]:
        return self.left + self.right

    def pairs(self) -> Iterator[tuple[Template, Template, bool]]:
        """Each left template with its counterpart, and whether it only has to start that."""
        for position, (ours, theirs) in enumerate(zip(self.left, self.right, strict=False), 1):
            yield ours, theirs, self.prefix and position == len(self.left)

    def uses(self, name: str) -> list[tuple[Slot, Template]]:
        return [(slot, template) for template in self.templates for slot in template.slots if slot.name == name]

    def anonymized(self, aliases: Aliases) -> "OverlapProblem":
        pairs = [_without_common_start(ours, theirs) for ours, theirs in zip(self.left, self.right, strict=False)]
        left = tuple([aliases.anonymized(ours) for ours, _ in pairs])
        right = tuple(map(aliases.anonymized, [*(theirs for _, theirs in pairs), *self.right[len(pairs) :]]))
        constrained = all(name in aliases for name in self.differ)
        differ = tuple(sorted(map(aliases.of, self.differ))) if constrained else ()
        return OverlapProblem(left, right, self.prefix, differ)

    def keys_match(self, left: dict[str, str], right: dict[str, str]) -> bool:
        return all(
            theirs.render(right).startswith(ours.render(left)) if prefix else ours.render(left) == theirs.render(right)
            for ours, theirs, prefix in self.pairs()
        )

    def is_shown_by(self, left: dict[str, str], right: dict[str, str]) -> bool:
        if not self.keys_match(left, right):
            return False
        return not self.differ or any(n not in left or self._differs(n, left[n], right[n]) for n in self.differ)

    def _differs(self, name: str, one: str, other: str) -> bool:
        forms = [form_of(*use) for use in self.uses(name)]
        return all(
            blurred(form.folded(one)) != blurred(form.folded(other))
            if form.case or form.value_type.case
            else one != other
            for form in forms
        )

    def chooser(self) -> ExampleChooser:
        chooser = ExampleChooser(self.left, self.right, self.is_shown_by)
        for name in self.differ:
            # An attribute that only one key holds is still an attribute of both items.
            slot, template = self.uses(name)[0]
            for side in (LEFT, RIGHT):
                chooser.value_types.setdefault((side, name), (slot.value_type, template.delimiter))
        return chooser

    def equations(self) -> tuple[list[Equation], list[Unknown]]:
        """One equation for each pair of templates, and all unknowns, of which some may be in no equation."""
        blur = any("lower" in (t.case, *(slot.value_type.case for slot in t.slots)) for t in self.templates)

        def unknown(side: int, slot: Slot, template: Template) -> Unknown:
            return Unknown((side, slot.name), form_of(slot, template, blur=blur))

        def literal(text: str, template: Template) -> str:
            folded = fold(text, template.case)
            return blurred(folded) if blur else folded

        def terms(side: int, template: Template) -> Terms:
            parts = template.parts
            return tuple([unknown(side, p, template) if isinstance(p, Slot) else literal(p, template) for p in parts])

        equations = [Equation(terms(LEFT, ours), terms(RIGHT, theirs), prefix) for ours, theirs, prefix in self.pairs()]
        unknowns = [term for equation in equations for term in equation.terms if isinstance(term, Unknown)]
        unknowns += [unknown(RIGHT, slot, t) for t in self.right[len(self.left) :] for slot in t.slots]
        for side, templates in enumerate(self.sides):
            held = {slot.name for template in templates for slot in template.slots}
            unknowns += [unknown(side, *use) for name in self.differ if name not in held for use in self.uses(name)]
        return equations, list(dict.fromkeys(unknowns))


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
