"""JSON Merge Patch (RFC 7386), in which a migration's layouts are stored. Its null removes, so the format has none."""

from typing import Any

from singletable.lock.codec import Document


def difference(before: Document, after: Document) -> Document:
    patch: Document = {}
    for name, value in after.items():
        old = before.get(name)
        if old is not value and old != value:
            patch[name] = difference(old, value) if isinstance(old, dict) and isinstance(value, dict) else value
    return patch | {name: None for name in before if name not in after}


def patched(before: object, patch: object) -> Any:
    """What the patch leaves alone is shared with `before`, not copied."""
    if not isinstance(patch, dict):
        return patch
    after = dict(before) if isinstance(before, dict) else {}
    for name, change in patch.items():
        if change is None:
            after.pop(name, None)
        else:
            after[name] = patched(after.get(name), change)
    return after
