"""The guard: may this revision be deployed over that table? Keys decide, in either direction, and not step numbers."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from singletable.guard.record import Record
from singletable.model.revision import Revision

_RUN = "run `singletable migrate run SCHEMA --table NAME` from the commit that is deployed"


class Refusal(NamedTuple):
    """One reason not to deploy. `pattern` is the entity's own name for it."""

    rule: str
    message: str
    help: str
    entity: str | None = None
    pattern: str | None = None

    def __str__(self) -> str:
        return f"[{self.rule}] {self.message}: {self.help}"


class TableState(NamedTuple):
    """What is known of a table. `index_states` has DynamoDB's IndexStatus, or BACKFILLING, for each index."""

    deployed: Revision
    record: Record | None
    index_states: Mapping[str, str]


def refusals(new: Revision, table: TableState) -> list[Refusal]:
    return [*_table_keys(new, table), *_abandoned_reads(new, table), *_early_reads(new, table), *_indexes(new, table)]


def _table_keys(new: Revision, table: TableState) -> Iterator[Refusal]:
    same = new.counterparts(table.deployed)
    kept = set(same.values())
    given_up = {key for entity in table.deployed.entities.values() for key in entity.moved_from}
    for name, entity in new.entities.items():
        old = table.deployed.entities.get(name)
        if name in same:
            continue
        if entity.table_key in given_up and not (old and old.table_key in entity.moved_from):
            message = f"the items of {name} were moved away from the table key that this lock has"
            yield Refusal("wrong-lock", message, "deploy a lock from after that move", name)
        elif old and name not in kept and old.table_key not in entity.moved_from:
            message = f"{name} has another table key than the deployed code, which strands its items"
            help = f"restore the deployed lock; to move the items on purpose, run `lock --allow-breaking {name}` on it"
            yield Refusal("wrong-lock", message, help, name)


def _abandoned_reads(new: Revision, table: TableState) -> Iterator[Refusal]:
    help = f"first deploy the step between this lock and the table's revision {table.deployed.id}"
    for name, deployed_name in new.counterparts(table.deployed).items():
        entity, old = new.entities[name], table.deployed.entities[deployed_name]
        for pattern in sorted(old.reads.keys() & entity.reads.keys()):
            index, keys = old.reads[pattern]
            if lost := [old.written[key] for key in keys if key not in entity.written]:
                message = f"the deployed {name}.{pattern} reads the key in {lost[0]}, which this lock does not write"
                yield Refusal("step-skipped", message, help, name, pattern)
            elif index and index not in new.indexes:
                message = f"the deployed {name}.{pattern} reads {index}, which this lock drops"
                yield Refusal("step-skipped", message, help, name, pattern)


def _early_reads(new: Revision, table: TableState) -> Iterator[Refusal]:
    same = new.counterparts(table.deployed)
    recorded = table.record.complete_keys(new) if table.record else {}
    for name, entity in new.entities.items():
        old = table.deployed.entities[same[name]] if name in same else None
        if old is None and name not in recorded:
            continue  # The entity begins here, so all of its keys are complete.
        for key, fields in entity.written.items():
            readers = [pattern for pattern, read in entity.reads.items() if key in read.keys]
            if old and key not in old.written:
                if readers or key not in entity.added:
                    message = f"stored {name} items lack the key in {fields}: the deployed code does not write it"
                    help = "restore the deployed lock, run `singletable lock`, and deploy each step in turn"
                    yield Refusal("backfill-missing", message, help, name, next(iter(readers), None))
                continue
            if name in recorded:
                is_complete = key in recorded[name]
            else:
                is_complete = old is not None and (key in old.read_keys or key not in old.added)
            if readers and not is_complete:
                message = f"{name}.{readers[0]} reads the key in {fields}, which is not recorded as complete"
                yield Refusal("backfill-missing", message, _RUN, name, readers[0])


def _indexes(new: Revision, table: TableState) -> Iterator[Refusal]:
    in_use = {read.index_name for entity in table.deployed.entities.values() for read in entity.reads.values()}
    for name, entity in new.entities.items():
        for pattern, (index, _) in entity.reads.items():
            if index and index not in in_use and (state := table.index_states.get(index)) != "ACTIVE":
                message = f"{name}.{pattern} reads {index}, which is {state or 'not on the table yet'}"
                help = "wait until it is ACTIVE" if state else "first deploy the step that creates it"
                yield Refusal("backfill-missing", message, help, name, pattern)
    for index, is_idle in table.record.idle.items() if table.record else ():
        if not is_idle and index in table.index_states and index not in new.indexes:
            yield Refusal("index-in-use", f"{index} would be dropped, and it has not passed the idle gate", _RUN)
