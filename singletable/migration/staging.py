"""The layout at each step of a migration."""

from collections.abc import Sequence

from singletable.analysis.item_sets import Attributes
from singletable.base.wording import natural_order
from singletable.migration.entity_change import EntityChange
from singletable.migration.timeline import Timeline, describe_step
from singletable.migration.transition import Transition
from singletable.model.fingerprints import claim_fingerprint, key_fingerprint, value_fingerprint
from singletable.model.layout import AccessPath, Claim, Layout, StoredEntity
from singletable.model.lock import Lock, Migration

State = tuple[str, Layout]
"""A layout to prove, and when it holds."""


def stage(
    transition: Transition, unstaged: Lock, causes: tuple[str, ...], origin: Layout | None = None
) -> tuple[Lock, list[State]]:
    """The lock at the first of the steps that lead to `unstaged`, if it takes any, and the states to prove."""
    timeline = Timeline.of(transition)
    layouts = [_layout_at(transition, timeline, step) for step in range(1, max(timeline.length, 1) + 1)]
    lock = with_brought_keys(unstaged, transition)
    if timeline.length:
        steps = tuple(describe_step(transition, timeline, step, causes) for step in range(1, timeline.length + 1))
        migration = Migration(1, steps, (*layouts[1:], transition.new), origin or transition.old)
        dropped = (*lock.dropped, steps[0].drops) if steps[0].drops else lock.dropped
        lock = lock._replace(layout=layouts[0], step=lock.step + 1, migration=migration, dropped=dropped)
    return lock, states_of(transition, layouts)


def with_brought_keys(lock: Lock, transition: Transition) -> Lock:
    """Adds to the lock's `added` the fingerprints of the keys, defaults and claims that the transition brings."""
    brought = set(lock.added)
    for change in transition.entities.values():
        new = change.new
        filled = (new.attributes[name] for name in change.tightened)
        brought.update(key_fingerprint(new, key) for key in change.added)
        brought.update(value_fingerprint(new, one.field) for one in filled if one.field and one.default is not None)
        brought.update(claim_fingerprint(new, claim) for claim in change.added_claims)
    return lock._replace(added=tuple(sorted(brought)))


def _layout_at(transition: Transition, timeline: Timeline, step: int) -> Layout:
    old, new = transition.old, transition.new
    absent = {index.name for index in (*transition.creates[step:], *transition.drops[: timeline.drops_by(step)])}
    indexes = sorted((*new.table.indexes, *transition.drops), key=lambda index: natural_order(index.name))
    table = new.table._replace(indexes=tuple(index for index in indexes if index.name not in absent))
    reads = {
        name: _read_at(transition, access, switched=step >= timeline.switch)
        for name, access in new.access_paths.items()
    }
    entities = dict(new.entities)
    if transition.stages_items:
        entities |= {name: _entity_at(change, timeline, step) for name, change in transition.entities.items()}
        if step <= timeline.contract:
            entities |= {name: old.entities[name]._replace(removed=True) for name in transition.removed}
    else:
        leaving = {index.field_names for index in transition.drops if index.name not in absent}
        for name, change in transition.entities.items():
            entities[name] = change.new._replace(retired=tuple(key for key in change.dropped if key.fields in leaving))
    # Old keys were proved under the old isolation, and share their GSIs until they are gone.
    settings = new.settings._replace(isolation="prefix") if old.settings.isolation == "prefix" else new.settings
    layout = Layout(settings, table, dict(sorted(entities.items())), reads)
    return with_passing(layout, transition)


def with_passing(layout: Layout, transition: Transition) -> Layout:
    """Marks the entities whose items may lie in a collection's partition without being read with it there."""
    memberships = _memberships(transition.old) | _memberships(transition.new)
    passing = {name: set(entity.passing) for name, entity in transition.old.entities.items()}
    for entity, collection, _ in memberships - _memberships(layout):
        passing.setdefault(entity, set()).add(collection)
    entities = {
        name: entity._replace(passing=tuple(sorted(passing.get(name, ())))) for name, entity in layout.entities.items()
    }
    return layout._replace(entities=entities)


def _memberships(layout: Layout) -> set[tuple[str, str, str | None]]:
    reads = [access for access in layout.access_paths.values() if access.ready]
    return {(access.pattern.entity, name, access.index) for access in reads for name in access.pattern.collections}


def _read_at(transition: Transition, access: AccessPath, *, switched: bool) -> AccessPath:
    name = access.pattern.name
    if switched or name not in transition.waiting:
        return access
    old = transition.old.access_paths.get(name)
    if old and transition.stages_items and not transition.stays(name):
        return _lingering(transition, old)
    return access._replace(ready=False)


def _lingering(transition: Transition, access: AccessPath) -> AccessPath:
    change = transition.entities.get(access.pattern.entity)
    return access._replace(key=change.in_transit(access.key)) if change else access


def _entity_at(change: EntityChange, timeline: Timeline, step: int) -> StoredEntity:
    new = change.new
    old_typed = [*change.old_typed_keys(), *change.still_retired] if step <= timeline.backfill else []
    if step < timeline.contract or not timeline.contract:
        attributes = change.attributes_in_transit
        return new._replace(
            attributes=attributes,
            key=change.in_transit(change.old.key),
            keys=(*map(change.in_transit, change.old.keys), *change.unwritten),
            retired=tuple(dict.fromkeys(old_typed)),
            unsettled=_unsettled(change, attributes),
            claims=_claims_in_transit(change, switched=step >= timeline.switch),
        )
    if step > timeline.contract or not change.dropped:
        return new
    leaving = {name: one._replace(optional=True) for name, one in change.attributes.items() if one.field}
    attributes = dict(sorted({**leaving, **new.attributes}.items()))
    return new._replace(attributes=attributes, retired=tuple(map(change.in_transit, change.dropped)))


def _claims_in_transit(change: EntityChange, *, switched: bool) -> tuple[Claim, ...]:
    """Old claims are written until contract, so that a value is never without one that all writers respect."""
    claims = {
        one.name: one._replace(unsettled=not switched and one in change.added_claims) for one in change.new.claims
    }
    for claim in change.dropped_claims:
        name = claim.name
        while name in claims:
            name += " (old)"
        claims[name] = Claim(name, claim.key, unsettled=True)
    return tuple(claims[name] for name in sorted(claims))


def _unsettled(change: EntityChange, attributes: Attributes) -> tuple[str, ...]:
    """Required now, but not of the writers before this migration, or not of those after it."""

    def is_required(name: str, among: Attributes) -> bool:
        return name in among and not among[name].optional

    sides = (change.old.attributes, change.new.attributes)
    return tuple(
        name
        for name in attributes
        if is_required(name, attributes)
        and (name in change.old.unsettled or not all(is_required(name, side) for side in sides))
    )


def states_of(transition: Transition, layouts: Sequence[Layout], position: int = 1) -> list[State]:
    """Each step, and each step's items as the readers that are one deployment behind find them.

    A step's layout holds all that the step before it writes, so its own proof covers the other direction.
    """
    states = []
    # The locked paths, as code that is one deployment behind the first step reads them.
    locked = transition.old.access_paths if transition.stages_items else {}
    behind = {name: _lingering(transition, access) for name, access in locked.items()}
    for number, layout in enumerate(layouts, position):
        if layout != transition.new:
            states.append((f"at step {number} of the migration", layout))
        if any(access.ready and layout.access_paths.get(name) != access for name, access in behind.items()):
            lagging = with_passing(layout._replace(access_paths=behind), transition)
            states.append(("while the previous release still runs", lagging))
        behind = dict(layout.access_paths)
    return states
