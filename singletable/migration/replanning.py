"""The lock that follows another when the schema has changed, at rest or during a migration."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from singletable.migration.breaking import breaking_changes
from singletable.migration.change import Change, Risk
from singletable.migration.differences import list_changes
from singletable.migration.moves import follow_moves, moved_keys
from singletable.migration.rebasing import rebased
from singletable.migration.renames import Renames, follow_renames
from singletable.migration.staging import State, stage, states_of, with_brought_keys
from singletable.migration.timeline import Timeline
from singletable.migration.transition import Transition, with_former_fields
from singletable.model.declaration import Declaration
from singletable.model.fingerprints import key_fingerprint
from singletable.model.layout import Key, Layout
from singletable.model.lock import BACK_OUT, REPACK, Lock, Migration
from singletable.planner.repack import repacked
from singletable.planner.stages import Design, design


class Edit(NamedTuple):
    """A schema planned against one locked layout. `refused` are the breaking changes that were not allowed."""

    planned: Design
    transition: Transition
    renames: Renames
    changes: tuple[Change, ...]
    refused: list[Change]

    @property
    def needs_work(self) -> bool:
        return bool(self.refused or self.transition.moved or Timeline.of(self.transition).length)

    @property
    def causes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(change.subject for change in self.changes if change.risk != "safe"))


class Successor(NamedTuple):
    """The next lock, with the states to prove. Where the edit is refused, or an `obstacle` is named, it is the same."""

    lock: Lock
    edit: Edit
    states: Collection[State] = ()
    obstacle: str | None = None


def successor(lock: Lock, declaration: Declaration, repack: bool, allow_breaking: Collection[str]) -> Successor:
    edit = _edit(lock.target, declaration, lock.dropped, repack, allow_breaking)
    lock = lock._replace(name=declaration.name)
    if lock.migration:
        return _during(lock, lock.migration, declaration, edit, repack)
    transition = edit.transition
    moves = moved_keys(lock, edit.renames.applied(lock.layout), transition)
    unstaged = lock._replace(layout=transition.new, moves=moves)
    if edit.refused:
        return Successor(unstaged, edit)
    staged, states = stage(transition, unstaged, (*edit.causes, *([REPACK] if repack else ())))
    return Successor(staged.following(lock), edit, states)


def _edit(
    locked: Layout,
    declaration: Declaration,
    dropped: Collection[str],
    repack: bool = False,
    allow_breaking: Collection[str] = (),
    beside: Layout | None = None,
) -> Edit:
    """New keys keep clear of those that are read in `beside`."""
    renames, renamed = follow_renames(locked, declaration, allow_breaking)
    old, moves = follow_moves(renames.applied(locked), declaration)
    planned = design(declaration, _with_leaving(old, renames.applied(beside)) if beside else old, dropped=dropped)
    if repack:
        planned = repacked(planned, design(declaration), declaration, old, dropped)
    layout = with_former_fields(planned.layout, old)
    transition = Transition(old, layout, {change.entity for change in moves if change.entity})
    return Edit(planned, transition, renames, *list_changes(transition, renamed, moves, allow_breaking))


def _during(lock: Lock, migration: Migration, declaration: Declaration, edit: Edit, repack: bool) -> Successor:
    def refuse(obstacle: str) -> Successor:
        return Successor(lock, edit._replace(refused=[]), obstacle=obstacle)

    if repack:
        return refuse("a repack needs a migration of its own")
    origin = migration.origin
    # A repack changes no schema, so every schema fits the layout from before it.
    if origin and (edit.needs_work or REPACK not in migration.current.causes):
        undone = _edit(origin, declaration, _unavailable(lock))
        if not undone.needs_work and not undone.renames.clash_in(lock.layout):
            return _backed_out(lock, migration, undone)
    if edit.refused:
        return Successor(lock, edit)
    if edit.transition.moved:
        return refuse("items cannot move to other keys or fields while it runs")
    if taken := edit.renames.clash_in(lock.layout) or _reused_name(lock, edit):
        return refuse(f"it still uses the name {taken} for what is on its way out")
    if not edit.needs_work:
        return _rebased(lock, migration, edit)
    if origin is None:
        return refuse("this edit needs a migration, and one that began in lock format 1 keeps its own steps")
    if not _is_at_expand(migration):
        return refuse("this edit needs a migration, and can join one only before its switch")
    return _joined(lock, migration, origin, declaration, edit)


def _rebased(lock: Lock, migration: Migration, edit: Edit) -> Successor:
    """The same steps at the same position, each with the edit."""
    transition, renames = edit.transition, edit.renames
    steps = tuple(renames.applied_to_step(step) for step in migration.steps)
    left = steps[migration.position - 1 :]
    before = [renames.applied(layout) for layout in (lock.layout, *migration.ahead[:-1])]
    layouts = [rebased(layout, transition, left[number:]) for number, layout in enumerate(before)]
    origin = migration.origin and _ready(rebased(renames.applied(migration.origin), transition, steps))
    migration = Migration(migration.position, steps, (*layouts[1:], transition.new), origin)
    after = with_brought_keys(lock._replace(layout=layouts[0], migration=migration), transition)
    states = states_of(Transition(_ready(before[0]), transition.new), layouts, migration.position)
    return Successor(after.following(lock), edit, states)


def _backed_out(lock: Lock, migration: Migration, undone: Edit) -> Successor:
    """A migration from the step in force to the layout from before the abandoned one, which may need no step."""
    renames = undone.renames
    in_force = _ready(renames.applied(lock.layout))
    transition = Transition(
        in_force,
        with_former_fields(undone.transition.new, in_force),
        incomplete=_incomplete(lock, migration, renames),
        backs_out=True,
    )
    changes, refused = list_changes(transition, [one for one in undone.changes if one.risk == "safe"], (), ())
    risk: Risk = "several-deployments" if Timeline.of(transition).length else "safe"
    undoing = Change("migration", "the edit that began it is undone, so it is backed out", risk, ())
    edit = Edit(undone.planned, transition, renames, (undoing, *dict.fromkeys(changes)), refused)
    if refused:
        return Successor(lock, edit)
    returning = {index.name for index in transition.creates}
    dropped = tuple(name for name in lock.dropped if name not in returning)
    unstaged = lock._replace(layout=transition.new, migration=None, dropped=dropped)
    after, states = stage(transition, unstaged, (BACK_OUT, *edit.causes[1:]), origin=renames.applied(lock.target))
    return Successor(after.following(lock), edit, states)


def _joined(lock: Lock, migration: Migration, origin: Layout, declaration: Declaration, edit: Edit) -> Successor:
    """One migration for both edits. The step in force keeps its GSI, since a table may not have had that step yet."""
    refusal = Successor(lock, edit)
    edit = _edit(lock.target, declaration, _unavailable(lock), beside=lock.layout)
    renames, current = edit.renames, migration.current
    in_force, origin, new = _ready(renames.applied(lock.layout)), renames.applied(origin), edit.transition.new
    if touched := _touched(origin, edit.transition):
        return refusal._replace(obstacle=f"this edit changes the keys of {touched}, which it is changing already")
    if current.creates and new.table.index_named(current.creates):
        indexes = tuple(index for index in in_force.table.indexes if index.name != current.creates)
        in_force = in_force._replace(table=in_force.table._replace(indexes=indexes))
    left = [renames.applied_to_step(step) for step in migration.steps[migration.position - 1 :]]
    transition = Transition(
        in_force,
        with_former_fields(new, in_force),
        incomplete=_incomplete(lock, migration, renames),
        unchecked={name for step in left for name in step.backfills},
        first=current.creates,
    )
    if edit.refused or any(breaking_changes(transition)):
        return refusal._replace(obstacle="this edit needs fields or an index that it is changing already")
    unstaged = lock._replace(layout=transition.new, migration=None, step=lock.step - 1)
    after, states = stage(transition, unstaged, tuple(dict.fromkeys((*current.causes, *edit.causes))), origin=origin)
    after = after._replace(step=lock.step)
    if after.migration:
        steps = (*migration.steps[: migration.position - 1], *after.migration.steps)
        after = after._replace(migration=after.migration._replace(position=migration.position, steps=steps))
    edit = edit._replace(transition=replace(edit.transition, new=transition.new))
    return Successor(after.following(lock), edit, states)


def _is_at_expand(migration: Migration) -> bool:
    left = migration.steps[migration.position - 1 :]
    is_first = migration.position == 1 and not (migration.current.cleans or migration.current.drops)
    return is_first or any(step.creates or step.backfills for step in left)


def _touched(origin: Layout, edit: Transition) -> str | None:
    """An entity for which the edit puts another key in the place of one that the migration brings."""
    begun = Transition(origin, edit.old).entities
    for name, change in edit.entities.items():
        if name in begun and change.added and any(key in begun[name].added for key in change.dropped):
            return name
    return None


def _reused_name(lock: Lock, edit: Edit) -> str | None:
    """A new entity's name, if an entity whose items are still being removed has it."""
    arriving = edit.transition.new.entities.keys() - edit.transition.old.entities.keys()
    return min(arriving & edit.renames.applied(lock.layout).entities.keys(), default=None)


def _incomplete(lock: Lock, migration: Migration, renames: Renames) -> dict[str, list[Key]]:
    """The keys that the step in force writes, and that stored items may lack on some table."""
    layout = renames.applied(lock.layout)
    revision = lock._replace(layout=layout).revision
    # What a backing out started from was never reached.
    origin = None if BACK_OUT in migration.current.causes else migration.origin
    complete = {key_fingerprint(one, key) for one in (origin.entities.values() if origin else ()) for key in one.keys}
    unsure = {name: set(one.added) - one.read_keys - complete for name, one in revision.entities.items()}
    return {
        name: [key for key in entity.keys if key_fingerprint(entity, key) in unsure.get(name, ())]
        for name, entity in layout.entities.items()
    }


def _unavailable(lock: Lock) -> tuple[str, ...]:
    """The names that no new GSI may have."""
    return *lock.dropped, *(index.name for layout in (lock.layout, lock.target) for index in layout.table.indexes)


def _ready(layout: Layout) -> Layout:
    return layout._replace(access_paths={name: one for name, one in layout.access_paths.items() if one.ready})


def _with_leaving(target: Layout, in_force: Layout) -> Layout:
    """For the planner: the target, and under names that no pattern has, the reads that have yet to leave their GSIs."""
    staying = {(one.pattern.entity, one.index) for one in target.access_paths.values()}
    leaving = {
        f"{name}\0": access._replace(pattern=access.pattern._replace(name=f"{name}\0", collections=()))
        for name, access in _ready(in_force).access_paths.items()
        if access.index
        and target.table.index_named(access.index)
        and (access.pattern.entity, access.index) not in staying
    }
    entities = {
        name: entity._replace(attributes={**in_force.entities.get(name, entity).attributes, **entity.attributes})
        for name, entity in {**in_force.entities, **target.entities}.items()
    }
    return target._replace(entities=entities, access_paths={**target.access_paths, **leaving})
