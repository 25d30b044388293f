"""The keys that a lock holds for an entity, as they stand under the schema's present types."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from singletable.analysis.item_sets import Attributes
from singletable.analysis.membership import attribute_part
from singletable.analysis.serving import stored_form
from singletable.model.declaration import Declaration
from singletable.model.layout import Key, KeyPart, Layout, Read
from singletable.model.question import Question
from singletable.model.template import SHARD, Slot
from singletable.planner.grouping import grouped, linked_collections


class LockedRead(NamedTuple):
    """A pattern's read in the lock. `key` is `read.key` under the present types."""

    read: Read
    key: Key


LockedReads = Mapping[str, LockedRead]


def locked_reads(locked: Layout | None, declaration: Declaration) -> Mapping[str, LockedReads]:
    """By entity and pattern: the reads whose keys would still be written as they are stored, and may stay."""
    entities = declaration.entities
    found: dict[str, dict[str, LockedRead]] = {name: {} for name in entities}
    if locked is None:
        return found
    leaving = set(_leavers(locked, declaration))
    for name, read in locked.reads.items():
        entity = entities.get(read.question.entity)
        if entity is None or (entity.name, read.index) in leaving:
            continue
        if key := rebound(read.key, entity.attributes, locked.settings.delimiter):
            found[entity.name][name] = LockedRead(read, key)
    return found


def _leavers(locked: Layout, declaration: Declaration) -> Iterator[tuple[str, str | None]]:
    """Where a collection on a GSI falls apart, its largest piece keeps the partition, and the other entities leave."""
    collected = linked_collections(declaration.questions)
    first_member = {one.name: members[0].name for members in collected for one in members}
    for members in linked_collections(read.question for read in locked.reads.values()):
        index = locked.reads[members[0].name].index
        pieces = _pieces(members, declaration, first_member)
        still_collected = any(piece in first_member for piece in pieces)
        if index and pieces and (still_collected or declaration.settings.isolation == "partition"):
            del pieces[max(pieces, key=lambda piece: (piece in first_member, len(pieces[piece])))]
            yield from ((entity, index) for entities in pieces.values() for entity in entities)


def _pieces(
    members: Sequence[Question], declaration: Declaration, first_member: Mapping[str, str]
) -> dict[str, list[str]]:
    """A locked collection's entities, by the first member of the one that each is in now, or else by its own name."""
    names = {member.name for member in members}
    collections = {name for member in members for name in member.collections}

    def piece_of(entity: str) -> str:
        for question in declaration.entities[entity].questions:
            if question.collections and (question.name in names or collections.intersection(question.collections)):
                return first_member[question.name]
        return entity

    return grouped(dict.fromkeys(one.entity for one in members if one.entity in declaration.entities), piece_of)


def rebound(key: Key, attributes: Attributes, delimiter: str) -> Key | None:
    """The key with its slots in these attributes' domains; None if that changes its text or an attribute is gone."""
    if not key.depends_on <= attributes.keys():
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

    result = key.map_parts(rebind_part)
    return result if stored_form(result, attributes) == stored_form(key, attributes) else None
