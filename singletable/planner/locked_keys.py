"""The keys that a lock holds for an entity, as they stand under the schema's present types."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from singletable.model.access_pattern import AccessPattern
from singletable.model.declaration import Declaration
from singletable.model.layout import AccessPath, Key, Layout
from singletable.planner.grouping import grouped, linked_collections
from singletable.planner.stored_keys import retyped_key


class LockedRead(NamedTuple):
    """A pattern's read in the lock. `key` is `read.key` under the present types."""

    read: AccessPath
    key: Key


LockedReads = Mapping[str, LockedRead]


def locked_reads(locked: Layout | None, declaration: Declaration) -> Mapping[str, LockedReads]:
    """By entity and pattern: the reads whose keys would still be written as they are stored, and may stay."""
    entities = declaration.entities
    found: dict[str, dict[str, LockedRead]] = {name: {} for name in entities}
    if locked is None:
        return found
    leaving = set(_leavers(locked, declaration))
    for name, access in locked.access_paths.items():
        entity = entities.get(access.pattern.entity)
        if entity is None or (entity.name, access.index) in leaving:
            continue
        if key := retyped_key(access.key, entity.attributes, locked.settings.delimiter):
            found[entity.name][name] = LockedRead(access, key)
    return found


def _leavers(locked: Layout, declaration: Declaration) -> Iterator[tuple[str, str | None]]:
    """Where a collection on a GSI falls apart, its largest piece keeps the partition, and the other entities leave."""
    collected = linked_collections(declaration.patterns)
    first_member = {one.name: members[0].name for members in collected for one in members}
    for members in linked_collections(access.pattern for access in locked.access_paths.values()):
        index = locked.access_paths[members[0].name].index
        pieces = _pieces(members, declaration, first_member)
        still_collected = any(piece in first_member for piece in pieces)
        if index and pieces and (still_collected or declaration.settings.isolation == "partition"):
            del pieces[max(pieces, key=lambda piece: (piece in first_member, len(pieces[piece])))]
            yield from ((entity, index) for entities in pieces.values() for entity in entities)


def _pieces(
    members: Sequence[AccessPattern], declaration: Declaration, first_member: Mapping[str, str]
) -> dict[str, list[str]]:
    """A locked collection's entities, by the first member of the one that each is in now, or else by its own name."""
    names = {member.name for member in members}
    collections = {name for member in members for name in member.collections}

    def piece_of(entity: str) -> str:
        for pattern in declaration.entities[entity].patterns:
            if pattern.collections and (pattern.name in names or collections.intersection(pattern.collections)):
                return first_member[pattern.name]
        return entity

    return grouped(dict.fromkeys(one.entity for one in members if one.entity in declaration.entities), piece_of)
