"""What `migrate run` has to do on a table, and what it may then record. Nothing here touches a table."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from singletable.guard.record import NO_RECORD, Departed, Record
from singletable.live.scope import next_drop
from singletable.model.fingerprints import key_fingerprint
from singletable.model.lock import Lock
from singletable.model.revision import fingerprint_of


class Work(NamedTuple):
    """The work that brings a table's record up to a lock, by entity.

    `incomplete_keys` has the fingerprints of the written keys that are not complete. `backfill_tasks` has a task id for
    each entity whose defaults and types the step is about, and `cleans` for each whose retired keys or items are to go.
    `idle` is the GSI that has yet to pass the idle gate. With `awaits_writers`, older code may still write wrong items.
    """

    incomplete_keys: Mapping[str, tuple[str, ...]]
    backfill_tasks: Mapping[str, str]
    cleans: Mapping[str, str]
    idle: str | None
    awaits_writers: bool

    @property
    def backfills(self) -> set[str]:
        return {*self.incomplete_keys, *self.backfill_tasks}

    @property
    def entities(self) -> set[str]:
        """Those whose items have to be read."""
        return self.backfills.union(self.cleans)


def work_for(lock: Lock, record: Record | None) -> Work:
    record, revision, migration = _moved_to_lock(lock, record), lock.revision, lock.migration
    step = migration and migration.current
    # A migration from format 1 keeps its own steps. Any other writes all of its new keys from the first.
    later = migration.steps[migration.position :] if migration and not migration.origin else ()
    waiting = {name for one in later for name in one.backfills}
    waiting.difference_update(step.backfills if step else ())
    incomplete, is_unread = {}, False
    for name, entity in revision.entities.items():
        missing = set(entity.written).difference(record.complete.get(name, ()))
        if name in waiting:
            missing &= entity.read_keys
        if missing:
            incomplete[name] = tuple(sorted(missing))
            # Code reads a key only a step after it began to write it, so no writer can be that far behind.
            is_unread |= not missing <= entity.read_keys
    backfills, cleans = (
        {name: task for name, task in tasks.items() if task not in record.finished} for tasks in _step_tasks(lock)
    )
    index = migration and next_drop(migration)
    idle = None if not index or record.idle.get(index) else index
    return Work(incomplete, backfills, cleans, idle, is_unread or bool(backfills or cleans))


def _step_tasks(lock: Lock) -> tuple[dict[str, str], dict[str, str]]:
    """The ids of the step's backfill and of its clean-up, by entity. An edit that asks more changes one."""
    if lock.migration is None:
        return {}, {}

    def task(kind: str, name: str) -> str:
        entity = lock.layout.entities[name]
        in_keys = set().union(*(key.depends_on for key in entity.keys))
        asked = [one for one in entity.attributes.values() if one.name in in_keys or not one.optional]
        return fingerprint_of([kind, lock.step, name, repr(asked), [key.fields for key in entity.retired]])

    step, known = lock.migration.current, lock.layout.entities
    return (
        {name: task("backfill", name) for name in step.backfills if name in known},
        {name: task("clean", name) for name in step.cleans if name in known},
    )


def _former_entities(lock: Lock) -> dict[str, Departed]:
    """By table key, those that only earlier revisions have, with the keys that were complete under all of them."""
    former: dict[str, Departed] = {}
    present = lock.revision.table_keys
    for revision in lock.earlier:
        for name, entity in revision.entities.items():
            if entity.table_key not in present:
                before = former.get(entity.table_key)
                keys = entity.trusted_keys.intersection(before.complete) if before else entity.trusted_keys
                former[entity.table_key] = Departed(name, tuple(sorted(keys)))
    return former


def needs_scan_for_others(lock: Lock, record: Record | None) -> bool:
    """Whether to look for the items of entities that the lock lacks.

    A backup from before the first record can hold those of one that has left since, and a lock that was planned afresh
    does not remember it. A lock that was adopted or came from format 1 is trusted to know its table.
    """
    if record is None:
        return lock.untagged_step is None or bool(_former_entities(lock))
    return record.has_unknown_items and record.complete_keys(lock.revision).keys() != lock.revision.entities.keys()


def starting_record(lock: Lock, record: Record | None, untagged: str | None, has_other_items: bool | None) -> Record:
    """The record that a run starts from.

    `untagged` is the table's identity, if it has no revision tag. `has_other_items` is None if nobody looked.
    """
    departed = _former_entities(lock) if has_other_items else {}
    stored = record.confirmed(lock.revision) if record else NO_RECORD._replace(departed=departed)
    started = _moved_to_lock(lock, stored)._replace(untagged=untagged)
    if has_other_items is not None:
        started = started._replace(has_unknown_items=has_other_items and lock.untagged_step is None)
    if record is None and untagged and lock.untagged_step is None:
        # It may be a backup from before any of these keys, and a lock that was planned afresh lists none as added.
        return started._replace(complete=dict.fromkeys(started.complete, ()))
    return started


def _moved_to_lock(lock: Lock, record: Record | None) -> Record:
    """The record under the lock's revision and names, without what the lock does not write."""
    moved = (record or NO_RECORD).moved_to(lock.revision)
    leaving = {index.name for index in lock.layout.table.indexes if not lock.target.table.index_named(index.name)}
    idle = {index: passed for index, passed in moved.idle.items() if index in leaving}
    return moved._replace(idle=idle, begun=moved.begun or moved.serial + 1)


def removed_table_keys(lock: Lock, work: Work) -> list[str]:
    """The fingerprints of the entities whose items the work is to see gone."""
    removed = [entity for name in work.cleans if (entity := lock.layout.entities[name]).removed]
    return [key_fingerprint(entity, entity.key) for entity in removed]


def record_after_pass(
    lock: Lock, record: Record, work: Work, drained: Mapping[str, int], emptied: Collection[str]
) -> Record:
    """After a clean pass. `drained` has the seconds that each entity's writers were given, or -1 if it was assumed.

    `emptied` are the table keys that no item has any more.
    """
    complete = dict(record.complete)
    for name, keys in work.incomplete_keys.items():
        complete[name] = tuple(sorted({*complete.get(name, ()), *keys}))
    tasks = {task: drained[name] for name, task in (*work.backfill_tasks.items(), *work.cleans.items())}
    if record.untagged and lock.migration:
        entities = lock.revision.entities
        unread = {
            key for name, keys in work.incomplete_keys.items() for key in keys if key not in entities[name].read_keys
        }
        record = record._replace(provisional=tuple(sorted(unread)))
    return record._replace(complete=complete, finished={**record.finished, **tasks}).moved_to(record.revision, emptied)


def proven_entities(lock: Lock, record: Record | None, drain: int) -> set[str]:
    """Those whose part of the step ended with a clean pass at this revision, after a drain of at least that length."""
    if record is None or record.untagged or record.revision.id != lock.revision.id:
        return set()
    tasks = [pair for one in _step_tasks(lock) for pair in one.items()]
    doubted = {name for name, task in tasks if record.finished.get(task, -1) < drain}
    return {name for name, _ in tasks} - doubted - work_for(lock, record).entities
