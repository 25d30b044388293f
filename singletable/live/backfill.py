"""Brings every stored item's keys up to a layout, with conditional writes, and can be stopped at any moment."""

import math
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from singletable.base.errors import InputError
from singletable.keys import Inspection, Keys
from singletable.keys.rendering import Item
from singletable.live.checkpoint import Checkpoint, write_checkpoint
from singletable.live.claims import ClaimCheck, ClaimFault
from singletable.live.faults import comparison, example_of, faults_of, split_by_purpose
from singletable.live.scan import scan
from singletable.live.scope import BackfillScope
from singletable.live.table import ItemChanged, ItemRefused, LiveTable, Page
from singletable.live.tally import Fault, Progress, Tally
from singletable.live.write_units import write_units
from singletable.model.bookkeeping import OWNER
from singletable.rules.data import failed_repair, missing_claim

WORKERS = 32
_ATTEMPTS = 10
_KEPT_CHANGING = f"the item changed before each of {_ATTEMPTS} attempts"
_BATCH = 50


class Backfill:
    """One run of a backfill.

    Its tally has the faults that remain, and the totals "read", "read_units", "written", "changed", "deleted",
    and for claims "claimed" and "released".

    A dry run counts as "written" what it would write, adds "write_units", and counts those writes in `planned`.
    """

    def __init__(self, table: LiveTable, scope: BackfillScope, *, dry_run: bool = False) -> None:
        self.table, self.scope, self.dry_run = table, scope, dry_run
        self.keys = Keys(scope.layout)
        self.planned = Tally()
        self._claims = ClaimCheck(self.keys, table.get, remembers=dry_run)
        self._mutex = threading.Lock()

    def run(self, checkpoint: Checkpoint, path: Path | None, workers: int, progress: Progress) -> None:
        """Goes on from the checkpoint, which moves past an item only when the writes up to it have been answered.

        With a `path`, the checkpoint is saved there each time that it moves.
        """

        def save() -> None:
            if path:
                write_checkpoint(path, checkpoint)
            progress(checkpoint.tally)

        def repair_page(segment: int, page: Page) -> None:
            for last_key, found in self._repair_in_batches(page, writers, max(_BATCH, 2 * workers)):
                with self._mutex:
                    checkpoint.advance(segment, last_key, found)
                    save()

        # A checkpoint that cannot be written should stop the run before its first write.
        save()
        try:
            with ThreadPoolExecutor(workers) as writers:
                scan(self.table, checkpoint.segments, repair_page, positions=checkpoint.positions)
        except (KeyboardInterrupt, InputError) as stop:
            if path is None:
                raise
            raise type(stop)(f"{str(stop) or 'interrupted'}; the same command goes on from {path}") from None

    def _repair_in_batches(self, page: Page, writers: Executor, size: int) -> Iterator[tuple[Item | None, Tally]]:
        """After each `size` writes, and at the page's end: the key that a Scan goes on from, and what was found."""
        found, writes = Tally(Counter(read_units=math.ceil(page.read_units))), []
        for item in page.items:
            if self.keys.layout.is_record(item):
                continue
            self.table.pace.take_turn()
            found.totals["read"] += 1
            faults, update = self._examine(item)
            if update is None or self.dry_run:
                self._record(found, faults, item)
                if update is not None:
                    found.totals.update(written=1, write_units=write_units(self.keys.layout.table, item, update))
                    self._record_planned(item)
                if self._has_claims_in_scope(item):
                    writes.append(writers.submit(self._repair_claims, item))
            else:
                writes.append(writers.submit(self._repair_with_claims, item, faults, update))
            if len(writes) == size:
                yield self._claims.key_of(item), _with_results(found, writes)
                found, writes = Tally(), []
        yield page.last_key, _with_results(found, writes)

    def _has_claims_in_scope(self, item: Item) -> bool:
        scope = self.scope
        if scope.only is not None and not (scope.claiming or (scope.releasing and OWNER in item)):
            return False
        return self._claims.applies_to(item)

    def _repair_claims(self, item: Item) -> Tally:
        """Gives the faults that remain, and the totals "claimed" and "released"."""
        found, cause = Tally(), _KEPT_CHANGING
        for attempt in range(_ATTEMPTS):
            faults = [one for one in self._claims.faults(item) if self.scope.examines(one.fault)]
            left = [one for one in faults if not (one.repair and self.scope.may_repair(one.fault))]
            try:
                for one in faults:
                    if one not in left:
                        self._write_claim(one, found)
            except ItemRefused as refusal:
                cause = str(refusal)
                break
            except ItemChanged:
                if (current := self._read_again(item, attempt)) is None:
                    return found
                item = current
            else:
                for one in left:
                    found.record(one.fault, one.example)
                return found
        found.record(Fault(failed_repair.RULE.id, faults[0].fault.entity, (cause,)), faults[0].example)
        return found

    def _write_claim(self, claim: ClaimFault, found: Tally) -> None:
        if self.dry_run:
            found.totals["write_units"] += 2 * len(claim.repair)
            with self._mutex:
                self.planned.record(claim.fault, claim.example)
        else:
            self.table.transact(claim.repair)
        found.totals["claimed" if claim.fault.rule == missing_claim.RULE.id else "released"] += 1

    def _repair_with_claims(self, item: Item, faults: list[Fault], update: dict[str, Any]) -> Tally:
        """The claims come second, since a default that the repair writes may be a part of a unique value."""
        found = self._repair(item, faults, update)
        if self._has_claims_in_scope(item) and (current := self.table.get(self._claims.key_of(item))):
            found.merge(self._repair_claims(current))
        return found

    def _repair(self, item: Item, faults: list[Fault], update: dict[str, Any] | None) -> Tally:
        """An item that changed since it was read is read again: its writer may or may not have set the keys."""
        found = Tally()
        for attempt in range(_ATTEMPTS):
            try:
                if update is not None:
                    self.table.update(update)
                    found.totals["written"] = 1
                return self._record(found, faults, item)
            except ItemRefused as refusal:
                return self._failed(found, item, str(refusal))
            except ItemChanged:
                current = self._read_again(item, attempt)
            if current is None:
                found.totals["deleted"] = 1
                return found
            found.totals["changed"], item = 1, current
            faults, update = self._examine(item)
        return self._failed(found, item, _KEPT_CHANGING)

    def _read_again(self, item: Item, attempt: int) -> Item | None:
        self.table.pace.back_off(min(attempt, 4))
        return self.table.get(self._claims.key_of(item))

    def _examine(self, item: Item) -> tuple[list[Fault], dict[str, Any] | None]:
        """The faults that a repair leaves, and the repair."""
        inspection = self.keys.inspect(item)
        left = _only(inspection, self.scope.withheld(inspection))
        return faults_of(left), self.scope.repair(self.keys, item, inspection)

    def _record_planned(self, item: Item) -> None:
        inspection = self.keys.inspect(item)
        retired = () if inspection.entity in self.scope.lingering else inspection.retired_keys
        written = {*inspection.missing_keys, *inspection.stale_keys, *retired} - self.scope.withheld(inspection)
        for fault in split_by_purpose(faults_of(_only(inspection, written)._replace(stray_keys=())), self.scope):
            example = comparison(item, self.keys, fault.cause)
            with self._mutex:
                self.planned.record(fault, example)

    def _failed(self, found: Tally, item: Item, cause: str) -> Tally:
        fault = Fault(failed_repair.RULE.id, self.keys.inspect(item).entity or "", (cause,))
        return self._record(found, [fault], item)

    def _record(self, found: Tally, faults: list[Fault], item: Item) -> Tally:
        for fault in faults if self.scope.only is None else split_by_purpose(faults, self.scope):
            found.record(fault, example_of(fault, item, self.keys, self.scope))
        return found


def _only(inspection: Inspection, fields: set[str]) -> Inspection:
    """The inspection without the key faults of other fields."""
    return inspection._replace(
        missing_keys=tuple(name for name in inspection.missing_keys if name in fields),
        stale_keys=tuple(name for name in inspection.stale_keys if name in fields),
        retired_keys=tuple(name for name in inspection.retired_keys if name in fields),
    )


def _with_results(found: Tally, writes: list[Future[Tally]]) -> Tally:
    for write in writes:
        found.merge(write.result())
    return found
