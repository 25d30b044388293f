"""Partitions as IAM sees them: literals and the tenant, with a wildcard for every other value."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from singletable.analysis.membership import index_members
from singletable.analysis.overlaps import forms
from singletable.model.access_pattern import TABLE
from singletable.model.attribute import ValueType
from singletable.model.layout import Key, KeyPart, Layout
from singletable.model.template import Slot, Template, fold
from singletable.proof import KeyTrie, Verdict, overlap
from singletable.proof.verdict import SAFE

TENANT = "$tenant"
"""The tenant's slot, whatever a layout calls the attribute."""
ANYTHING = Slot("*", ValueType("string"), optional=True)
RECORD = "the table's record"

Partition = tuple[Template, ...]
"""A template for each field of a partition key."""


class PartitionOwner(NamedTuple):
    """Items that lie in an index: those of `entity`, or else claims or the record. `tenant` is as in the partition."""

    label: str
    entity: str | None
    partition: Partition

    @property
    def tenant(self) -> Slot | None:
        return tenant_slot(self.partition)


def tenant_slot(partition: Partition) -> Slot | None:
    return next((slot for template in partition for slot in template.slots if slot.name == TENANT), None)


def partition_of(key: Key, tenant: str | None) -> Partition:
    """With the tenant under one name, and each template's case moved into its literals and slots."""

    def spelled(part: str | Slot, template: Template) -> str | Slot:
        if isinstance(part, str):
            return fold(part, template.case)
        is_tenant = part.name == tenant and not part.is_partial
        slot = part._replace(name=TENANT) if is_tenant else part
        return slot._replace(value_type=slot.value_type._replace(case=template.case)) if template.case else slot

    def template(part: KeyPart) -> Template:
        own = part.template
        if part.type == "B":
            return Template((ANYTHING._replace(name=part.field),), None, own.delimiter)
        return Template(tuple(spelled(one, own) for one in own.parts), own.case, own.delimiter)

    return tuple(map(template, key.partition))


def with_wildcards(partition: Partition, *, keep_tenant: bool) -> Partition:
    """Each run of other slots becomes one wildcard, which may be empty and spans the delimiter."""

    def parts(position: int, template: Template) -> Iterator[str | Slot]:
        is_open = False
        for number, part in enumerate(template.parts):
            is_kept = isinstance(part, str) or (keep_tenant and part.name == TENANT)
            if is_kept or not is_open:
                yield part if is_kept else ANYTHING._replace(name=f"*{position}.{number}")
            is_open = not is_kept

    return tuple(Template(tuple(parts(at, one)), None, one.delimiter) for at, one in enumerate(partition))


def crosses_tenants(condition: Partition, stored: Partition) -> Verdict:
    """Can a condition for one tenant match a partition of another, or of none?"""
    both = tenant_slot(condition) and tenant_slot(stored)
    if both and _starts_apart(tuple(map(_start, condition)), tuple(map(_start, stored))):
        return SAFE
    return overlap(condition, stored, differ=[TENANT] if both else [])


def parts_tenants(partition: Partition) -> bool:
    """Whether it is proved that one tenant's condition matches no other tenant's partition of the same key."""
    condition = with_wildcards(partition, keep_tenant=True)
    conditions = {condition, tuple(map(_with_any_tag, condition))}
    return tenant_slot(partition) is not None and all(crosses_tenants(one, partition).safe for one in conditions)


def _with_any_tag(condition: Template) -> Template:
    """IAM cannot hold a tag to a text's format, so behind a wildcard any word could pass for the tenant."""

    def loosened(slot: Slot) -> Slot:
        is_text = slot.value_type.definition.may_hold_delimiter and not slot.value_type.choices
        is_behind = slot.name == TENANT and condition.slots[0].name != TENANT
        return slot._replace(value_type=ValueType("id", case=slot.value_type.case)) if is_text and is_behind else slot

    return condition.map_slots(loosened)


def _start(template: Template) -> Template:
    """Up to the character after the tenant, and then anything. Most of a schema's partitions have the same start."""
    for position, (part, following) in enumerate(pairwise(template.parts)):
        if isinstance(part, Slot) and part.name == TENANT and isinstance(following, str):
            return template._replace(parts=(*template.parts[: position + 1], following[0], ANYTHING))
    return template


@lru_cache(maxsize=4096)
def _starts_apart(condition: Partition, stored: Partition) -> bool:
    return overlap(condition, stored, differ=[TENANT]).safe


def partition_owners(layout: Layout, *, retired: bool = True) -> dict[str, KeyTrie[PartitionOwner]]:
    """What lies in each index, with the table itself under TABLE. `retired` includes keys that are on their way out."""
    tenant, reserved = layout.settings.tenant, list(_reserved(layout))
    found = {}
    for name, members in index_members(layout).items():
        owners = [
            PartitionOwner(member.entity, member.entity, partition_of(form, tenant))
            for member in members
            if retired or not member.retired
            for form in forms(member.key, layout.entities[member.entity].attributes)
        ]
        index = layout.table.index_named(name) if name != TABLE else None
        if index is None or set(index.field_names) <= set(layout.table.field_names):
            fields = [field.name for field in (index.partition if index else [layout.table.partition])]
            for label, parts in reserved:
                key = Key(tuple(part for field in fields for part in parts if part.field == field))
                # A claim is on its entity's key fields. Where those are not the table's, index-conflict says so.
                if len(key.partition) >= len(fields):
                    owners.append(PartitionOwner(label, None, partition_of(key, tenant)))
        found[name] = KeyTrie((owner.partition, owner) for owner in dict.fromkeys(owners))
    return found


def claims_label(name: str) -> str:
    return f"the claims on {name}"


def _reserved(layout: Layout) -> Iterator[tuple[str, Sequence[KeyPart]]]:
    for entity in layout.entities.values():
        yield from ((claims_label(claim.name), claim.key.parts) for claim in entity.claims)
    texts = zip(layout.table.key_fields, layout.record_texts, strict=False)
    yield RECORD, [KeyPart(*field, Template((text,), None, layout.settings.delimiter)) for field, text in texts]
