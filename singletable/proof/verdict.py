"""The outcome of a proof about keys, and the aliases under which it is cached."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from singletable.model.template import SHARD, Slot, Template
from singletable.proof.slot_form import form_of
from singletable.proof.values import is_approximate


@dataclass(frozen=True)
class Verdict:
    """A proof's outcome. If unsafe, `left` and `right` are two items, as canonical texts. If unproven, see `advice`."""

    status: Literal["safe", "unsafe", "unproven"]
    left: dict[str, str] = field(default_factory=dict)
    right: dict[str, str] = field(default_factory=dict)
    advice: str = ""

    @property
    def safe(self) -> bool:
        return self.status == "safe"

    @property
    def unsafe(self) -> bool:
        return self.status == "unsafe"


SAFE = Verdict("safe")
UNPROVEN = Verdict("unproven")


def worst(verdicts: Iterable[Verdict], *, at_best: Verdict = SAFE) -> Verdict:
    """The verdict on a proof by cases. It stops at the first unsafe one, so later cases cost no steps."""
    result = at_best
    for verdict in verdicts:
        if verdict.unsafe:
            return verdict
        if not verdict.safe:
            result = verdict
    return result


def unproven(templates: Iterable[Template]) -> Verdict:
    """With advice on the attributes that are the likeliest cause."""
    used = [(slot, template) for template in templates for slot in template.slots if slot.name != SHARD]
    slots = [slot for slot, _ in used]
    suspects = (
        (
            [slot for slot in slots if is_approximate(slot.value_type)],
            "the proofs approximate the pattern of {}: give a shorter one with no lookaround, backreference or \\b",
        ),
        (
            [slot for slot, template in used if _may_split(slot, template)],
            "narrow {} to id or another type that cannot hold the delimiter, or add :escaped",
        ),
        (
            [slot for slot in slots if slot.value_type.is_unpadded_number],
            "narrow {} to an integer with a width",
        ),
        (slots, "narrow {} to an enum or a type of fixed width, and put the delimiter after each value"),
    )
    for found, advice in suspects:
        if found:
            return Verdict("unproven", advice=advice.format(", ".join(sorted({slot.name for slot in found}))))
    return Verdict("unproven", advice="write the key's literal text in the case that is stored")


def _may_split(slot: Slot, template: Template) -> bool:
    return slot.value_type.definition.may_hold_delimiter and form_of(slot, template).may_hold(template.delimiter)


class Aliases:
    """Numbers that stand for attribute names, so that one verdict serves all keys that differ only in those."""

    def __init__(self) -> None:
        self._aliases: dict[str, str] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._aliases

    def of(self, name: str) -> str:
        return self._aliases.setdefault(name, str(len(self._aliases)))

    def anonymized(self, template: Template) -> Template:
        parts = [p if isinstance(p, str) else p.renamed(self.of(p.name)) for p in template.parts]
        return Template(tuple(parts), template.case, template.delimiter)

    def restored(self, verdict: Verdict) -> Verdict:
        names = {alias: name for name, alias in self._aliases.items()}
        left, right = ({names[alias]: text for alias, text in item.items()} for item in (verdict.left, verdict.right))
        return Verdict(verdict.status, left, right)
