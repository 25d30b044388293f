"""Carries an edit that needs no work from a migration's target into one of its steps."""

from collections.abc import Collection, Iterator, Sequence

from singletable.migration.entity_change import EntityChange
from singletable.migration.staging import with_passing
from singletable.migration.transition import Transition
from singletable.model.layout import AccessPath, Key, Layout, StoredEntity
from singletable.model.lock import Step


def rebased(layout: Layout, edit: Transition, left: Sequence[Step]) -> Layout:
    """`edit` leads from the old target to the new one. `left` are this layout's step and those after it."""
    old, new = edit.old, edit.new
    lingering = {
        name: access
        for name, access in layout.access_paths.items()
        if access.ready and _is_kept(access, layout, edit, left)
    }
    entities = {name: one for name, one in {**layout.entities, **new.entities}.items() if name not in old.entities}
    reads: dict[str, AccessPath] = {}
    for name, change in edit.entities.items():
        if name in layout.entities:
            own = [access for access in lingering.values() if access.pattern.entity == name]
            entities[name], retyping = _entity(layout.entities[name], change, own)
            reads |= {one.pattern.name: one._replace(key=retyping.in_transit(one.key)) for one in own}
    reads |= {name: one for name, one in lingering.items() if one.pattern.entity not in edit.entities}
    for name, access in new.access_paths.items():
        if name not in reads:
            reads[name] = access._replace(ready=_is_readable(access, layout, edit, left))
    isolation = new.settings.isolation if layout.settings.isolation == old.settings.isolation else "prefix"
    result = Layout(
        new.settings._replace(isolation=isolation),
        new.table._replace(indexes=layout.table.indexes),
        dict(sorted(entities.items())),
        dict(sorted(reads.items())),
    )
    return with_passing(result, Transition(layout, new))


def _is_kept(access: AccessPath, layout: Layout, edit: Transition, left: Sequence[Step]) -> bool:
    """Whether the step goes on reading a pattern as it did, which is not as the new target has it."""
    name = access.pattern.name
    before, after = edit.old.access_paths.get(name), edit.new.access_paths.get(name)
    if before is None or after is None:
        return before is None and after is None
    is_behind = (access.pattern, access.index, access.key.fields) != (before.pattern, before.index, before.key.fields)
    return is_behind or not _is_readable(after, layout, edit, left)


def _is_readable(access: AccessPath, layout: Layout, edit: Transition, left: Sequence[Step]) -> bool:
    pattern = access.pattern
    own = layout.access_paths.get(pattern.name)
    if own and pattern.name in edit.old.access_paths and edit.stays(pattern.name):
        before = edit.old.access_paths[pattern.name]
        if not own.ready or own == before:
            return own.ready
    if access.index and (not layout.table.index_named(access.index) or access.index in {s.creates for s in left}):
        return False
    if any(not one.ready for name in pattern.collections for one in layout.collections().get(name, ())):
        return False
    if pattern.entity not in edit.entities:
        return True
    if pattern.entity not in layout.entities:
        return False
    if not edit.stages_items or not any(pattern.entity in step.backfills for step in left):
        return True
    change, stored = edit.entities[pattern.entity], layout.entities[pattern.entity]
    if access.index is None:
        return all(key.fields != stored.key.fields for key in stored.retired)
    return any(
        one.ready and (one.pattern.entity, one.index) == (pattern.entity, access.index) and _same(change, one, access)
        for one in layout.access_paths.values()
    )


def _same(change: EntityChange, one: AccessPath, other: AccessPath) -> bool:
    return one.key.depends_on <= change.attributes.keys() and change.same(one.key, other.key)


def _entity(
    stored: StoredEntity, change: EntityChange, lingering: Sequence[AccessPath]
) -> tuple[StoredEntity, EntityChange]:
    """The step's entity with the edit, and the change by which its old keys take the new types."""
    old, new = change.old, change.new
    own_keys = [key for key in stored.keys if key not in old.keys]
    own_keys += [claim.key for claim in stored.claims if claim.unsettled]
    needed = set(_used_by((*own_keys, *stored.retired), lingering))
    attributes = dict(stored.attributes)
    for name in old.attributes.keys() | new.attributes.keys():
        was, now, here = old.attributes.get(name), new.attributes.get(name), stored.attributes.get(name)
        if now is None and name not in needed:
            attributes.pop(name, None)
        elif now and (here == was or (was is None and name not in needed)):
            attributes[name] = now
    taken = {one.field for name, one in new.attributes.items() if name in attributes}
    attributes = {
        name: one._replace(field=None) if name not in new.attributes and one.field in taken else one
        for name, one in sorted(attributes.items())
    }
    retyping = EntityChange(stored, stored._replace(attributes=attributes), lingering, change.delimiter)
    held_back = retyping.attributes_in_transit
    attributes = {name: held_back[name] for name in attributes}

    def edited(key: Key) -> Key:
        same = (one for one in new.keys if key in old.keys and change.same(key, one))
        return next(same, None) or retyping.in_transit(key)

    entity = stored._replace(
        attributes=attributes,
        owner=new.owner,
        version=new.version,
        claims=tuple(one._replace(key=(change.same_claim(one, new.claims) or one).key) for one in stored.claims),
        key=new.key if stored.key == old.key else retyping.in_transit(stored.key),
        keys=(*(edited(key) for key in stored.keys if key not in change.dropped), *change.added),
        unsettled=tuple(name for name in stored.unsettled if name in attributes and not attributes[name].optional),
        former=new.former,
    )
    return entity, retyping


def _used_by(keys: Collection[Key], reads: Collection[AccessPath]) -> Iterator[str]:
    for key in (*keys, *(access.key for access in reads)):
        yield from key.depends_on
    for pattern in (access.pattern for access in reads):
        yield from (*pattern.by, *pattern.order, *pattern.filter, *(clause.attribute for clause in pattern.when))
        yield from () if isinstance(pattern.returns, str) else pattern.returns
