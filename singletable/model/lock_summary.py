"""What a deployment takes from its lock: the table's tags, and the summary that the guard judges."""

from singletable.model.lock import Lock
from singletable.model.revision import REVISION_TAG, STEP_TAG, LockSummary


def table_tags(lock: Lock) -> dict[str, str]:
    return {REVISION_TAG: lock.revision.id, **({STEP_TAG: str(lock.step)} if lock.step else {})}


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
