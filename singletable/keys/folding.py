"""Lossy keys: what case folding and padding lose of a value, and which comparisons still work."""

from collections.abc import Iterable
from typing import NamedTuple

from singletable.model.attribute import Case, Condition, ValueType
from singletable.model.layout import StoredEntity
from singletable.model.template import Slot, Template, fold


class Folding(NamedTuple):
    """The cases that a slot's text is put through, in order, and its padding."""

    cases: tuple[Case, ...]
    pad: tuple[int, str] | None

    @staticmethod
    def of(slot: Slot, template: Template) -> "Folding":
        return Folding(tuple(dict.fromkeys(case for case in (slot.value_type.case, template.case) if case)), slot.pad)

    def form(self, text: str) -> str:
        """The same for all the values that the key cannot tell apart."""
        text = Slot("", ValueType("string"), pad=self.pad).render(text, "")
        for case in self.cases:
            text = fold(text, case)
        # Whether a capital sigma becomes a final one depends on its neighbours in the key.
        return text.replace("ς", "σ") if "lower" in self.cases else text

    def suffices_for(self, name: str, template: Template) -> bool:
        """Whether the template loses all that this does, so that any value of the same form gives the same key."""
        # Quoting hides a letter's case from the template's.
        if template.case in self.cases and any(one.modifier == "quoted" for one in template.slots if one.name == name):
            return False
        others = [Folding.of(slot, template) for slot in template.slots if slot.name == name]
        return all(other.cases[: len(self.cases)] == self.cases and self.pad in (None, other.pad) for other in others)

    def may_be_among(self, text: str, values: Iterable[str]) -> bool:
        return self.form(text) in map(self.form, values)


def foldings_in(template: Template) -> dict[str, Folding | None]:
    """None for each attribute that the template gives back as it was. One that is only a bucket is left out."""
    foldings: dict[str, Folding | None] = {}
    for slot in template.slots:
        if slot.is_partial:
            continue
        if is_lossless(slot, template):
            foldings[slot.name] = None
        else:
            foldings.setdefault(slot.name, Folding.of(slot, template))
    return foldings


def is_lossless(slot: Slot, template: Template) -> bool:
    """Whether a key gives the value back as it was, and not merely one that makes the same key."""
    value_type, folding = slot.value_type, Folding.of(slot, template)
    if value_type.enum is not None:
        return len(set(map(folding.form, value_type.enum))) == len(value_type.enum)
    if value_type.is_number:
        return not slot.pad or set(slot.pad[1]).isdisjoint("123456789-")
    definition = value_type.definition
    has_both_cases = definition.free or not (definition.case or definition.time)
    return not (value_type.is_text and has_both_cases) or not (folding.cases or folding.pad)


class FoldedCondition(NamedTuple):
    """A clause on a value that is only ever stored folded. It compares folded forms, as the original is lost."""

    attribute: str
    values: tuple[str, ...]
    folding: Folding

    def holds(self, text: str | None) -> bool:
        return text is not None and self.folding.may_be_among(text, self.values)


def effective_condition(condition: Condition, entity: StoredEntity) -> Condition | FoldedCondition:
    """The condition as writers and readers of the entity's items must evaluate it."""
    name = condition.attribute
    if condition.values is None or name not in entity.attributes or entity.attributes[name].holding_field:
        return condition
    is_in_table_key = any(name in template.whole_names for template in entity.key.templates)
    holders = (entity.key,) if is_in_table_key else (*entity.keys, *entity.retired)
    foldings = [
        foldings_in(template)[name] for key in holders for template in key.templates if name in template.whole_names
    ]
    if foldings and foldings[0] and None not in foldings:
        return FoldedCondition(name, condition.values, foldings[0])
    return condition
