"""Finds the keys that exist before any is derived: hand-written, locked, or made of fields that are stored anyway.

The planner never alters a hand-written key; it only finds its fields.
"""

from collections.abc import Mapping

from singletable.analysis.serving import stored_form
from singletable.analysis.stored_keys import key_parts
from singletable.model.access_pattern import TABLE, AccessPattern, WrittenKey, WrittenPart
from singletable.model.declaration import Declaration
from singletable.model.layout import Key, KeyPart
from singletable.planner.entity_keys import CandidateKey, EntityKeys, Refusal
from singletable.planner.indexes import UNPLACED, Indexes, PlannedIndex
from singletable.planner.locked_paths import LockedPaths


def existing_keys(
    declaration: Declaration, indexes: Indexes, locked: Mapping[str, LockedPaths]
) -> tuple[dict[str, EntityKeys], Indexes]:
    """Each entity's keys, and `indexes` with those that hand-written keys and pins call for."""
    settings = declaration.settings
    entities = {name: EntityKeys(entity, settings, indexes.table) for name, entity in declaration.entities.items()}
    indexes = indexes.with_types_of(keys.table.key for keys in entities.values())
    for name, keys in entities.items():
        indexes = _add_written_keys(keys, indexes, locked[name])
    for pin in (pattern.index for keys in entities.values() for pattern in keys.entity.patterns):
        if pin and not indexes.named(pin):
            indexes = indexes.with_index(indexes.new_gsi(pin, has_sort=True))
    for name, keys in entities.items():
        _add_incidental_keys(keys, indexes)
        for before in locked[name].values():
            index = indexes.named(before.access.index)
            if index and not keys.on(index) and index.fields == before.key.fields:
                keys.add(before.key, locked=index)
        if locked[name]:
            _add_incidental_keys(keys, indexes)
    return entities, indexes


def _add_incidental_keys(keys: EntityKeys, indexes: Indexes) -> None:
    """The indexes that the entity is in because it carries their fields."""
    fields = keys.stored_fields()
    for index in indexes:
        if not keys.on(index) and (key := fields.key_on(index.partition, index.sort)):
            keys.add(key, index)


def _add_written_keys(keys: EntityKeys, indexes: Indexes, locked: LockedPaths) -> Indexes:
    written = [(pattern, pattern.key) for pattern in keys.entity.patterns if pattern.key]
    # Pinned keys come first, so that others can share them; a part that is left out may be another key's.
    written.sort(key=lambda pair: (pair[0].index is None, not (pair[1].partition and pair[1].sort)))
    for pattern, templates in written:
        if pattern.index == TABLE:
            keys.assign(pattern, keys.table)
            continue
        index = _index_of(pattern, templates, keys, indexes, locked)
        partition = _parts(templates.partition, (index or UNPLACED).partition, keys if index else None)
        sort = _parts(templates.sort, (index or UNPLACED).sort, keys if index else None)
        key = Key(partition, sort, pattern.when, opaque=templates.opaque, blank=templates.blank)
        if index:
            indexes = indexes.with_index(index).with_types_of([key] if partition else [])
        if not partition:
            keys.refusals.append(_no_partition(pattern, index))
        elif same := _same_key(pattern, key, index, keys):
            keys.assign(pattern, same)
        else:
            before = None if index else _locked_index(pattern, key, keys, indexes, locked)
            keys.assign(pattern, keys.add(before.in_own_fields(key) if before else key, index, locked=before))
    return indexes


def _index_of(
    pattern: AccessPattern, key: WrittenKey, keys: EntityKeys, indexes: Indexes, locked: LockedPaths
) -> PlannedIndex | None:
    """The index, perhaps a new one, that the key's pin or its field names decide."""
    partition, sort = (part.field if part else None for part in (key.partition, key.sort))
    if pin := pattern.index:
        return indexes.named(pin) or indexes.new_gsi(pin, partition, sort, has_sort=bool(key.sort))
    if not partition and not sort:
        return None

    def has_those_fields(index: PlannedIndex) -> bool:
        if key.sort and len(index.sort) != 1:
            return False
        if index.sort and not key.sort and not all(keys.stored_fields().part(field) for field in index.sort):
            return False
        if not (partition and sort) and (other := keys.on(index)) and other.patterns[0].key != key:
            return False
        return partition in (None, *index.partition[:1]) and sort in (None, *index.sort[:1])

    before = locked[pattern.name].access.index if pattern.name in locked else None
    found = min(filter(has_those_fields, indexes), key=lambda index: index.name != before, default=None)
    return found or (indexes.new_gsi(None, partition, sort, has_sort=bool(key.sort)) if key.partition else None)


def _parts(part: WrittenPart | None, fields: tuple[str, ...], keys: EntityKeys | None) -> tuple[KeyPart, ...]:
    if part:
        return key_parts(part, fields[0] if fields else UNPLACED.sort[0])
    stored = [keys.stored_fields().part(field) for field in fields] if keys else []
    return tuple(part for part in stored if part) if all(stored) else ()


def _same_key(pattern: AccessPattern, key: Key, index: PlannedIndex | None, keys: EntityKeys) -> CandidateKey | None:
    if pattern.dedicated and not index:
        return None
    for other in keys.secondary:
        fits_there = (other.index is index and other.key.fields == key.fields) if index else not other.dedicated
        if fits_there and stored_form(other.key, keys.attributes) == stored_form(key, keys.attributes):
            return other
    return None


def _locked_index(
    pattern: AccessPattern, key: Key, keys: EntityKeys, indexes: Indexes, locked: LockedPaths
) -> PlannedIndex | None:
    """Where the lock has this key: for the pattern itself if it can, else for one that is gone, else for any."""
    present = {other.name for other in keys.entity.patterns}
    for name in sorted(locked, key=lambda name: (name != pattern.name, name in present)):
        index, old = indexes.named(locked[name].access.index), locked[name].key
        is_free = index and not keys.on(index) and index.fields == old.fields
        if is_free and stored_form(old, keys.attributes) == stored_form(key, keys.attributes):
            return index
    return None


def _no_partition(pattern: AccessPattern, index: PlannedIndex | None) -> Refusal:
    cause = f"{pattern.entity} does not write {index.name}'s partition field" if index else "names no index"
    remedy = "give the key a partition, or pin the pattern to an index whose partition field the entity writes already"
    return Refusal(pattern, f"{pattern.name} cannot be queried: its key has no partition, and {cause}", remedy)
