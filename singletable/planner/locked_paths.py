"""Finds the access paths of the lock that the planner may keep."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from singletable.analysis.stored_keys import retyped_key
from singletable.base.grouping import grouped
from singletable.model.access_pattern import AccessPattern
from singletable.model.declaration import Declaration
from singletable.model.layout import AccessPath, Key, Layout
from singletable.planner.key_groups import linked_collections


class LockedPath(NamedTuple):
    """A pattern's access path in the lock. `key` is `access.key` under the present types."""

    access: AccessPath
    key: Key


LockedPaths = Mapping[str, LockedPath]


def locked_paths(locked: Layout | None, declaration: Declaration) -> Mapping[str, LockedPaths]:
    """By entity and pattern: the paths whose keys would still be written as they are stored, and may stay."""
    entities = declaration.entities
    found: dict[str, dict[str, LockedPath]] = {name: {} for name in entities}
    if locked is None:
        return found
    leaving = set(_leavers(locked, declaration))
    for name, access in locked.access_paths.items():
        entity = entities.get(access.pattern.entity)
        if entity is None or (entity.name, access.index) in leaving:
            continue
        if key := retyped_key(access.key, entity.attributes, locked.settings.delimiter):
            found[entity.name][name] = LockedPath(access, key)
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
