"""Where a backfill keeps its checkpoint, and whether it may go on from the one that it finds."""

from pathlib import Path

from singletable.live.checkpoint import Checkpoint, digest, read_checkpoint
from singletable.live.scan import SEGMENTS
from singletable.live.table import LiveTable
from singletable.lock import lock_text
from singletable.model.lock import Lock
from singletable.wording import counted


def default_path(table: LiveTable) -> Path:
    """Environments often give their tables one name, so the name alone would not keep their checkpoints apart."""
    return Path(f".singletable-backfill-{table.own_name[:100]}-{digest(table.identity)[:8]}.json")


def starting_point(path: Path | None, table: LiveTable, lock: Lock, segments: int | None) -> tuple[Checkpoint, str]:
    """The checkpoint to go on from, and a line on why. With no `segments`, it has as many as the one on disk."""
    found = read_checkpoint(path) if path else None
    count = segments or (found.segments if found else SEGMENTS)
    fresh = Checkpoint(table.identity, digest(lock_text(lock)), count, dict.fromkeys(range(count)))
    if found is None:
        return fresh, ""
    differences = (
        ("table", found.table != fresh.table),
        ("lock", found.lock != fresh.lock),
        ("number of segments", found.segments != count),
    )
    for what, differs in differences:
        if differs:
            return fresh, f"Started from the beginning: {path} was for another {what}."
    return found, f"Resumed from {path}, after {counted(found.tally.totals['read'], 'item')}."
