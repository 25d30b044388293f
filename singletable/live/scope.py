"""What a backfill may write.

A stored key that differs from the schema's may be the right one, since a schema written by hand can approximate an
application's keys. So it is changed only by the migration that is about it, or on request. At a migration's step,
writers may also still be one step behind.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from singletable.base.errors import InputError
from singletable.base.wording import listed
from singletable.keys import Inspection, Keys
from singletable.keys.rendering import Item
from singletable.live.tally import Fault
from singletable.model.fingerprints import CLAIM_PREFIX, key_fingerprint
from singletable.model.layout import Layout, StoredEntity
from singletable.model.lock import Lock, Migration
from singletable.rules.data import leftover_item, missing_claim, missing_key, orphaned_claim, retired_key, stale_key

Fields = frozenset[tuple[str, str]]
"""(entity, field) pairs."""

KEY_FAULTS = (missing_key.RULE.id, stale_key.RULE.id)


class BackfillScope(NamedTuple):
    """The limits of a backfill at a lock's step. The sets of text hold entities' names."""

    layout: Layout
    own_fields: Mapping[str, list[frozenset[str]]]
    """For each key of an entity, the fields that hold that key alone."""
    rewrite: frozenset[str] = frozenset()
    """Any of their keys may be changed."""
    waiting: frozenset[str] = frozenset()
    """They get a key that not every writer writes yet."""
    lingering: frozenset[str] = frozenset()
    """They keep their retired keys for now."""
    in_use: Fields = frozenset()
    """The fields that queries rely on already."""
    migrating: Fields = frozenset()
    """The fields that this step's backfill is for, and may change."""
    adopts: bool = False
    """The migration adopts a table whose items may have keys of their own in `migrating`, which are then protected."""
    only: Fields | None = None
    """If given, no other field is written, apart from the retired keys of entities that are not `lingering`."""
    claiming: frozenset[str] = frozenset()
    """Their claims are being backfilled."""
    releasing: frozenset[str] = frozenset()
    """Their retired claims are being deleted."""

    def repair(self, keys: Keys, item: Item, inspection: Inspection) -> dict[str, Any] | None:
        """The update that is allowed, for a backfill and for Bulk Executor alike."""
        if not inspection.repairable or inspection.entity in self.waiting:
            return None
        return keys.repair(item, keep_retired=inspection.entity in self.lingering, leave=self.withheld(inspection))

    def withheld(self, inspection: Inspection) -> set[str]:
        """The fields of an item that are written only with `--rewrite`. A key is written whole, or not at all."""
        name = inspection.entity
        if name is None or name in self.rewrite or name in self.waiting or not inspection.repairable:
            return set()
        entity, differing = self.layout.entities[name], {*inspection.missing_keys, *inspection.stale_keys}
        protected = self._needing_rewrite(name, inspection.missing_keys, inspection.stale_keys)
        keys = [key for key in entity.keys if not protected.isdisjoint(key.fields)]
        withheld = differing.intersection(field for key in keys for field in key.fields)
        if self.only is not None:
            withheld.update(field for field in differing if (name, field) not in self.only)
            keys = [key for key in entity.keys if not withheld.isdisjoint(key.fields)]
        is_key_only = any(entity.attributes[one].holding_field is None for key in keys for one in key.names)
        if is_key_only and name not in self.lingering:
            # The retired key may be the last to hold a value that is stored nowhere but in keys.
            withheld.update(inspection.retired_keys)
        return withheld

    def examines(self, fault: Fault) -> bool:
        """Whether a run is concerned with this fault of a claim."""
        is_released = fault.rule == orphaned_claim.RULE.id and fault.entity in self.releasing
        return self.only is None or fault.entity in self.claiming or is_released

    def may_repair(self, fault: Fault) -> bool:
        """Whether it may write or delete that claim. One that the lock does not know may be newer code's."""
        if fault.cause == orphaned_claim.UNDECLARED:
            return fault.entity in self.releasing | self.rewrite
        return fault.rule == orphaned_claim.RULE.id or fault.entity not in self.waiting

    def needs_rewrite(self, fault: Fault) -> bool:
        """Whether a backfill repairs this fault only with `--rewrite`."""
        if fault.rule not in KEY_FAULTS:
            return False
        missing, stale = (fault.cause, ()) if fault.rule == missing_key.RULE.id else ((), fault.cause)
        return bool(self._needing_rewrite(fault.entity, missing, stale))

    @property
    def purpose(self) -> Fields:
        """The fields that must be right before the migration can go on."""
        return self.migrating if self.only is None else self.only

    def is_migrating(self, fault: Fault) -> bool:
        if fault.rule in (missing_claim.RULE.id, orphaned_claim.RULE.id):
            return fault.entity in (self.claiming if fault.rule == missing_claim.RULE.id else self.releasing)
        return fault.rule in KEY_FAULTS and any((fault.entity, field) in self.purpose for field in fault.cause)

    def defers(self, fault: Fault) -> bool:
        """Whether a backfill repairs this fault, but not yet."""
        return fault.rule in (*KEY_FAULTS, missing_claim.RULE.id) and fault.entity in self.waiting

    def expects(self, fault: Fault) -> bool:
        """Whether items are meant to have this fault until a later step."""
        if self.defers(fault) and fault.rule == missing_claim.RULE.id:
            return any(
                one.unsettled and one.attributes == fault.cause for one in self.layout.entities[fault.entity].claims
            )
        if self.defers(fault):
            return not any((fault.entity, f) in self.in_use for f in fault.cause)
        return fault.rule in (retired_key.RULE.id, leftover_item.RULE.id) and fault.entity in self.lingering

    def _needing_rewrite(self, name: str, missing: Iterable[str], stale: Iterable[str]) -> set[str]:
        """Stale fields, and missing halves: writing half a key is a usual way to keep an item out of an index."""
        absent = set(missing)
        halves = [field for own in self.own_fields[name] if not own <= absent for field in own & absent]
        # A const or a default is stale only where it is NULL, and then nothing is lost.
        changed = set(stale).difference(_filled_fields(self.layout.entities[name]))
        return {field for field in (*changed, *halves) if self.adopts or (name, field) not in self.migrating}


def scope_of(lock: Lock, rewrite: Iterable[str] = ()) -> BackfillScope:
    layout = lock.layout
    scope = BackfillScope(
        layout, {name: _own_fields(entity) for name, entity in layout.entities.items()}, frozenset(rewrite)
    )
    for name in sorted(scope.rewrite.difference(layout.entities)):
        raise InputError(f"--rewrite {name}: there is no such entity; the lock has {listed(list(layout.entities))}")
    if lock.migration is None:
        return scope
    current, later = lock.migration.current, lock.migration.steps[lock.migration.position :]
    waiting = frozenset(name for step in later for name in step.backfills)
    lingering = frozenset(name for name, entity in layout.entities.items() if entity.retired or entity.removed)
    unsettled = frozenset(name for name, entity in layout.entities.items() for one in entity.claims if one.unsettled)
    in_use = frozenset(
        (read.pattern.entity, field) for read in layout.access_paths.values() if read.ready for field in read.key.fields
    )
    return scope._replace(
        waiting=waiting.difference(current.backfills, current.cleans),
        lingering=lingering.difference(current.cleans),
        in_use=in_use,
        migrating=frozenset(_migrating(lock, lock.migration, in_use)),
        adopts=lock.migration.adopts,
        claiming=unsettled.intersection(current.backfills),
        releasing=frozenset(current.cleans),
    )


def scope_for_keys(lock: Lock, backfills: Mapping[str, Collection[str]], cleans: Collection[str]) -> BackfillScope:
    """For `migrate run`: each entity's keys with these fingerprints, what the step is about, and nothing else."""
    scope, entities, revision = scope_of(lock), lock.layout.entities, lock.revision
    migrating = {(name, field) for name, field in scope.migrating if name in backfills}
    only = set(migrating)
    for name, fingerprints in backfills.items():
        entity, revised = entities[name], revision.entities[name]
        keys = {key_fingerprint(entity, key): key.fields for key in entity.keys}
        needed = {field for one in fingerprints for field in keys.get(one, ())}.union(_filled_fields(entity))
        # The application's own keys are never overwritten, unless a rollback brought one back that nothing reads.
        ours = {*revised.added, *(set(fingerprints) - revised.read_keys)}
        shared = {field for one, fields in keys.items() if one not in ours for field in fields}
        only.update((name, field) for field in needed)
        migrating.update((name, field) for field in needed - shared)
    return scope._replace(
        waiting=frozenset(),
        lingering=frozenset(entities).difference(cleans),
        migrating=frozenset(migrating),
        only=frozenset(only),
        claiming=scope.claiming.intersection(backfills).union(
            name for name, needed in backfills.items() if any(one.startswith(CLAIM_PREFIX) for one in needed)
        ),
        releasing=frozenset(cleans),
    )


def _migrating(lock: Lock, migration: Migration, in_use: Fields) -> Iterator[tuple[str, str]]:
    """A new key is one that the migration ends with, and that no query reads until the backfill is done."""
    step, target = migration.current, lock.target
    for name in step.backfills:
        entity = target.entities[name]
        yield from {(name, field) for key in entity.keys for field in key.fields} - in_use
        yield from ((name, field) for field in _filled_fields(entity))
    if target.settings.library:
        # A library reads a changed key from the day that it is deployed.
        for name, read in target.access_paths.items():
            if name in step.causes and read.pattern.entity in step.backfills:
                yield from ((read.pattern.entity, field) for field in read.key.fields)


def _filled_fields(entity: StoredEntity) -> list[str]:
    """The fields whose value the lock itself gives where it is missing: consts and defaults."""
    attributes = entity.attributes.values()
    return [one.field for one in attributes if one.field and (one.value_type.const, one.default) != (None, None)]


def _own_fields(entity: StoredEntity) -> list[frozenset[str]]:
    uses = [field for key in (entity.key, *entity.keys) for field in key.fields]
    uses += [one.field for one in entity.attributes.values() if one.field]
    return [frozenset(field for field in key.fields if uses.count(field) == 1) for key in entity.keys]


def next_drop(migration: Migration) -> str | None:
    """The GSI that the step after the current one drops."""
    return next((step.drops for step in migration.steps[migration.position :]), None)


def left_for_later(scope: BackfillScope) -> Iterator[str]:
    """A sentence for each thing that a backfill must not do yet."""
    if scope.waiting:
        yield (
            f"Left for a later step: the items of {listed(sorted(scope.waiting))}. "
            "Until every writer writes their new keys, an older one would erase or outdate them."
        )
    if scope.lingering:
        yield (
            f"Left for a later step: what is retired of {listed(sorted(scope.lingering))}. "
            "Code that is a step behind may still need it."
        )
