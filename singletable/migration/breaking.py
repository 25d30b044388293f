"""Changes that no steps can stage: to the table, to an index, to an item's table key or to the field of a value."""

from collections.abc import Iterator

from singletable.analysis.serving import misfit, stored_form
from singletable.analysis.stored_keys import table_key
from singletable.base.wording import listed, quoted
from singletable.migration.change import Change
from singletable.migration.transition import Transition
from singletable.model.attribute import Attribute, KeyType, ValueType
from singletable.model.declaration import Declaration, DeclaredEntity, SchemaPath, pattern_path
from singletable.model.fingerprints import key_fingerprint
from singletable.model.key_condition import Rendering, rendering
from singletable.model.layout import Key, KeyPart, Layout, StoredEntity
from singletable.model.lock import Lock
from singletable.model.table import Index
from singletable.model.template import Slot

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
        yield Change(
            name, "an LSI can be neither added, changed nor removed on a table that exists", "breaking", path, remedy
        )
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


def follow_moves(locked: Layout, declaration: Declaration) -> tuple[Layout, list[Change]]:
    """The breaking changes, and the layout as it is once the user has moved the items accordingly."""
    entities, reads, changes = dict(locked.entities), dict(locked.access_paths), []
    for name, declared in declaration.entities.items():
        old = locked.entities.get(name)
        key = table_key(declared, declaration.settings)
        if old is None or not (found := _moves(old, declared, key)):
            continue
        changes += found
        entities[name] = _moved(old, declared, key)
        vacated = {one.field for one in old.attributes.values()} - {one.field for one in declared.attributes.values()}
        for pattern, access in locked.access_paths.items():
            if access.pattern.entity != name:
                continue
            moved_key = _moved_key(access.key, key, declared)
            if (
                not moved_key
                or vacated.intersection(access.key.fields)
                or misfit(moved_key, access.pattern, entities[name].attributes)
            ):
                del reads[pattern]
            else:
                reads[pattern] = access._replace(key=moved_key)
    return locked._replace(entities=entities, access_paths=reads), changes


def moved_keys(lock: Lock, old: Layout, transition: Transition) -> dict[str, tuple[str, ...]]:
    """The lock's `moves`, with one more for each entity whose items were moved or whose table key is respelled."""
    moves, new = dict(lock.moves), transition.new
    for name in sorted(old.entities.keys() & new.entities.keys()):
        was, now = (key_fingerprint(one, one.key) for one in (old.entities[name], new.entities[name]))
        if was != now or name in transition.moved:
            moves[now] = (*lock.moves.get(was, ()), was)
    return moves


def _moves(old: StoredEntity, declared: DeclaredEntity, key: Key) -> list[Change]:
    name, path = declared.name, ("entities", declared.name)
    remedy = f"undo it; or move the stored items yourself, then run `singletable lock --allow-breaking {name}`"
    changes = []
    if stored_form(old.key, {}) != stored_form(key, {}):
        before, after = (" / ".join(quoted(template.text) for template in one.templates) for one in (old.key, key))
        what = f"from {before} to {after}" if before != after else f"({after}) in how it spells its values"
        description = f"its table key changes {what}, which strands every stored item"
        changes.append(Change(name, description, "breaking", (*path, "key"), remedy, name))
    for attribute in declared.attributes.values():
        if (was := old.attributes.get(attribute.name)) is None:
            continue
        at: SchemaPath = (*path, "attributes", attribute.name)
        keep = ""
        if _is_reformatted(was.value_type, attribute.value_type):
            formats = [one.value_type.format or "millis" for one in (was, attribute)]
            description = f"stored items have it in the format {formats[0]}, not {formats[1]}"
            at = (*at, "format")
        elif was.path != attribute.path:
            description = f"stored items have it {_place(was)}, not {_place(attribute)}"
            keep = f"say `field: {was.field}`, or " if was.field else ""
        elif was.field != attribute.field:
            description = f"stored items have it in {was.field or 'keys only'}, not in {attribute.field or 'keys only'}"
        else:
            continue
        changes.append(Change(f"{name}.{attribute.name}", description, "breaking", at, keep + remedy, name))
    return changes


def _place(attribute: Attribute) -> str:
    return f"inside the map {attribute.path[0]}" if attribute.path else f"in {attribute.field or 'keys only'}"


def _is_reformatted(old: ValueType, new: ValueType) -> bool:
    return old.type == new.type and old.format != new.format


def _as_moved(old: Attribute, new: Attribute) -> Attribute:
    is_reformatted = _is_reformatted(old.value_type, new.value_type)
    return old._replace(field=new.field, path=new.path, value_type=(new if is_reformatted else old).value_type)


def _moved(old: StoredEntity, declared: DeclaredEntity, key: Key) -> StoredEntity:
    attributes = {
        name: _as_moved(one, declared.attributes[name]) if name in declared.attributes else one
        for name, one in old.attributes.items()
    }
    attributes |= {name: declared.attributes[name] for name in key.names}
    return old._replace(
        attributes=dict(sorted(attributes.items())),
        key=key,
        keys=tuple(filter(None, (_moved_key(other, key, declared) for other in old.keys))),
    )


def _moved_key(key: Key, table_key: Key, declared: DeclaredEntity) -> Key | None:
    """The key as moved items have it, with times in their new formats. None if it is a Number and they are not."""

    def reformatted(slot: Slot) -> Slot:
        new = declared.attributes[slot.name].value_type if slot.name in declared.attributes else slot.value_type
        return slot._replace(value_type=new) if _is_reformatted(slot.value_type, new) else slot

    moved = _on_table_key(key, table_key)
    new = moved.map_slots(reformatted)
    is_lost = any(
        now != was and now.type == "N" != now.template.natural_type
        for was, now in zip(moved.parts, new.parts, strict=True)
    )
    return None if is_lost else new


def _on_table_key(key: Key, table_key: Key) -> Key:
    """The key, with those of its parts that are the table's own taken from the new table key."""
    table_parts = {part.field: part for part in table_key.parts}
    return key.map_parts(lambda part: table_parts.get(part.field, part))
