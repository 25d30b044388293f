"""What it takes to bring a table from the locked layout to the new one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from singletable.migration.entity_change import EntityChange
from singletable.model.layout import AccessPath, Layout
from singletable.model.table import Index


@dataclass(frozen=True)
class Transition:
    """Where a library writes the items, it also changes them, and only GSIs are staged."""

    old: Layout
    new: Layout
    moved: Collection[str] = ()

    @cached_property
    def entities(self) -> dict[str, EntityChange]:
        """Those that are in both layouts."""
        reads: dict[str, list[AccessPath]] = {}
        for access in self.old.access_paths.values():
            reads.setdefault(access.pattern.entity, []).append(access)
        delimiter = self.new.settings.delimiter
        return {
            name: EntityChange(self.old.entities[name], entity, reads.get(name, ()), delimiter, name in self.moved)
            for name, entity in self.new.entities.items()
            if name in self.old.entities
        }

    @property
    def stages_items(self) -> bool:
        return self.new.settings.library is None

    @cached_property
    def creates(self) -> list[Index]:
        return [index for index in self.new.table.global_indexes if not self.old.table.index_named(index.name)]

    @cached_property
    def drops(self) -> list[Index]:
        return [index for index in self.old.table.global_indexes if not self.new.table.index_named(index.name)]

    @cached_property
    def backfills(self) -> tuple[str, ...]:
        """A library's new keys are checked only where a GSI is about to be dropped in their favour."""
        if self.stages_items:
            return tuple(name for name, one in self.entities.items() if one.needs_backfill)
        return tuple(name for name, one in self.entities.items() if one.added and self.drops)

    @cached_property
    def retiring(self) -> tuple[str, ...]:
        """The entities that give up a key."""
        return tuple(name for name, one in self.entities.items() if self.stages_items and one.dropped)

    @cached_property
    def removed(self) -> tuple[str, ...]:
        return tuple(name for name in self.old.entities if self.stages_items and name not in self.new.entities)

    @cached_property
    def waiting(self) -> set[str]:
        """The patterns that cannot be read as the schema now has them until the switch."""
        waiting = {name for name, access in self.new.access_paths.items() if self._must_wait(access)}
        # A collection is one query, so its changed members switch together.
        families = [{access.pattern.name for access in reads} for reads in self.new.collections().values()]
        families += [{access.pattern.name for access in reads} for reads in self.old.collections().values()]
        while joined := self._changed_mates(waiting, families):
            waiting |= joined
        return waiting

    def stays(self, pattern: str) -> bool:
        """Whether the pattern reads the same stored key as before, in the same way."""
        old, new = self.old.access_paths.get(pattern), self.new.access_paths[pattern]
        return (
            old is not None
            and old.index == new.index
            and (old.pattern.by, old.pattern.order) == (new.pattern.by, new.pattern.order)
            and old.pattern.collections == new.pattern.collections
            and self.entities[new.pattern.entity].same(old.key, new.key)
        )

    def lacks_in_items(self, access: AccessPath) -> bool:
        change = self.entities.get(access.pattern.entity)
        return change is not None and change.lacks_in_items(access.key)

    def _changed_mates(self, patterns: set[str], families: Sequence[set[str]]) -> set[str]:
        mates = {name for family in families if family & patterns for name in family - patterns}
        return {name for name in mates if name in self.new.access_paths and not self.stays(name)}

    def _must_wait(self, access: AccessPath) -> bool:
        if access.index and not self.old.table.index_named(access.index):
            return True
        change = self.entities.get(access.pattern.entity)
        if change is None or not self.stages_items:
            return False
        relies_on_new_promise = not set(change.tightened).isdisjoint(access.key.names)
        return self.lacks_in_items(access) or (relies_on_new_promise and not self.stays(access.pattern.name))
