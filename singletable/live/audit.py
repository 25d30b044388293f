"""Reads a table, or a sample of it, and counts the items that are not as the layout says."""

import threading
from collections.abc import Callable, Iterable
from typing import NamedTuple

from singletable.keys import Keys
from singletable.live.faults import by_purpose, example_of, faults_of
from singletable.live.scan import SEGMENTS, sample, scan
from singletable.live.scope import BackfillScope
from singletable.live.table import LiveTable, Page
from singletable.live.tally import Tally
from singletable.live.values import Item

Progress = Callable[[Tally], None]
"""Is given the running tally after each page."""


class Audit(NamedTuple):
    """The result of an audit."""

    tally: Tally
    complete: bool


def audit(
    table: LiveTable,
    scope: BackfillScope,
    *,
    segments: int = SEGMENTS,
    sample_size: int | None = None,
    progress: Progress = lambda _: None,
) -> Audit:
    keys, tally, mutex = Keys(scope.layout), Tally(), threading.Lock()

    def examine(_segment: int, page: Page) -> None:
        found = _examined(page.items, keys, scope, table.pace.take_turn)
        with mutex:
            tally.merge(found)
            progress(tally)

    if sample_size is None:
        scan(table, segments, dict.fromkeys(range(segments)), examine)
        return Audit(tally, complete=True)
    return Audit(tally, sample(table, sample_size, examine))


def audit_items(items: Iterable[Item], scope: BackfillScope) -> Tally:
    return _examined(items, Keys(scope.layout), scope)


def _examined(
    items: Iterable[Item], keys: Keys, scope: BackfillScope, take_turn: Callable[[], object] = lambda: None
) -> Tally:
    found = Tally()
    for item in items:
        take_turn()
        if not scope.layout.is_record(item):
            found.totals["read"] += 1
            for fault in by_purpose(faults_of(keys.inspect(item)), scope):
                found.record(fault, example_of(fault, item, keys, scope))
    return found
