"""What a deployment takes from its lock: the table with its tags, and the summary that the guard judges."""

from typing import Any

from singletable.model.lock import Lock
from singletable.model.revision import REVISION_TAG, STEP_TAG, LockSummary


def table_tags(lock: Lock) -> dict[str, str]:
    return {REVISION_TAG: lock.revision.id, **({STEP_TAG: str(lock.step)} if lock.step else {})}


def create_table_input(lock: Lock, name: str) -> dict[str, Any]:
    """On demand, and without TTL, which CreateTable cannot set."""
    tags = [{"Key": key, "Value": value} for key, value in table_tags(lock).items()]
    return {"TableName": name, "BillingMode": "PAY_PER_REQUEST", **lock.layout.table.to_create_table(), "Tags": tags}


def summarize(lock: Lock) -> LockSummary:
    coming, later = [], lock
    while later.migration:
        later = later.advanced()
        coming.append(later.revision)
    step = lock.migration.current if lock.migration else None
    return LockSummary(
        lock.revision,
        lock.layout.table.to_create_table(),
        lock.layout.typed_record_key,
        known=(*reversed(lock.earlier), *coming),
        step=None if lock.untagged_step is None else lock.step,
        creates=step.creates if step else None,
        retired=tuple(dict.fromkeys((*lock.dropped, *([step.drops] if step and step.drops else ())))),
    )
