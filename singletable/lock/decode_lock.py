"""A lock's JSON document as a whole `Lock`, with its migration."""

from singletable.lock import shape
from singletable.lock.decode_layout import decode_layout
from singletable.lock.patch import patched
from singletable.lock.shape import Document, ShapeError, damaged
from singletable.model.layout import Layout
from singletable.model.lock import Lock, Migration, Step


def decode_lock(document: Document, source: str) -> Lock:
    layout = _whole(decode_layout(document, source))
    try:
        migration = _migration(document, source) if "migration" in document else None
    except ShapeError as error:
        raise damaged(source, f"in the migration, {error}") from None
    except RecursionError:
        raise damaged(source, "its migration is nested too deeply") from None
    return Lock(document["name"], layout, document.get("step", 0), migration, tuple(document.get("dropped", ())))


def _migration(document: Document, source: str) -> Migration:
    migration = shape.MIGRATION.check(document["migration"])
    position, steps, patches = migration["position"], migration["steps"], migration["ahead"]
    if not 1 <= position <= len(steps):
        raise ShapeError(f"position {position} is not one of its {len(steps)} steps")
    if len(patches) != len(steps) - position + 1:
        raise ShapeError(f"step {position} of {len(steps)} needs {len(steps) - position + 1} layouts ahead")
    members = {name: document[name] for name in shape.LAYOUT.kinds if name in document}
    ahead = []
    for number, patch in enumerate(patches, position):
        members = shape.LAYOUT.check(patched(members, patch))
        ahead.append(_whole(decode_layout({"name": document["name"], **members}, f"{source} (after step {number})")))
    return Migration(position, tuple(_step(shape.STEP.check(step)) for step in steps), tuple(ahead))


def _step(step: Document) -> Step:
    lists = (tuple(step.get(name, ())) for name in ("backfills", "cleans", "causes"))
    return Step(step["description"], step.get("creates"), step.get("drops"), *lists)


def _whole(layout: Layout) -> Layout:
    return layout._replace(entities=dict(layout.entities), access_paths=dict(layout.access_paths))
