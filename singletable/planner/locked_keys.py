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
from singletable.planner.families import families


class LockedRead(NamedTuple):
    """`key` is `read.key` under the present types."""

    read: Read
    key: Key


def locked_reads(locked: Layout, declaration: Declaration) -> dict[str, dict[str, LockedRead]]:
    """By entity and pattern: the reads whose keys would still be written as they are stored, and may stay."""
    entities = declaration.entities
    found: dict[str, dict[str, LockedRead]] = {name: {} for name in entities}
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
    collected = families(question for question in declaration.questions if question.collections)
    family_of = {member.name: family[0].name for family in collected for member in family}
    for family in families(read.question for read in locked.reads.values() if read.question.collections):
        index = locked.reads[family[0].name].index
        pieces = _pieces(family, declaration, family_of)
        still_collected = any(piece in family_of for piece in pieces)
        if index and pieces and (still_collected or declaration.settings.isolation == "partition"):
            del pieces[max(pieces, key=lambda piece: (piece in family_of, len(pieces[piece])))]
            yield from ((entity, index) for entities in pieces.values() for entity in entities)


def _pieces(family: Sequence[Question], declaration: Declaration, family_of: Mapping[str, str]) -> dict[str, list[str]]:
    """A locked family's entities, by the family that each is in now. One that is in none goes by its own name."""
    patterns = {member.name for member in family}
    collections = {name for member in family for name in member.collections}
    pieces: dict[str, list[str]] = {}
    for entity in dict.fromkeys(member.entity for member in family if member.entity in declaration.entities):
        heirs = (
            question
            for question in declaration.entities[entity].questions
            if question.collections and (question.name in patterns or collections.intersection(question.collections))
        )
        pieces.setdefault(next((family_of[heir.name] for heir in heirs), entity), []).append(entity)
    return pieces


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
