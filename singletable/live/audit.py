"""Reads a table, or a sample of it, and counts the items that are not as the layout says."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from singletable.keys import Keys
from singletable.keys.rendering import Item
from singletable.live.claims import ClaimCheck
from singletable.live.faults import example_of, faults_of, split_by_purpose
from singletable.live.scan import sample, scan
from singletable.live.scope import BackfillScope
from singletable.live.table import LiveTable, Page
from singletable.live.tally import Progress, Tally
from singletable.rules.data import duplicate_value


class Audit(NamedTuple):
    """The result of an audit. It is `complete` if the whole table was read."""

    tally: Tally
    complete: bool


def audit(
    table: LiveTable, scope: BackfillScope, *, segments: int, progress: Progress, sample_size: int | None = None
) -> Audit:
    keys, tally, mutex = Keys(scope.layout), Tally(), threading.Lock()
    claims = ClaimCheck(keys, table.get)

    def examine(_segment: int, page: Page) -> None:
        found = _item_faults(page.items, keys, scope, table.pace.take_turn)
        found.merge(_claim_faults(filter(claims.applies_to, page.items), claims))
        with mutex:
            tally.merge(found)
            progress(tally)

    if sample_size is None:
        scan(table, segments, examine)
        return Audit(tally, complete=True)
    return Audit(tally, sample(table, sample_size, examine))


def audit_items(items: Iterable[Item], scope: BackfillScope, is_whole: Callable[[], bool]) -> Tally:
    """Keeps the claims and their owners in memory. `is_whole` is asked at the end: a part shows only duplicates."""
    keys, fields = Keys(scope.layout), scope.layout.table.field_names
    kept: dict[tuple[object, ...], Item] = {}
    claims = ClaimCheck(keys, lambda key: kept.get(tuple(key[field] for field in fields)))

    def keeping() -> Iterator[Item]:
        for item in items:
            has_key = all(field in item and isinstance(item[field], Hashable) for field in fields)
            if has_key and claims.applies_to(item):
                kept[tuple(item[field] for field in fields)] = item
            yield item

    tally, found = _item_faults(keeping(), keys, scope), _claim_faults(kept.values(), claims)
    if not is_whole():
        found.faults = Counter({fault: n for fault, n in found.faults.items() if fault.rule == duplicate_value.RULE.id})
    tally.merge(found)
    return tally


def _claim_faults(items: Iterable[Item], claims: ClaimCheck) -> Tally:
    found = Tally()
    for item in items:
        for one in claims.faults(item):
            found.record(one.fault, one.example)
    return found


def _item_faults(
    items: Iterable[Item], keys: Keys, scope: BackfillScope, take_turn: Callable[[], object] = lambda: None
) -> Tally:
    found = Tally()
    for item in items:
        take_turn()
        if not scope.layout.is_record(item):
            found.totals["read"] += 1
            for fault in split_by_purpose(faults_of(keys.inspect(item)), scope):
                found.record(fault, example_of(fault, item, keys, scope))
    return found
