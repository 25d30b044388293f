"""How far a backfill has come, in a file that is replaced in one step and checked before it is believed."""

import base64
import hashlib
import json
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from singletable.base.errors import InputError
from singletable.base.files import write_atomically
from singletable.client.wire import from_wire, to_wire
from singletable.keys.rendering import Item
from singletable.live.tally import Fault, Tally

FORMAT_VERSION = 1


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
    return {
        name: [kind, base64.b64encode(content).decode() if kind == "B" else content]
        for name, value in key.items()
        for kind, content in to_wire(value).items()
    }


def _decoded(key: dict[str, list[str]]) -> Item:
    return {name: from_wire({kind: text}) for name, (kind, text) in key.items()}
