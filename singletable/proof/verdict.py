"""The answer to a question about keys."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from singletable.model.template import SHARD, Slot, Template
from singletable.proof.form import form_of
from singletable.proof.values import is_approximate


@dataclass(frozen=True)
class Verdict:
    """`left` and `right` are the two items of an unsafe verdict, as canonical texts. `advice` is for unproven."""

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

    def renamed(self, names: Mapping[str, str]) -> "Verdict":
        left, right = ({names[name]: text for name, text in item.items()} for item in (self.left, self.right))
        return Verdict(self.status, left, right)


SAFE = Verdict("safe")
UNPROVEN = Verdict("unproven")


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
