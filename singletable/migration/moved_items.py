"""Changes that no update to an item can carry out: its table key, or the field that holds a value."""

from singletable.analysis.serving import misfit, stored_form
from singletable.base.wording import quoted
from singletable.migration.change import Change
from singletable.model.declaration import Declaration, DeclaredEntity
from singletable.model.layout import Key, Layout, StoredEntity
from singletable.planner.stored_keys import table_key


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
            moved_key = _on_table_key(access.key, key)
            if vacated.intersection(access.key.fields) or misfit(moved_key, access.pattern, entities[name].attributes):
                del reads[pattern]
            else:
                reads[pattern] = access._replace(key=moved_key)
    return locked._replace(entities=entities, access_paths=reads), changes


def _moves(old: StoredEntity, declared: DeclaredEntity, key: Key) -> list[Change]:
    name, path = declared.name, ("entities", declared.name)
    way_on = f"undo it; or move the stored items yourself, then run `singletable lock --allow-breaking {name}`"
    changes = []
    if stored_form(old.key, {}) != stored_form(key, {}):
        before, after = (" / ".join(quoted(template.text) for template in one.templates) for one in (old.key, key))
        what = f"from {before} to {after}" if before != after else f"({after}) in how it spells its values"
        description = f"its table key changes {what}, which strands every stored item"
        changes.append(Change(name, description, "breaking", (*path, "key"), way_on, name))
    for attribute in declared.attributes.values():
        was = old.attributes.get(attribute.name)
        if was and was.field != attribute.field:
            description = f"stored items have it in {was.field or 'keys only'}, not in {attribute.field or 'keys only'}"
            at = (*path, "attributes", attribute.name)
            changes.append(Change(f"{name}.{attribute.name}", description, "breaking", at, way_on, name))
    return changes


def _moved(old: StoredEntity, declared: DeclaredEntity, key: Key) -> StoredEntity:
    attributes = {
        name: one._replace(field=declared.attributes[name].field) if name in declared.attributes else one
        for name, one in old.attributes.items()
    }
    attributes |= {name: declared.attributes[name] for name in key.names}
    return old._replace(
        attributes=dict(sorted(attributes.items())),
        key=key,
        keys=tuple(_on_table_key(other, key) for other in old.keys),
    )


def _on_table_key(key: Key, table_key: Key) -> Key:
    """The key, with those of its parts that are the table's own taken from the new table key."""
    table_parts = {part.field: part for part in table_key.parts}
    return key.map_parts(lambda part: table_parts.get(part.field, part))
