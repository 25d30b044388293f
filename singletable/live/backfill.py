"""Brings every stored item's keys up to a layout, with conditional writes, and can be stopped at any moment."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from singletable.keys import Keys
from singletable.live.checkpoint import Checkpoint
from singletable.live.faults import faults_of
from singletable.live.scan import scan
from singletable.live.scope import Scope
from singletable.live.table import ItemChanged, ItemRefused, LiveTable, Page
from singletable.live.tally import Fault, Tally
from singletable.live.values import Item, key_text
from singletable.live.write_units import write_units
from singletable.rules.data import failed_repair

WORKERS = 32
_ATTEMPTS = 10
_REPAIRED = frozenset({"missing-key", "stale-key", "retired-key"})


@dataclass(frozen=True)
class Backfill:
    """Its tally has the faults that remain, and the totals "read", "read_units", "written", "changed", "deleted".

    A dry run counts as "written" what it would write, and adds "write_units".
    """

    table: LiveTable
    keys: Keys
    scope: Scope
    dry_run: bool = False

    def run(self, checkpoint: Checkpoint, on_advance: Callable[[Checkpoint], None], workers: int = WORKERS) -> None:
        """Goes on from the checkpoint, which moves past a page only when every write of that page has been answered."""
        mutex = threading.Lock()

        def repair_page(segment: int, page: Page) -> None:
            found = self._repair_all(page, writers)
            with mutex:
                checkpoint.advance(segment, page.last_key, found)
                on_advance(checkpoint)

        with ThreadPoolExecutor(workers) as writers:
            scan(self.table, checkpoint.segments, checkpoint.positions, repair_page)

    def _repair_all(self, page: Page, writers: ThreadPoolExecutor) -> Tally:
        found, writes = Tally(), []
        found.totals.update(read=len(page.items), read_units=math.ceil(page.read_units))
        for item in page.items:
            self.table.pace.take_turn()
            faults, update = self._examine(item)
            if update is not None and not self.dry_run:
                writes.append(writers.submit(self._repair, item))
                continue
            if update is not None:
                found.totals.update(written=1, write_units=write_units(self.keys.layout.table, item, update))
            self._record(found, faults, item)
        for write in writes:
            found.merge(write.result())
        return found

    def _repair(self, item: Item) -> Tally:
        """An item that changed since it was read is read again: its writer may or may not have set the keys."""
        found = Tally()
        for attempt in range(_ATTEMPTS):
            faults, update = self._examine(item)
            try:
                if update is not None:
                    self.table.update(update)
                    found.totals["written"] = 1
                return self._record(found, faults, item)
            except ItemRefused as refusal:
                # Later sentences may quote the item, which would make each item a group of its own.
                return self._failed(found, item, str(refusal).partition(". ")[0])
            except ItemChanged:
                self.table.pace.back_off(min(attempt, 4))
            if (current := self.table.get({field: item[field] for field in self._key_fields})) is None:
                found.totals["deleted"] = 1
                return found
            found.totals["changed"], item = 1, current
        return self._failed(found, item, f"the item changed before each of {_ATTEMPTS} attempts")

    def _examine(self, item: Item) -> tuple[list[Fault], dict[str, Any] | None]:
        """The faults that a repair leaves, and the repair."""
        inspection = self.keys.inspect(item)
        faults = [fault for fault in faults_of(inspection) if fault.rule not in _REPAIRED]
        return faults, self.scope.repair(self.keys, item, inspection)

    def _failed(self, found: Tally, item: Item, cause: str) -> Tally:
        fault = Fault(failed_repair.RULE.id, self.keys.inspect(item).entity or "", (cause,))
        return self._record(found, [fault], item)

    def _record(self, found: Tally, faults: list[Fault], item: Item) -> Tally:
        if faults:
            found.record(faults, key_text(item, self._key_fields))
        return found

    @property
    def _key_fields(self) -> list[str]:
        return [field.name for field in self.keys.layout.table.key_fields]
