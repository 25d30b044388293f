"""The keys that a lock holds for an entity, as they stand under the schema's present types."""

from typing import NamedTuple

from singletable.analysis.item_sets import Attributes
from singletable.analysis.membership import attribute_part
from singletable.analysis.serving import stored_form
from singletable.model.layout import Key, KeyPart, Layout, Read
from singletable.model.template import SHARD, Slot


class LockedRead(NamedTuple):
    """`key` is `read.key` under the present types."""

    read: Read
    key: Key


def locked_reads(locked: Layout, attributes_of: dict[str, Attributes]) -> dict[str, dict[str, LockedRead]]:
    """By entity and pattern: the reads whose keys would still be written as they are stored."""
    found: dict[str, dict[str, LockedRead]] = {name: {} for name in attributes_of}
    for name, read in locked.reads.items():
        entity = read.question.entity
        if entity in attributes_of and (key := rebound(read.key, attributes_of[entity], locked.settings.delimiter)):
            found[entity][name] = LockedRead(read, key)
    return found


def rebound(key: Key, attributes: Attributes, delimiter: str) -> Key | None:
    """The key with its slots in these attributes' domains; None if that changes its text or an attribute is gone."""
    if not all(name in attributes for name in (*key.names, *(clause.attribute for clause in key.when))):
        return None
    plain = {attribute.field: attribute for attribute in attributes.values()}

    def rebind(slot: Slot) -> Slot:
        return slot if slot.name == SHARD else slot._replace(domain=attributes[slot.name].domain)

    def rebind_part(part: KeyPart) -> KeyPart:
        if part.field in plain:
            return attribute_part(plain[part.field], delimiter)
        template = part.template.map_slots(rebind)
        natural = part.type == part.template.natural_type
        return KeyPart(part.field, template.natural_type if natural else part.type, template)

    result = key._replace(partition=tuple(map(rebind_part, key.partition)), sort=tuple(map(rebind_part, key.sort)))
    return result if stored_form(result, attributes) == stored_form(key, attributes) else None
