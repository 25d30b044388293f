"""How far a backfill has come, in a file that is replaced in one step and checked before a run goes on from it."""

import base64
import hashlib
import json
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryFile
from time import time
from typing import Any

from singletable.base.errors import InputError
from singletable.base.files import write_atomically
from singletable.base.wording import counted
from singletable.client.wire import from_wire, to_wire
from singletable.keys.rendering import Item
from singletable.live.scan import SEGMENTS
from singletable.live.table import LiveTable
from singletable.live.tally import Fault, Tally

FORMAT_VERSION = 1
_WEEK = 7 * 24 * 3600


@dataclass
class Checkpoint:
    """A backfill's progress.

    `table` tells a table from a later one of its name. `lock` is a digest of what the items are brought up to.

    `positions` has the last finished key of each segment that is not finished, and `tally` counts exactly those items.
    `rewrite` names the entities whose stored keys were rewritten so far; a file without it stands for all of them.
    `pass_number` says which of `migrate run`'s passes it is in.
    """

    table: str
    lock: str
    segments: int
    positions: dict[int, Item | None]
    tally: Tally = field(default_factory=Tally)
    rewrite: frozenset[str] | None = None
    pass_number: int = 0

    def restarted(self, pass_number: int) -> "Checkpoint":
        return replace(self, positions=dict.fromkeys(range(self.segments)), tally=Tally(), pass_number=pass_number)

    def advance(self, segment: int, last_key: Item | None, found: Tally) -> None:
        self.tally.merge(found)
        if last_key is None:
            del self.positions[segment]
        else:
            self.positions[segment] = last_key


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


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


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    """It holds items' keys, so only its owner may read it."""
    tally = checkpoint.tally
    body = {
        "table": checkpoint.table,
        "lock": checkpoint.lock,
        "segments": checkpoint.segments,
        "positions": [[segment, key and _encoded(key)] for segment, key in checkpoint.positions.items()],
        "totals": tally.totals,
        "faults": [[*fault, count, tally.examples[fault]] for fault, count in sorted(tally.faults.items())],
    }
    if checkpoint.rewrite is not None:
        body["rewrite"] = sorted(checkpoint.rewrite)
    if checkpoint.pass_number:
        body["pass"] = checkpoint.pass_number
    document = {"format_version": FORMAT_VERSION, "checksum": _checksum(body), "backfill": body}
    try:
        write_atomically(path, json.dumps(document) + "\n", private=True)
    except OSError as error:
        raise InputError(f"cannot write the checkpoint {path}: {error.strerror}; choose a --checkpoint") from error


def read_checkpoint(path: Path) -> Checkpoint | None:
    """None where there is no file. One that cannot be believed may be somebody's other file, so it is an error."""
    try:
        document = json.loads(path.read_bytes())
        newer = document["format_version"] > FORMAT_VERSION
        if document["format_version"] == FORMAT_VERSION and document["checksum"] == _checksum(document["backfill"]):
            return _decoded_checkpoint(document["backfill"])
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError, RecursionError):
        newer = False
    cause = "is from a newer release: upgrade singletable, or" if newer else "is damaged, or is no checkpoint:"
    raise InputError(f"the checkpoint {path} {cause} delete it to start from the beginning, which is safe")


def _checksum(body: Any) -> str:
    return digest(json.dumps(body, sort_keys=True))


def _decoded_checkpoint(body: dict[str, Any]) -> Checkpoint:
    tally = Tally(Counter(body["totals"]))
    for rule, entity, cause, count, examples in body["faults"]:
        fault = Fault(rule, entity, tuple(cause))
        tally.faults[fault], tally.examples[fault] = count, examples
    positions = {segment: key and _decoded(key) for segment, key in body["positions"]}
    rewrite = frozenset(body["rewrite"]) if "rewrite" in body else None
    return Checkpoint(body["table"], body["lock"], body["segments"], positions, tally, rewrite, body.get("pass", 0))


def _encoded(key: Item) -> dict[str, list[str]]:
    """Each field as its type and its text."""
    encoded = {}
    for name, value in key.items():
        [(kind, content)] = to_wire(value).items()
        encoded[name] = [kind, base64.b64encode(content).decode() if kind == "B" else content]
    return encoded


def _decoded(key: dict[str, list[str]]) -> Item:
    return {name: from_wire({kind: text}) for name, (kind, text) in key.items()}
