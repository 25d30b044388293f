"""Changes to an item's table key or to the field of a value, for which the user must move the stored items."""

from singletable.analysis.serving import misfit, stored_form
from singletable.analysis.stored_keys import table_key
from singletable.base.wording import quoted
from singletable.migration.change import Change
from singletable.migration.transition import Transition
from singletable.model.attribute import Attribute, ValueType
from singletable.model.declaration import Declaration, DeclaredEntity, SchemaPath
from singletable.model.fingerprints import key_fingerprint
from singletable.model.layout import Key, Layout, StoredEntity
from singletable.model.lock import Lock
from singletable.model.template import Slot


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
        elif (was.field, was.path) != (attribute.field, attribute.path):
            description = f"stored items have it {_place(was)}, not {_place(attribute)}"
            keep = f"say `field: {was.field}`, or " if was.field and attribute.path else ""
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

    table_parts = {part.field: part for part in table_key.parts}
    moved = key.map_parts(lambda part: table_parts.get(part.field, part))
    new = moved.map_slots(reformatted)
    is_lost = any(
        now != was and now.type == "N" != now.template.natural_type
        for was, now in zip(moved.parts, new.parts, strict=True)
    )
    return None if is_lost else new
