"""Finds the keys that exist before any is derived: hand-written, locked, or made of fields that are stored anyway.

The planner never alters a hand-written key; it only finds its fields.
"""

from collections.abc import Mapping

from singletable.analysis.serving import stored_form
from singletable.model.declaration import Declaration
from singletable.model.layout import Key, KeyPart
from singletable.model.question import TABLE, Question, WrittenKey, WrittenPart
from singletable.planner.keyring import CandidateKey, EntityKeys, in_field
from singletable.planner.locked_keys import LockedReads
from singletable.planner.refusals import Refusal
from singletable.planner.sites import UNPLACED, Indexes, PlannedIndex


def existing_keys(
    declaration: Declaration, indexes: Indexes, locked: Mapping[str, LockedReads]
) -> tuple[dict[str, EntityKeys], Indexes]:
    """Each entity's keys, and `indexes` with those that hand-written keys and pins call for."""
    settings = declaration.settings
    entities = {name: EntityKeys(entity, settings, indexes.table) for name, entity in declaration.entities.items()}
    indexes = indexes.with_types_of(keys.table.key for keys in entities.values())
    for name, keys in entities.items():
        indexes = _add_written_keys(keys, indexes, locked[name])
    for pin in (question.index for keys in entities.values() for question in keys.entity.questions):
        if pin and not indexes.named(pin):
            indexes = indexes.with_index(indexes.new_gsi(pin, has_sort=True))
    for name, keys in entities.items():
        _add_incidental_keys(keys, indexes)
        for before in locked[name].values():
            index = indexes.named(before.read.index)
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


def _add_written_keys(keys: EntityKeys, indexes: Indexes, locked: LockedReads) -> Indexes:
    written = [(question, question.key) for question in keys.entity.questions if question.key]
    # Pinned keys come first, so that others can share them; a part that is left out may be another key's.
    written.sort(key=lambda pair: (pair[0].index is None, not (pair[1].partition and pair[1].sort)))
    for question, templates in written:
        if question.index == TABLE:
            keys.assign(question, keys.table)
            continue
        index = _index_of(question, templates, keys, indexes, locked)
        partition = _parts(templates.partition, (index or UNPLACED).partition, keys if index else None)
        sort = _parts(templates.sort, (index or UNPLACED).sort, keys if index else None)
        key = Key(partition, sort, question.when, opaque=templates.opaque, blank=templates.blank)
        if index:
            indexes = indexes.with_index(index).with_types_of([key] if partition else [])
        if not partition:
            keys.refusals.append(_no_partition(question, index))
        elif same := _same_key(question, key, index, keys):
            keys.assign(question, same)
        else:
            before = None if index else _locked_index(question, key, keys, indexes, locked)
            keys.assign(question, keys.add(before.in_own_fields(key) if before else key, index, locked=before))
    return indexes


def _index_of(
    question: Question, key: WrittenKey, keys: EntityKeys, indexes: Indexes, locked: LockedReads
) -> PlannedIndex | None:
    """The index, perhaps a new one, that the key's pin or its field names decide."""
    partition, sort = (part.field if part else None for part in (key.partition, key.sort))
    if pin := question.index:
        return indexes.named(pin) or indexes.new_gsi(pin, partition, sort, has_sort=bool(key.sort))
    if not partition and not sort:
        return None

    def has_those_fields(index: PlannedIndex) -> bool:
        if key.sort and len(index.sort) != 1:
            return False
        if index.sort and not key.sort and not all(keys.stored_fields().part(field) for field in index.sort):
            return False
        if not (partition and sort) and (other := keys.on(index)) and other.questions[0].key != key:
            return False
        return partition in (None, *index.partition[:1]) and sort in (None, *index.sort[:1])

    before = locked[question.name].read.index if question.name in locked else None
    found = min(filter(has_those_fields, indexes), key=lambda index: index.name != before, default=None)
    return found or (indexes.new_gsi(None, partition, sort, has_sort=bool(key.sort)) if key.partition else None)


def _parts(part: WrittenPart | None, fields: tuple[str, ...], keys: EntityKeys | None) -> tuple[KeyPart, ...]:
    if part:
        return in_field(part, fields[0] if fields else UNPLACED.sort[0])
    stored = [keys.stored_fields().part(field) for field in fields] if keys else []
    return tuple(part for part in stored if part) if all(stored) else ()


def _same_key(question: Question, key: Key, index: PlannedIndex | None, keys: EntityKeys) -> CandidateKey | None:
    if question.dedicated and not index:
        return None
    for other in keys.secondary:
        fits_there = (other.index is index and other.key.fields == key.fields) if index else not other.dedicated
        if fits_there and stored_form(other.key, keys.attributes) == stored_form(key, keys.attributes):
            return other
    return None


def _locked_index(
    question: Question, key: Key, keys: EntityKeys, indexes: Indexes, locked: LockedReads
) -> PlannedIndex | None:
    """Where the lock has this key: for the pattern itself if it can, else for one that is gone, else for any."""
    present = {other.name for other in keys.entity.questions}
    for name in sorted(locked, key=lambda name: (name != question.name, name in present)):
        index, old = indexes.named(locked[name].read.index), locked[name].key
        is_free = index and not keys.on(index) and index.fields == old.fields
        if is_free and stored_form(old, keys.attributes) == stored_form(key, keys.attributes):
            return index
    return None


def _no_partition(question: Question, index: PlannedIndex | None) -> Refusal:
    cause = f"{question.entity} does not write {index.name}'s partition field" if index else "names no index"
    remedy = "give the key a partition, or pin the pattern to an index whose partition field the entity writes already"
    return Refusal(question, f"{question.name} cannot be queried: its key has no partition, and {cause}", remedy)
