"""The order of `migrate run`'s actions, over any table: a live one, or one in memory.

A rollback and a new deployment can both fall inside one pass, and leave no trace in the table's tags. Each deployment
of another revision resets the record's `begun`, so a pass counts only while that is the number that it started with.
"""

from collections.abc import Callable, Collection
from typing import Literal, NamedTuple, Protocol

from singletable.base.errors import InputError
from singletable.guard.record import Record
from singletable.live.work import (
    Work,
    needs_scan_for_others,
    record_after_pass,
    removed_table_keys,
    starting_record,
    work_for,
)
from singletable.model.lock import Lock

DRAIN_SECONDS = 900
"""As long as a Lambda function can run."""
MOST_PASSES = 10
_ATTEMPTS = 10

PassResult = Literal["clean", "repaired", "blocked"]
"""`blocked`: some items cannot be mended."""


class MigratingTable(Protocol):
    """A table as `run_migration` needs it."""

    def require_deployed(self) -> None:
        """Raises unless the lock's revision is the one that is deployed."""

    def untagged_identity(self) -> str | None:
        """Its `table_identity`, if `require_deployed` last found no revision tag."""

    def has_other_items(self) -> bool:
        """Whether it holds an item of no entity that the lock writes."""

    def await_indexes(self) -> None: ...

    def read_record(self) -> Record | None: ...

    def write_record(self, record: Record) -> Record | None:
        """None if the stored record's serial is no longer this one's."""

    def resume(self, work: Work, begun: int) -> int:
        """Prepares the passes, and gives the number of the one that an interrupted run was in, or 0."""

    def repair(self, work: Work, number: int) -> PassResult:
        """One pass over the items. Number 0 comes before the drain, and keeps the retired keys."""

    def drain(self, seconds: int) -> None: ...

    def is_idle(self, index: str) -> bool: ...


class RunResult(NamedTuple):
    """The work that a run set out to do, and the result of its last pass. Only a `clean` one is recorded."""

    work: Work
    last_pass: PassResult


def run_migration(lock: Lock, table: MigratingTable, drain: int, assumed: Collection[str] = ()) -> RunResult:
    """Brings the table and its record up to the lock. `assumed` are the entities whose faults hold nothing back."""
    has_others = table.has_other_items() if needs_scan_for_others(lock, table.read_record()) else None
    for _ in range(_ATTEMPTS):
        record = _amend(table, lambda stored: starting_record(lock, stored, table.untagged_identity(), has_others))
        table.await_indexes()
        work = work_for(lock, record)
        last_pass = _passes(table, work, record.begun, drain) if work.entities else "clean"
        idle = {work.idle: table.is_idle(work.idle)} if work.idle else {}
        drained = {name: -1 if name in assumed else drain for name in work.entities}
        if _conclude(lock, table, record, work if last_pass == "clean" else None, drained, idle):
            return RunResult(work, last_pass)
    raise InputError("other deployments keep changing the table: wait for them to end, and run the command again")


def _passes(table: MigratingTable, work: Work, begun: int, drain: int) -> PassResult:
    resumed = table.resume(work, begun)
    if not resumed and work.backfills and drain:
        result = table.repair(work, 0)
        if result == "blocked" or (result == "clean" and not work.awaits_writers):
            return result
    first = max(resumed, 1)
    for number in range(first, first + MOST_PASSES):
        # The first pass after the drain has the retired keys to remove, which says nothing of older writers.
        if number != resumed and (number != 2 or work.backfills):
            table.drain(drain)
            table.require_deployed()
        if (result := table.repair(work, number)) != "repaired":
            break
    return result


def _conclude(
    lock: Lock,
    table: MigratingTable,
    started: Record,
    done: Work | None,
    drained: dict[str, int],
    idle: dict[str, bool],
) -> bool:
    """Records what was found, unless a deployment came between."""
    emptied = removed_table_keys(lock, done) if done else []
    # A removed entity's item with a key from another branch is unknown to this lock, so a clean pass can leave some.
    if emptied and table.has_other_items():
        emptied = []

    def is_current(stored: Record) -> bool:
        return (stored.begun, stored.revision) == (started.begun, started.revision)

    def concluded(stored: Record | None) -> Record:
        if stored is None:
            raise InputError("the table's record was deleted meanwhile: run the command again")
        if not is_current(stored):
            return stored
        return (record_after_pass(lock, stored, done, drained, emptied) if done else stored)._replace(
            idle={**stored.idle, **idle}
        )

    return not (drained or idle) or is_current(_amend(table, concluded))


def _amend(table: MigratingTable, change: Callable[[Record | None], Record]) -> Record:
    for _ in range(_ATTEMPTS):
        stored = table.read_record()
        # After the read: a deployment that starts later than this check makes the write fail.
        table.require_deployed()
        changed = change(stored)
        if result := changed if changed == stored else table.write_record(changed):
            return result
    raise InputError("the table's record keeps changing: wait for other runs to end, and run the command again")
