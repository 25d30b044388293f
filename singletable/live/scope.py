"""Which items a backfill may touch at a migration's step, given that writers may still be one step behind."""

from typing import Any, NamedTuple

from singletable.keys import Inspection, Keys
from singletable.live.tally import Fault
from singletable.live.values import Item
from singletable.model.lock import Lock, Migration


class Scope(NamedTuple):
    """`waiting` entities get a key that not every writer writes yet. `lingering` ones keep their retired keys for now.

    `in_use` has the (entity, field) pairs that queries rely on already. `idle` says why there is nothing to do, if so.
    """

    waiting: frozenset[str] = frozenset()
    lingering: frozenset[str] = frozenset()
    in_use: frozenset[tuple[str, str]] = frozenset()
    idle: str | None = None

    def repair(self, keys: Keys, item: Item, inspection: Inspection) -> dict[str, Any] | None:
        """The update that this step allows, for a backfill and for Bulk Executor alike."""
        if not inspection.repairable or inspection.entity in self.waiting:
            return None
        return keys.repair(item, keep_retired=inspection.entity in self.lingering)

    def expects(self, fault: Fault) -> bool:
        """Whether items are meant to have this fault until a later step."""
        if fault.rule in ("missing-key", "stale-key"):
            return fault.entity in self.waiting and not any((fault.entity, f) in self.in_use for f in fault.cause)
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
    has_work = current.cleans or any(step.backfills for step in steps[:position])
    return Scope(
        waiting.difference(current.backfills, current.cleans),
        lingering.difference(current.cleans),
        in_use,
        None if has_work else _why_idle(lock.migration),
    )


def next_drop(migration: Migration) -> str | None:
    """The GSI that the step after the current one drops."""
    return next((step.drops for step in migration.steps[migration.position :]), None)


def _why_idle(migration: Migration) -> str:
    position, steps, _ = migration
    now = f"the migration is at step {position} of {len(steps)}"
    for number, step in enumerate(steps[position:], position + 1):
        if step.backfills:
            return (
                f"{now}, and its backfill is step {number}. Until every writer writes the new keys, "
                "an older one would erase or outdate them"
            )
        if step.cleans:
            return f"{now}, and cleans up at step {number}. Until then, code that is a step behind needs the old keys"
    return f"{now}, and no step that is left changes stored items"
