"""May this lock be deployed over that table? Keys decide, in either direction, and not step numbers."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from singletable.guard.placing import place, unplaced
from singletable.guard.record import Record
from singletable.guard.verdict import RUN, Refusal, Verdict
from singletable.model.revision import REVISION_TAG, STEP_TAG, VALUE_PREFIX, EntityRevision, LockSummary, Revision

_BRING_BACK = "bring {} back as it was, and change it from there; or delete those items, and force this revision"
_RESTORED = Refusal(
    "wrong-lock",
    f"the table has no `{REVISION_TAG}` tag and was restored or has lost it, so the code that runs on it is not known",
    RUN,
)
_READABLE = ("ACTIVE", "UPDATING")  # An index that is UPDATING changes its capacity, and answers queries.


class TableState(NamedTuple):
    """What is known of a table.

    `indexes` has each index's fingerprint, and `index_states` its IndexStatus, or BACKFILLING. `deployed` is given by
    a caller that knows it better than the tags do. `identity` tells the table from a restored copy of it.
    """

    tags: Mapping[str, str]
    record: Record | None
    indexes: Mapping[str, str]
    index_states: Mapping[str, str]
    deployed: Revision | None = None
    identity: str = ""


def decide(lock: LockSummary, table: TableState) -> Verdict:
    deployed = table.deployed or place(lock, table.tags, table.record, table.indexes)
    if deployed is None:
        return Verdict(tuple(unplaced(lock, table.tags)) or tuple(_by_step(lock, table)))
    new, record = lock.revision, table.record
    if record and REVISION_TAG in table.tags:
        table = table._replace(record=record.confirmed(deployed))
    same = new.counterparts(deployed)
    pairs = {name: _as_moved(deployed.entities[old], new.entities[name]) for name, old in same.items()}
    refusals = [
        *_table_keys(new, deployed),
        *_returning_table_keys(new, deployed, table.record),
        *_abandoned_reads(lock, deployed, pairs),
        *_incomplete_keys(new, pairs, table.record),
        *_unready_indexes(new, deployed, table),
        *_dropped_indexes(lock, deployed, table),
    ]
    if table.deployed or REVISION_TAG in table.tags:
        refusals += [_leftover(name) for name in new.indexes if name in table.indexes and name not in deployed.indexes]
    else:
        restored = "; if this lock is deployed already and the table was restored, run `singletable migrate run` on it"
        refusals = [one._replace(help=one.help + restored) for one in refusals]
        if record and record.untagged != table.identity:
            # Newer code may have written to it since the backup, and the record cannot show that.
            is_refused = any(one.rule != "unplanned-index-drop" for one in refusals)
            return Verdict(tuple(refusals) if is_refused else (*refusals, _RESTORED))
    warnings = (*_unchecked(lock, pairs, table), *_forgotten(new, deployed, record), *_maybe_returning(new, record))
    return Verdict(tuple(refusals), warnings, deployed)


def _by_step(lock: LockSummary, table: TableState) -> Iterator[Refusal]:
    """Only a step tag can show that a step is not deployed: a table that is defined by hand has none."""
    is_behind = table.tags.get(STEP_TAG, str(lock.step)) != str(lock.step)
    if is_behind and lock.creates and lock.creates in table.indexes:
        yield _leftover(lock.creates)


def _leftover(index: str) -> Refusal:
    message = f"{index} is on the table and not in what is deployed, as after a rollback, so creating it would fail"
    updates = f'[{{"Delete": {{"IndexName": "{index}"}}}}]'
    command = f"aws dynamodb update-table --table-name NAME --global-secondary-index-updates '{updates}'"
    return Refusal("leftover-index", message, f"run `{command}`, wait until it is gone, and deploy", index_name=index)


def _as_moved(old: EntityRevision, new: EntityRevision) -> EntityRevision:
    """The deployed entity, once a user who moved values to other fields by `--allow-breaking` has done so."""
    if len(new.moved_from) <= len(old.moved_from):
        return old
    by_fields = {fields: key for key, fields in new.written.items()}
    moved = {key: by_fields.get(fields, key) for key, fields in old.written.items()}
    return old._replace(
        written={moved[key]: fields for key, fields in old.written.items()},
        reads={name: read._replace(keys=tuple(moved[key] for key in read.keys)) for name, read in old.reads.items()},
        added=tuple(moved[key] for key in old.added),
    )


def _table_keys(new: Revision, deployed: Revision) -> Iterator[Refusal]:
    same = new.counterparts(deployed)
    left = {name: one for name, one in deployed.entities.items() if name not in same.values()}
    for name, entity in new.entities.items():
        if name in same:
            continue
        if any(entity.table_key in old.moved_from and not _follows(entity, old) for old in deployed.entities.values()):
            message = f"the items of {name} were moved away from the table key that this lock has"
            yield Refusal("wrong-lock", message, "deploy a lock from after that move", name)
        elif name in left and not _follows(entity, left[name]):
            message = f"{name} has another table key than in the deployed code, which strands its items"
            help = f"restore the deployed lock; to move the items on purpose, run `lock --allow-breaking {name}` on it"
            yield Refusal("wrong-lock", message, help, name)


def _returning_table_keys(new: Revision, deployed: Revision, record: Record | None) -> Iterator[Refusal]:
    held = record.held if record else {}
    stranded = {one.name for key, one in held.items() if key not in new.table_keys | deployed.table_keys}
    for name in sorted(stranded & new.entities.keys() - deployed.entities.keys()):
        if new.entities[name].table_key not in {*held, *deployed.table_keys}:
            message = f"the {name} items of an earlier deployment have another table key"
            yield Refusal("wrong-lock", message, _BRING_BACK.format(name), name)


def _follows(new: EntityRevision, old: EntityRevision) -> bool:
    return old.table_key in new.moved_from and len(new.moved_from) > len(old.moved_from)


def _abandoned_reads(lock: LockSummary, deployed: Revision, pairs: Mapping[str, EntityRevision]) -> Iterator[Refusal]:
    for name, old in pairs.items():
        for pattern in sorted(old.reads):
            if loss := _loss(lock.revision, name, old, pattern):
                message = f"the deployed {name}.{pattern} reads {loss}"
                yield Refusal("step-skipped", message, _step_between(lock, deployed), name, pattern)


def _loss(new: Revision, name: str, old: EntityRevision, pattern: str) -> str | None:
    entity, (index, keys) = new.entities[name], old.reads[pattern]
    if pattern not in entity.reads:
        return None
    if lost := [old.written[key] for key in keys if key not in entity.written]:
        return f"the key in {lost[0]}, which this lock does not write"
    return f"{index}, which this lock drops" if index and index not in new.indexes else None


def _step_between(lock: LockSummary, deployed: Revision) -> str:
    """Names the lock's revision that comes next after the deployed one."""
    ids, start = [one.id for one in lock.known], deployed.id
    if start in ids and (position := ids.index(start)):
        return f'first deploy the commit whose lock has "revision": "{ids[position - 1]}", and run `migrate run`'
    return (
        f"to roll back from revision {start}, deploy the steps before it one at a time; otherwise restore or merge "
        "the deployed lock, and run `singletable lock`"
    )


def _incomplete_keys(new: Revision, pairs: Mapping[str, EntityRevision], record: Record | None) -> Iterator[Refusal]:
    recorded = record.complete_keys(new) if record else {}
    for name, entity in new.entities.items():
        old = pairs.get(name)
        if old is None and name not in recorded:
            continue  # The entity begins here, so all of its keys are complete.
        if old and (name not in recorded or len(entity.moved_from) > len(old.moved_from)):
            complete = old.trusted_keys
        else:
            complete = recorded[name] & old.written.keys() if old else recorded[name]
        if old:
            yield from _missing_values(name, entity, old, complete)
        for key in sorted(entity.written.keys() - complete):
            reader = next((pattern for pattern, read in entity.reads.items() if key in read.keys), None)
            if reader:
                cause, help = _why_incomplete(name, key, old)
                message = f"{name}.{reader} reads the key in {entity.written[key]}, {cause}"
                yield Refusal("backfill-missing", message, help, name, reader)
            elif name not in recorded and key not in entity.added:
                # Without a record, a key that no migration added is later taken to be complete.
                message = f"stored {name} items may lack the key in {entity.written[key]}, and no record says so"
                yield Refusal("backfill-missing", message, RUN, name)


def _missing_values(name: str, entity: EntityRevision, old: EntityRevision, complete: set[str]) -> Iterator[Refusal]:
    """For the patterns that start to read an index of plain attributes, which needs no key of its own."""
    fields = [field for key, field in old.written.items() if key.startswith(VALUE_PREFIX) and key not in complete]
    for pattern, read in entity.reads.items():
        if fields and read.index_name and not read.keys and read not in old.reads.values():
            message = f"{name}.{pattern} starts to read {read.index_name}, and stored items may lack {fields[0]}"
            yield Refusal("backfill-missing", message, RUN, name, pattern)


def _why_incomplete(name: str, key: str, old: EntityRevision | None) -> tuple[str, str]:
    if old is None:
        return f"which the {name} items of an earlier deployment lack", _BRING_BACK.format(name)
    if key in old.written:
        return "which is not recorded as complete", RUN
    help = (
        "first deploy the step that only writes it, and run `singletable migrate run`; if there is no such step, "
        "restore or merge the deployed lock, and run `singletable lock`"
    )
    return "which the deployed code does not write", help


def _unready_indexes(new: Revision, deployed: Revision, table: TableState) -> Iterator[Refusal]:
    unready = {one for one in new.read_indexes - deployed.read_indexes if table.index_states.get(one) not in _READABLE}
    for name, entity in new.entities.items():
        for pattern, (index, _) in entity.reads.items():
            if index and index in unready:
                state = table.index_states.get(index)
                message = f"{name}.{pattern} reads {index}, which is {state or 'not on the table yet'}"
                help = "wait until it is ACTIVE" if state else "first deploy the step that creates it"
                yield Refusal("backfill-missing", message, help, name, pattern, index)


def _dropped_indexes(lock: LockSummary, deployed: Revision, table: TableState) -> Iterator[Refusal]:
    for index in sorted(table.indexes.keys() - lock.revision.indexes.keys()):
        if table.record and table.record.idle.get(index) is False:
            message = f"deploying would drop {index}, which has not passed the idle gate"
            yield Refusal("index-in-use", message, RUN, index_name=index)
        elif index in deployed.external and index not in lock.retired:
            message = f"deploying would drop {index}, which no migration has retired"
            help = f"declare {index} in `table.indexes`; to be rid of it, remove it from there under the deployed lock"
            yield Refusal("unplanned-index-drop", message, help, index_name=index)


def _forgotten(new: Revision, deployed: Revision, record: Record | None) -> Iterator[Refusal]:
    for name, entity in deployed.entities.items() if record is None else ():
        if entity.table_key not in new.table_keys:
            message = f"{name} leaves the code, and the table has no record that would remember the keys of its items"
            yield Refusal("backfill-missing", message, f"first {RUN}, or delete them before {name} returns", name)


def _maybe_returning(new: Revision, record: Record | None) -> Iterator[Refusal]:
    """Nothing says which keys unknown items have, or whose they are, so this can be neither passed nor refused."""
    if record and record.has_unknown_items:
        for name in sorted(new.entities.keys() - record.complete_keys(new).keys()):
            if new.entities[name].read_keys:
                message = f"the table holds items of an unknown entity: if they are {name}'s, they may lack its keys"
                help = f"run `singletable migrate run` after deploying, or first deploy {name} without its patterns"
                yield Refusal("backfill-missing", message, help, name)


def _unchecked(lock: LockSummary, pairs: Mapping[str, EntityRevision], table: TableState) -> Iterator[Refusal]:
    for index in lock.retired:
        if index in table.indexes and not (table.record and index in table.record.idle):
            message = f"deploying drops {index}, and the idle gate has not looked at it"
            yield Refusal("index-in-use", message, RUN, index_name=index)
    for name, old in pairs.items() if table.record is None else ():
        entity = lock.revision.entities[name]
        if keys := sorted(old.read_keys & entity.read_keys & {*entity.added}):
            message = f"the table has no record: if it was restored, {name} may lack the key in {old.written[keys[0]]}"
            yield Refusal("backfill-missing", message, RUN, name)
