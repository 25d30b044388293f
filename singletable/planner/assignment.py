"""Gives every pattern a key: one that exists where it serves, else a derived one."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from singletable.model.access_pattern import AccessPattern
from singletable.model.declaration import Declaration
from singletable.model.layout import KeyPart, Layout
from singletable.planner.chains import KeyConstraints
from singletable.planner.collections import CollectionPlanner
from singletable.planner.derive import derive_keys
from singletable.planner.entity_keys import CandidateKey, EntityKeys, Refusal
from singletable.planner.existing_keys import existing_keys
from singletable.planner.indexes import Indexes, PlannedIndex
from singletable.planner.key_groups import PlannedKey, linked_collections
from singletable.planner.locked_paths import locked_paths
from singletable.planner.reuse import KeyFinder
from singletable.planner.templates import TemplateBuilder


class AssignedKeys(NamedTuple):
    """The table keys and the secondary keys that patterns read, with the patterns that could be given none."""

    indexes: Indexes
    table_keys: tuple[PlannedKey, ...]
    secondary_keys: tuple[PlannedKey, ...]
    refusals: tuple[Refusal, ...]


def assign_keys(
    declaration: Declaration, indexes: Indexes, locked: Layout | None, rederive: Collection[str]
) -> AssignedKeys:
    before = locked_paths(locked, declaration)
    entities, indexes = existing_keys(declaration, indexes, before)
    finder = KeyFinder(entities, before, declaration.settings)
    taken = [candidate.key for keys in entities.values() for candidate in keys.secondary]
    taken += [key for entity in locked.entities.values() for key in entity.keys] if locked else []
    templates = TemplateBuilder(declaration.settings, entities, taken)

    collections = CollectionPlanner(entities, indexes, finder, templates)
    members: dict[str, KeyConstraints] = {}
    for linked in linked_collections(declaration.patterns):
        members |= collections.plan(linked)
    derived: list[CandidateKey] = []
    for name, keys in entities.items():
        _prefer_table_key(keys, finder)
        unserved = _reuse_keys(keys, finder, indexes, members, with_locked_keys=name not in rederive)
        derived += derive_keys(keys, unserved, templates)

    def planned(position: int, one: CandidateKey) -> PlannedKey:
        table_key = entities[one.entity.name].table.key
        return PlannedKey(position, one.entity, table_key, one.key, one.index, one.locked_index, tuple(one.patterns))

    in_use = [candidate for keys in entities.values() for candidate in keys.secondary if candidate.patterns]
    return AssignedKeys(
        indexes.with_types_of(candidate.key for candidate in derived if candidate.index),
        tuple(planned(0, keys.table) for keys in entities.values()),
        tuple(planned(position, candidate) for position, candidate in enumerate(in_use, 1)),
        tuple(refusal for keys in entities.values() for refusal in keys.refusals),
    )


def _prefer_table_key(keys: EntityKeys, finder: KeyFinder) -> None:
    for candidate in filter(keys.only_repeats_table_key, keys.secondary):
        for pattern in [pattern for pattern in candidate.patterns if not pattern.collections]:
            if finder.locked_key(pattern) is keys.table or finder.serves(keys.table, pattern):
                keys.assign(pattern, keys.table)


def _reuse_keys(
    keys: EntityKeys,
    finder: KeyFinder,
    indexes: Indexes,
    members: Mapping[str, KeyConstraints],
    *,
    with_locked_keys: bool,
) -> dict[AccessPattern, KeyConstraints | None]:
    """Returns the patterns that no key serves, with what a collection or a pin has decided of each one's new key."""
    pins: dict[PlannedIndex, KeyConstraints] = {}
    unserved: dict[AccessPattern, KeyConstraints | None] = {}
    # Pins go first, and `dedicated` last, so that those who share a locked key keep it.
    for pattern in sorted(keys.entity.patterns, key=lambda q: (q.index is None, q.dedicated)):
        member = members.get(pattern.name)
        if pattern.key or pattern.name in keys.assigned or (pattern.collections and not member):
            continue
        index = member.index if member else indexes.named(pattern.index)
        if not member and not index and (found := finder.best(pattern, with_locked_keys=with_locked_keys)):
            keys.assign(pattern, found)
        elif not index:
            unserved[pattern] = member
        elif not member and (found := _pinned_key(keys, pattern, index)):
            found.index = index
            keys.assign(pattern, found)
        elif lacking := ", ".join(_unwritable_fields(keys, index, indexes)):
            entity = pattern.entity
            message = f"{pattern.name} would find nothing: no {entity} is in {index.name}, since none has {lacking}"
            remedy = f"give {entity} attributes stored as {lacking}, or remove the pin"
            keys.refusals.append(Refusal(pattern, message, remedy))
        else:
            constraints = _with_stored_parts(member or KeyConstraints(index), index, keys)
            unserved[pattern] = constraints if member else pins.setdefault(index, constraints)
    return unserved


def _pinned_key(keys: EntityKeys, pattern: AccessPattern, index: PlannedIndex) -> CandidateKey | None:
    """The entity's key on the index, served or not: the rules say what it lacks. A locked one may be replaced."""
    found = keys.on(index)
    if found and not found.index and not found.patterns and not keys.suits(found.key, pattern):
        return None
    return found


def _unwritable_fields(keys: EntityKeys, index: PlannedIndex, indexes: Indexes) -> list[str]:
    """The index's fields that the entity lacks and that no template may fill, since they hold plain attributes."""
    stored = keys.stored_fields()
    multi_attribute = len(index.partition) > 1 or len(index.sort) > 1
    return [f for f in index.fields if not stored.part(f) and (multi_attribute or f in indexes.attribute_types)]


def _with_stored_parts(given: KeyConstraints, index: PlannedIndex, keys: EntityKeys) -> KeyConstraints:
    """Adds those parts of the index's key that the entity writes already."""
    stored, own = keys.stored_fields(), keys.on(index)

    def written(fields: tuple[str, ...]) -> tuple[KeyPart, ...]:
        lasting = (field for field in fields if not own or stored.outlives_keys(field))
        return tuple(part for part in map(stored.part, lasting) if part)

    partition, sort = written(index.partition), written(index.sort)
    return replace(given, partition=partition or given.partition, sort=sort if sort or not index.sort else given.sort)
