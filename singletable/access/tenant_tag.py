"""The values that a tenant's tag may have. Whoever assumes the role chooses it, so it need not be a valid tenant."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from singletable.access.grants import Owners, excludes
from singletable.access.statements import Conditions, Grant, literal
from singletable.analysis.wildcards import TENANT, Partition, PartitionOwner, crosses_tenants
from singletable.model.attribute import ValueType
from singletable.model.template import Slot, Template
from singletable.proof import Verdict
from singletable.proof.slot_form import SlotForm, form_of

_MAX_REFINEMENTS = 128


class TagValues(NamedTuple):
    """The tags that a policy accepts: the `listed` ones, or else any of this `width` without a `refused` character."""

    refused: frozenset[str]
    width: int | None
    listed: tuple[str, ...] | None

    @staticmethod
    def of(forms: Sequence[SlotForm]) -> "TagValues":
        refused = {form.delimiter for form in forms if not form.may_hold(form.delimiter)}
        # A tag with a percent sign would be one tenant where the key is escaped, and another where it is not.
        refused.update("%" for form in forms if form.slot.escaped or form.slot.modifier == "quoted")
        widths, texts = {form.bounds.width for form in forms}, list(map(_listed_texts, forms))
        listed = tuple(sorted({text for own in texts for text in own})) if all(texts) else None
        return TagValues(frozenset(refused), widths.pop() if len(widths) == 1 else None, listed)

    def conditions(self, tag: str) -> Conditions:
        key = f"aws:PrincipalTag/{tag}"
        if self.listed:
            return {"StringLike": {key: [literal(text) for text in self.listed if not {"*", "?"} & set(text)]}}
        return {
            "StringLike": {key: "?" * self.width if self.width else "?*"},
            "StringNotLike": {key: [f"*{literal(char)}*" for char in sorted(self.refused | {"*", "?"})]},
        }

    def isolating(self, grant: Grant, owners: Owners) -> "TagValues | PartitionOwner":
        """The tags with which the grant is proved to stay within its tenant, or else whose partitions it may match."""
        values = self
        for condition in grant.allowed:
            for owner in owners.near(grant.index, condition):
                if not excludes(grant, owner):
                    if (narrowed := values._narrowed_for(condition, owner)) is None:
                        return owner
                    values = narrowed
        return values

    def _narrowed_for(self, condition: Partition, owner: PartitionOwner) -> "TagValues | None":
        """These values, less those with which the condition matches another tenant's. None if that cannot be proved."""
        values, forms = self, tenant_forms([condition, owner.partition])
        for _ in range(_MAX_REFINEMENTS):
            if (verdict := values._crosses(condition, owner.partition)).safe:
                return values
            shown = verdict.left.get(TENANT, "") + verdict.right.get(TENANT, "")
            foreign = (char for char in shown if char not in values.refused and not forms[0].may_hold(char))
            if values.listed or (char := next(foreign, None)) is None:
                break
            values = values._replace(refused=values.refused | {char})
        return None

    def _crosses(self, condition: Partition, stored: Partition) -> Verdict:
        """Compares the tenants as the texts that they have in keys, since a tag is one."""

        def as_stored(part: str | Slot, template: Template) -> str | Slot:
            if isinstance(part, str) or part.name != TENANT:
                return part
            form = form_of(part, template)
            refused = [char for char in self.refused if not form.may_hold(char)]
            return Slot(TENANT, _text_type(refused, form.bounds.width, _listed_texts(form)))

        tag = _text_type(self.refused, self.width, self.listed)
        left = [one.map_slots(lambda slot: Slot(TENANT, tag) if slot.name == TENANT else slot) for one in condition]
        right = [one._replace(parts=tuple(as_stored(part, one) for part in one.parts)) for one in stored]
        return crosses_tenants(tuple(left), tuple(right))


def tenant_forms(partitions: Iterable[Partition]) -> list[SlotForm]:
    templates = (template for partition in partitions for template in partition)
    uses = ((slot, template) for template in templates for slot in template.slots if slot.name == TENANT)
    return list(dict.fromkeys(form_of(slot._replace(optional=False), template) for slot, template in uses))


def two_spellings(forms: Sequence[SlotForm]) -> tuple[str, str] | None:
    """Two texts that one tenant has in different keys, so that no one tag serves both."""
    for form in forms[1:]:
        value_type = forms[0].value_type
        for value in value_type.choices or map(value_type.definition.sample, (0, 1)):
            if (texts := (forms[0].render(value), form.render(value)))[0] != texts[1]:
                return texts
    return None


def _listed_texts(form: SlotForm) -> tuple[str, ...]:
    return tuple(sorted({form.render(value) for value in form.value_type.choices or ()}))


def _text_type(refused: Iterable[str], width: int | None, listed: tuple[str, ...] | None) -> ValueType:
    if listed:
        return ValueType("string", enum=listed)
    chars = "".join(map(re.escape, sorted(refused)))
    return ValueType("string", pattern=(f"[^{chars}]" if chars else "(?s).") + (f"{{{width}}}" if width else "+"))
