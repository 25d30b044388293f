"""What a lock file holds: the layout in force, and the steps of a migration that are still to come."""

from collections.abc import Mapping
from typing import NamedTuple

from singletable.base.caching import cached
from singletable.model.fingerprints import revision_of
from singletable.model.layout import AccessPath, Key, Layout
from singletable.model.revision import Revision

FORMAT_VERSION = 2

ADOPTION = "--adopt"
REPACK = "--repack"
BACK_OUT = "backing out"
"""The causes of steps that no change to the schema names."""


class Step(NamedTuple):
    """One deployment of a migration. It creates or drops at most one GSI. `migrate run` then does the rest.

    `backfills`: entities whose items must all be brought up to this step's layout before the next step.
    `cleans`: entities whose retired keys must be gone from the items (or, if removed, whose items must be gone).
    `causes`: the schema changes that it serves.
    """

    description: str
    creates: str | None = None
    drops: str | None = None
    backfills: tuple[str, ...] = ()
    cleans: tuple[str, ...] = ()
    causes: tuple[str, ...] = ()


class Migration(NamedTuple):
    """A staged change that is under way.

    `position` counts from 1 into `steps`.

    `ahead` has the layout of each later step, and then the one that is left when the last step has been verified.
    `origin` is the one that undoing the edit returns to. A migration that began in format 1 has none.
    """

    position: int
    steps: tuple[Step, ...]
    ahead: tuple[Layout, ...]
    origin: Layout | None = None

    @property
    def adopts(self) -> bool:
        """Whether it gives an adopted table its derived keys, in fields where the items may have keys of their own."""
        return ADOPTION in self.current.causes

    @property
    def current(self) -> Step:
        return self.steps[self.position - 1]


class _LockFields(NamedTuple):
    """A lock's fields. A NamedTuple has no room for cached properties, but its subclass does."""

    name: str
    layout: Layout
    step: int = 0
    migration: Migration | None = None
    dropped: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    moves: Mapping[str, tuple[str, ...]] = {}
    earlier: tuple[Revision, ...] = ()
    untagged_step: int | None = None
    format_version: int = FORMAT_VERSION
    previous: Layout | None = None


class Lock(_LockFields):
    """A lock file's content. `step` tags the table: it is 0 until the first migration, and then only grows.

    `dropped` names the GSIs that migrations have dropped. Their names are not used again. `added` has the fingerprints
    of the keys that migrations brought, `moves` the table keys that gave way to each present one, and `earlier` the
    revisions before this one, oldest first.

    `untagged_step` is set where the lock began in format 1 or by adoption, so that a table may have no revision tag:
    one whose step tag is this number (none counts as 0) is at the oldest revision.

    `previous` is the layout of the step before, where its code asks for other partitions. Policies must allow both.
    """

    @cached
    def revision(self) -> Revision:
        return revision_of(self.layout, self.added, self.moves)

    @property
    def layouts(self) -> tuple[Layout, ...]:
        """The one in force, and those that a migration has ahead."""
        return (self.layout, *self.migration.ahead) if self.migration else (self.layout,)

    @property
    def target(self) -> Layout:
        """The layout that the schema asks for."""
        return self.layouts[-1]

    def advanced(self) -> "Lock":
        """The lock at the migration's next step, or with the migration finished."""
        if self.migration is None:
            return self
        layout, *later = self.migration.ahead
        # This step is deployed, so the code of the one before it has stopped.
        deployed = self._replace(previous=None)
        if not later:
            return self._replace(layout=layout, migration=None).following(deployed)
        migration = self.migration._replace(position=self.migration.position + 1, ahead=tuple(later))
        dropped = (*self.dropped, migration.current.drops) if migration.current.drops else self.dropped
        advanced = self._replace(layout=layout, step=self.step + 1, migration=migration, dropped=dropped)
        return advanced.following(deployed)

    def following(self, before: "Lock") -> "Lock":
        """This lock as the successor of another, with that one's history."""
        last = before.revision
        is_same = last.id == self.revision.id
        candidates = (before.layout, before.previous if is_same else None)
        return self._replace(
            earlier=before.earlier if is_same else (*before.earlier, last),
            untagged_step=before.untagged_step,
            format_version=FORMAT_VERSION,
            previous=next((one for one in candidates if one and _asks_elsewhere(one, self.layout)), None),
        )


def _asks_elsewhere(old: Layout, new: Layout) -> bool:
    """Whether a pattern, a collection or an entity of both uses a partition in `old` that it does not in `new`."""

    def partitions(layout: Layout) -> dict[str, set[object]]:
        found: dict[str, set[object]] = {}
        for name, access in layout.access_paths.items():
            used = [(access.index, _literals(access.key))] if access.ready else []
            if used and looks_up_ttl(layout, access):
                used.append((None, _literals(layout.entities[access.pattern.entity].key)))
            for asker in (name, *access.pattern.collections):
                found.setdefault(asker, set()).update(used)
        for name, entity in layout.entities.items():
            found.setdefault(name, set()).update(_literals(claim.key) for claim in entity.claims)
        return found

    now = partitions(new)
    return any(name in now and not used <= now[name] for name, used in partitions(old).items())


def looks_up_ttl(layout: Layout, access: AccessPath) -> bool:
    """Whether the client reads from the table when each row expires, since the pattern's index does not show it."""
    table, attributes = layout.table, layout.entities[access.pattern.entity].attributes
    index = table.index_named(access.index)
    if table.ttl is None or index is None or index.projection.type == "ALL":
        return False
    return table.ttl not in table.projected_fields(index) and any(one.field == table.ttl for one in attributes.values())


def _literals(key: Key) -> object:
    return tuple(part.template.outline for part in key.partition)
