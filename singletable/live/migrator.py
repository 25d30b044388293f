"""The actions of `migrate run` on a live table."""

import json
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from singletable.base.errors import InputError
from singletable.base.findings import Finding, SchemaError, errors_in
from singletable.base.wording import counted, listed
from singletable.guard.record import Record, table_identity
from singletable.keys import Keys
from singletable.live.backfill import Backfill
from singletable.live.checkpoint import Checkpoint, digest, starting_point
from singletable.live.claims import claims_summary
from singletable.live.faults import MIGRATE_RUN
from singletable.live.gates import Gates
from singletable.live.preconditions import (
    decided_by_library,
    has_unread_models,
    require_known_keys,
    require_one_writer_region,
    require_same_key,
)
from singletable.live.run import PassResult
from singletable.live.scan import SEGMENTS, scan
from singletable.live.scope import scope_for_keys
from singletable.live.table import LiveTable, Page
from singletable.live.tally import Progress, Tally
from singletable.live.work import Work
from singletable.model.lock import Lock
from singletable.model.revision import REVISION_TAG
from singletable.rules.gate import step_not_deployed, unchecked_gate

_POLL_SECONDS = 10
_NOTICE_SECONDS = 60
_POLLS_FOR_A_REPLICA = 60
"""A replica shows a new index a little after the Region in which it was created."""


@dataclass
class Migrator:
    """A live MigratingTable. `findings` has the latest of each kind of check, and `totals` counts all passes' items."""

    gates: Gates
    table: LiveTable
    checkpoint_path: Path | None
    segments: int | None
    workers: int
    drain_seconds: int
    assume_one_region: bool
    say: Callable[[str], None]
    scanning: Callable[[LiveTable], AbstractContextManager[Progress]]
    findings: dict[str, list[Finding]] = field(default_factory=dict)
    totals: Tally = field(default_factory=Tally)
    _reached: Checkpoint = field(init=False)
    _is_tagged: bool = field(init=False)

    @property
    def lock(self) -> Lock:
        return self.gates.lock

    def require_deployed(self) -> None:
        observed = self.table.observe()
        require_same_key(self.lock.layout.table, observed)
        self._is_tagged = REVISION_TAG in (observed.tags or ())
        refusals = [
            *step_not_deployed.check_tag(self.lock, observed),
            *step_not_deployed.check_present(self.lock, observed),
        ]
        self.findings["tag"] = list(unchecked_gate.check_tag(self.lock, observed))
        if self.findings["tag"]:
            refusals += step_not_deployed.check_unread(self.lock, observed, self.read_record())
        if refusals:
            raise SchemaError(refusals)

    def untagged_identity(self) -> str | None:
        return None if self._is_tagged else table_identity(self.table.description)

    def has_other_items(self) -> bool:
        self.require_deployed()
        self.say(f"Reading {self.table.own_name}, for items of entities that are not in the lock.")
        keys, found = Keys(self.lock.layout), Event()

        def look(_: int, page: Page) -> None:
            for one in map(keys.inspect, page.items):
                if one.removed or not (one.entity or one.is_record or one.is_claim):
                    found.set()

        scan(self.table, self.segments or SEGMENTS, look, until=found.is_set)
        return found.is_set()

    def await_indexes(self) -> None:
        wanted = [index.name for index in self.lock.layout.table.global_indexes]
        for table in (self.table, *self.table.replicas()) if wanted else ():
            polls = 0
            while True:
                states = table.index_states()
                pending = {name: states.get(name, "absent") for name in wanted if states.get(name) != "ACTIVE"}
                if not pending:
                    break
                place = f"{table.own_name} in {table.client.meta.region_name}"
                if polls >= _POLLS_FOR_A_REPLICA and (lost := [name for name in pending if name not in states]):
                    raise SchemaError([step_not_deployed.absent(place, name) for name in lost])
                if polls % (_NOTICE_SECONDS // _POLL_SECONDS) == 0:
                    self.say(f"Waiting for {place}: {listed([f'{name} is {one}' for name, one in pending.items()])}.")
                self.table.pace.wait(_POLL_SECONDS)
                polls += 1

    def read_record(self) -> Record | None:
        return self.table.read_record(self.lock.layout)

    def write_record(self, record: Record) -> Record | None:
        return self.table.write_record(self.lock.layout, record)

    def resume(self, work: Work, begun: int) -> int:
        if repairable := self._repairable(work):
            require_one_writer_region(self.table, self.assume_one_region)
        if checked := (repairable & work.backfills) - self.gates.assume_migrated:
            first = min(checked.intersection(self._with_unknown_keys()) or checked)
            try:
                require_known_keys(self.gates.plan, self.lock.layout, checked)
            except InputError as error:
                raise InputError(f"{error}, and then pass --assume-migrated {first}") from None
        goal = [
            self.lock.revision.id,
            begun,
            self.drain_seconds,
            sorted(repairable),
            work.incomplete_keys,
            work.backfill_tasks,
            work.cleans,
        ]
        self._reached, notice = starting_point(
            self.checkpoint_path, self.table, [digest(json.dumps(goal))], self.segments, frozenset()
        )
        if notice:
            self.say(notice)
        return self._reached.pass_number

    def repair(self, work: Work, number: int) -> PassResult:
        if not (entities := self._repairable(work)):
            return "clean"
        if self._reached.pass_number != number:
            self._reached = self._reached.restarted(number)
        backfills = {name: work.incomplete_keys.get(name, ()) for name in work.backfills & entities}
        cleans = entities.intersection(work.cleans if number else ())
        scope = scope_for_keys(self.lock, backfills, cleans)
        self.say(f"Reading {self.table.own_name}, for the items of {listed(sorted(entities))}.")
        with self.scanning(self.table) as progress:
            Backfill(self.table, scope).run(self._reached, self.checkpoint_path, self.workers, progress)
        tally = self._reached.tally
        self.totals.totals.update(tally.totals + Counter(passes=1))
        read = counted(tally.totals["read"], "item")
        self.say(f"Read {read} and repaired {tally.totals['written']:,}.{claims_summary(tally)}")
        self.findings["items"] = self.gates.judge(tally, self.table, scope, backfills.keys(), cleans, MIGRATE_RUN)
        if errors_in(self.findings["items"]):
            return "blocked"
        # An item that changed under its repair was wrong when it was read, whoever then put it right.
        was_wrong = any(tally.totals[name] for name in ("written", "changed", "deleted", "claimed"))
        return "repaired" if was_wrong else "clean"

    def drain(self, seconds: int) -> None:
        for left in range(seconds, 0, -_NOTICE_SECONDS):
            self.say(f"Letting older code drain: {counted(left, 'second')} to go.")
            self.table.pace.wait(min(left, _NOTICE_SECONDS))

    def is_idle(self, index: str) -> bool:
        self.findings["idle"] = [] if index in self.gates.assume_idle else list(self.gates.reads(self.table, index))
        return not self.findings["idle"]

    def _repairable(self, work: Work) -> set[str]:
        """An entity whose keys only its library knows is left alone, if `--assume-migrated` names it."""
        return work.entities - self.gates.assume_migrated.intersection(self._with_unknown_keys())

    def _with_unknown_keys(self) -> list[str]:
        layout = self.lock.layout
        return list(layout.entities) if has_unread_models(self.gates.plan) else decided_by_library(layout)
