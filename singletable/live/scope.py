"""Which items a backfill may touch at a migration's step, given that writers may still be one step behind."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from singletable.keys import Inspection, Keys
from singletable.live.tally import Fault
from singletable.live.values import Item
from singletable.model.lock import Lock, Migration
from singletable.wording import listed


class Scope(NamedTuple):
    """`waiting` entities get a key that not every writer writes yet. `lingering` ones keep their retired keys for now.

    `in_use` has the (entity, field) pairs that queries rely on already.
    """

    waiting: frozenset[str] = frozenset()
    lingering: frozenset[str] = frozenset()
    in_use: frozenset[tuple[str, str]] = frozenset()

    def repair(self, keys: Keys, item: Item, inspection: Inspection) -> dict[str, Any] | None:
        """The update that this step allows, for a backfill and for Bulk Executor alike."""
        if not inspection.repairable or inspection.entity in self.waiting:
            return None
        return keys.repair(item, keep_retired=inspection.entity in self.lingering)

    def defers(self, fault: Fault) -> bool:
        """Whether a backfill repairs this fault, but not yet."""
        return fault.rule in ("missing-key", "stale-key") and fault.entity in self.waiting

    def expects(self, fault: Fault) -> bool:
        """Whether items are meant to have this fault until a later step."""
        if self.defers(fault):
            return not any((fault.entity, f) in self.in_use for f in fault.cause)
        return fault.rule in ("retired-key", "leftover-item") and fault.entity in self.lingering


def scope_of(lock: Lock) -> Scope:
    if lock.migration is None:
        return Scope()
    position, steps, _ = lock.migration
    current, layout = lock.migration.current, lock.layout
    waiting = frozenset(name for step in steps[position:] for name in step.backfills)
    lingering = frozenset(name for name, entity in layout.entities.items() if entity.retired or entity.removed)
    in_use = frozenset(
        (read.question.entity, field) for read in layout.reads.values() if read.ready for field in read.key.fields
    )
    return Scope(
        waiting.difference(current.backfills, current.cleans),
        lingering.difference(current.cleans),
        in_use,
    )


def next_drop(migration: Migration) -> str | None:
    """The GSI that the step after the current one drops."""
    return next((step.drops for step in migration.steps[migration.position :]), None)


def left_for_later(lock: Lock) -> Iterator[str]:
    """A sentence for each thing that a backfill must not do yet."""
    scope = scope_of(lock)
    if scope.waiting:
        yield (
            f"Left for a later step: the items of {listed(sorted(scope.waiting))}. "
            "Until every writer writes their new keys, an older one would erase or outdate them."
        )
    if scope.lingering:
        yield (
            f"Left for a later step: what is retired of {listed(sorted(scope.lingering))}. "
            "Code that is a step behind may still need it."
        )
