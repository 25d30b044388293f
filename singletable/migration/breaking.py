"""Changes to the table or to an index that no steps can stage."""

from collections.abc import Iterator

from singletable.base.wording import listed
from singletable.migration.change import Change
from singletable.migration.transition import Transition
from singletable.model.attribute import KeyType
from singletable.model.declaration import pattern_path
from singletable.model.key_condition import Rendering, rendering
from singletable.model.layout import Key, KeyPart
from singletable.model.table import Index

_NEW_TABLE = "undo it; or make a new table from a copy of the schema under another `name`, and copy the items over"


def breaking_changes(transition: Transition) -> Iterator[Change]:
    old, new = transition.old, transition.new
    if old.table.key_fields != new.table.key_fields:
        description = "its key fields or their types change, which replaces the table"
        yield Change("table", description, "breaking", ("table",), _NEW_TABLE)
    if old.settings.delimiter != new.settings.delimiter:
        description = "its delimiter changes, and with it what stored keys mean"
        yield Change("table", description, "breaking", ("table", "delimiter"), _NEW_TABLE)
    elif old.table.key_fields == new.table.key_fields and old.record_key != new.record_key:
        description = "the key of its record changes, and the table would no longer know which keys it holds"
        yield Change("table", description, "breaking", ("table", "record"), "undo it")
    if old.table.ttl and new.table.ttl and old.table.ttl != new.table.ttl:
        remedy = "remove `ttl`, lock and deploy, which turns it off; an hour later, set the new one"
        description = "its TTL attribute changes, which DynamoDB cannot do in one update"
        yield Change("table", description, "breaking", ("table", "ttl"), remedy)
    for name in dict.fromkeys(index.name for index in (*old.table.indexes, *new.table.indexes)):
        yield from _index(name, old.table.index_named(name), new.table.index_named(name))
    if transition.stages_items:
        yield from _pinned_fields(transition)


def _index(name: str, old: Index | None, new: Index | None) -> Iterator[Change]:
    if old == new:
        return
    path = ("table", "indexes", name)
    if any(index and index.local for index in (old, new)):
        remedy = "undo it, and use a GSI for what is new"
        description = "an LSI can be neither added, changed nor removed on a table that exists"
        yield Change(name, description, "breaking", path, remedy)
    elif old and new:
        what = "projection" if old.key_fields == new.key_fields else "key"
        remedy = (
            f"declare the changed index under a new name and pin its patterns to that; {name} is then dropped in steps"
        )
        yield Change(name, f"its {what} changes, and a GSI cannot be edited", "breaking", path, remedy)


def _pinned_fields(transition: Transition) -> Iterator[Change]:
    for access in transition.new.access_paths.values():
        change = transition.entities.get(access.pattern.entity)
        if change is None or access.key not in change.added:
            continue
        if fields := [field for old in change.dropped for field in _contested(old, access.key)]:
            yield Change(
                access.pattern.name,
                f"its new key is pinned to {listed(fields)}, where stored items have another until they are backfilled",
                "breaking",
                (*pattern_path(access.pattern), "index"),
                "remove the pin, or pin it to an index with other fields; after that migration it can move back",
            )


def _contested(old: Key, new: Key) -> list[str]:
    if old.fields == new.fields:
        return list(new.fields)
    stored = {part.field: _spelling(part) for part in old.parts}
    return [part.field for part in new.parts if part.field in stored and stored[part.field] != _spelling(part)]


def _spelling(part: KeyPart) -> tuple[KeyType, Rendering]:
    return part.type, rendering(part.template, {})
