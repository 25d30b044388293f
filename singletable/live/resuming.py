"""Where a backfill keeps its checkpoint, and whether it may go on from the one that it finds."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from time import time

from singletable.base.wording import counted
from singletable.live.checkpoint import Checkpoint, digest, read_checkpoint
from singletable.live.scan import SEGMENTS
from singletable.live.table import LiveTable
from singletable.lock import lock_text
from singletable.model.lock import Lock

_WEEK = 7 * 24 * 3600


def default_path(table: LiveTable, lock_path: Path | None) -> Path | None:
    """Beside the lock, or else in the user's state folder. None where neither can be written."""
    # Environments often give their tables one name, so the name alone would not keep their checkpoints apart.
    name = f".singletable-backfill-{table.own_name[:100]}-{digest(table.identity)[:8]}.json"
    state = Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "singletable")
    for folder in (lock_path.parent, state) if lock_path else (state,):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with TemporaryFile(dir=folder):
                return folder / name
    return None


def starting_point(
    path: Path | None, table: LiveTable, lock: Lock, segments: int | None, rewrite: frozenset[str]
) -> tuple[Checkpoint, str]:
    """The checkpoint to go on from, and a line on why. With no `segments`, it has as many as the one on disk."""
    found = read_checkpoint(path) if path else None
    count = segments or (found.segments if found else SEGMENTS)
    fresh = Checkpoint(table.identity, digest(lock_text(lock)), count, dict.fromkeys(range(count)), rewrite=rewrite)
    if path is None or found is None:
        return fresh, ""
    mismatches = (
        ("for another table", found.table != fresh.table),
        ("for another lock", found.lock != fresh.lock),
        ("for another number of segments", found.segments != count),
        (
            "for a run that left keys which this one rewrites",
            found.rewrite is not None and not rewrite <= found.rewrite,
        ),
        # Whoever runs a backfill that much later has forgotten the first, and expects every item to be read.
        ("over a week old", time() - path.stat().st_mtime > _WEEK),
    )
    for mismatch, holds in mismatches:
        if holds:
            return fresh, f"Started from the beginning: {path} was {mismatch}."
    found.rewrite = rewrite
    return found, f"Resumed from {path}, after {counted(found.tally.totals['read'], 'item')}. Those are not read again."
