"""Where a backfill keeps its checkpoint, and whether it may go on from the one that it finds."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from time import time

from singletable.base.errors import InputError
from singletable.base.wording import counted
from singletable.live.audit import Progress
from singletable.live.backfill import Backfill
from singletable.live.checkpoint import Checkpoint, digest, read_checkpoint, write_checkpoint
from singletable.live.scan import SEGMENTS
from singletable.live.table import LiveTable

_WEEK = 7 * 24 * 3600


def default_path(table: LiveTable, lock_path: Path | None, *kind: str) -> Path | None:
    """Beside the lock, or else in the user's state folder. None where neither can be written."""
    # Environments often give their tables one name, so the name alone would not keep their checkpoints apart.
    name = "-".join([".singletable-backfill", *kind, table.own_name[:100], digest(table.identity)[:8]]) + ".json"
    state = Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "singletable")
    for folder in (lock_path.parent, state) if lock_path else (state,):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with TemporaryFile(dir=folder):
                return folder / name
    return None


def starting_point(
    path: Path | None, table: LiveTable, digests: Sequence[str], segments: int | None, rewrite: frozenset[str]
) -> tuple[Checkpoint, str]:
    """The checkpoint to go on from, and a line on why. With no `segments`, it has as many as the one on disk.

    Each of the `digests` stands for what the items are brought up to. A new checkpoint has the first.
    """
    found = read_checkpoint(path) if path else None
    count = segments or (found.segments if found else SEGMENTS)
    fresh = Checkpoint(table.identity, digests[0], count, dict.fromkeys(range(count)), rewrite=rewrite)
    if path is None or found is None:
        return fresh, ""
    mismatches = (
        ("for another table", found.table != fresh.table),
        ("for another lock", found.lock not in digests),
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


def run_checkpointed(
    backfill: Backfill, start: Checkpoint, path: Path | None, workers: int, progress: Progress
) -> None:
    """Runs a backfill to its end, and keeps its checkpoint up to date."""

    def advanced(reached: Checkpoint) -> None:
        if path:
            write_checkpoint(path, reached)
        progress(reached.tally)

    # A checkpoint that cannot be written should stop the run before its first write.
    advanced(start)
    try:
        backfill.run(start, advanced, workers)
    except (KeyboardInterrupt, InputError) as stop:
        if path is None:
            raise
        raise type(stop)(f"{str(stop) or 'interrupted'}; the same command goes on from {path}") from None
