"""A lock's earlier revisions, and the checksum that shows an edit. Format 1 has neither."""

import hashlib
import json
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from singletable.lock.codec import Document, FormatError
from singletable.lock.patch import difference, patched
from singletable.model.lock import Lock
from singletable.model.revision import Revision


def checksum(document: Document) -> str:
    """Of the content and not the text, so that a formatter or a checkout's line endings are no edit."""
    content = {name: value for name, value in document.items() if name != "checksum"}
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()[:32]


def encode_earlier(earlier: Sequence[Revision], current: Revision) -> list[Document]:
    """Each is a patch on its successor, so that a new revision adds one short line and changes no other."""
    patches = (difference(_sorted(after), _sorted(before)) for before, after in pairwise((*earlier, current)))
    return [{"revision": one.id, "patch": patch} for one, patch in zip(earlier, patches, strict=True)]


def decode_earlier(entries: Sequence[Any], current: Revision) -> tuple[Revision, ...]:
    document, found = current.to_json(), []
    try:
        for entry in reversed(entries):
            document = patched(document, entry["patch"])
            found.append(Revision.from_json(document))
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        raise FormatError("an earlier revision is malformed") from None
    return tuple(reversed(found))


def with_inferred_history(lock: Lock) -> Lock:
    """Format 1 does not say which keys its migration brings: those that it backfills and nothing reads yet."""
    lock = lock._replace(untagged_step=lock.step)
    if lock.migration is None:
        return lock
    backfilled = {name for step in lock.migration.steps for name in step.backfills}
    now, final = lock.revision.entities, lock._replace(layout=lock.target).revision.entities
    added = {
        key
        for name in backfilled & now.keys() & final.keys()
        for key in final[name].written.keys() - now[name].read_keys
    }
    return lock._replace(added=tuple(sorted(added)))


def _sorted(revision: Revision) -> Any:
    return json.loads(json.dumps(revision.to_json(), sort_keys=True))
