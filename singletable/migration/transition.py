"""What it takes to bring a table from the locked layout to the new one."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from singletable.base.grouping import grouped
from singletable.migration.entity_change import EntityChange
from singletable.model.attribute import Attribute
from singletable.model.fingerprints import own_fields
from singletable.model.layout import AccessPath, Key, Layout, StoredEntity
from singletable.model.table import Index


@dataclass(frozen=True)
class Transition:
    """The work between two layouts. A library that writes the items also changes them: then only GSIs are staged.

    `old` may be a step of a migration that this one takes over. Then items may lack the `incomplete` keys of each
    entity, those of the `unchecked` entities await their backfill, and `first` is the GSI that the step creates.
    """

    old: Layout
    new: Layout
    moved: Collection[str] = ()
    incomplete: Mapping[str, Sequence[Key]] = field(default_factory=dict)
    unchecked: Collection[str] = ()
    first: str | None = None
    backs_out: bool = False

    @cached_property
    def entities(self) -> dict[str, EntityChange]:
        """Those that are in both layouts."""
        reads = grouped(self.old.access_paths.values(), lambda access: access.pattern.entity)
        delimiter = self.new.settings.delimiter
        return {
            name: EntityChange(
                self.old.entities[name],
                entity,
                reads.get(name, ()),
                delimiter,
                name in self.moved,
                self.incomplete.get(name, ()),
                name in self.unchecked,
            )
            for name, entity in self.new.entities.items()
            if name in self.old.entities
        }

    @property
    def stages_items(self) -> bool:
        return self.new.settings.library is None

    @cached_property
    def creates(self) -> list[Index]:
        new = [index for index in self.new.table.global_indexes if not self.old.table.index_named(index.name)]
        return sorted(new, key=lambda index: index.name != self.first)

    @cached_property
    def drops(self) -> list[Index]:
        gone = [index for index in self.old.table.global_indexes if not self.new.table.index_named(index.name)]
        return gone[::-1] if self.backs_out else gone

    @cached_property
    def reads_what_goes(self) -> bool:
        """Whether the old layout's code reads an entity, a key or a GSI that the new one lacks."""
        return any(
            (change := self.entities.get(access.pattern.entity)) is None
            or (access.index and not self.new.table.index_named(access.index))
            or any(own_fields(change.old, key).intersection(access.key.fields) for key in change.dropped)
            for access in self.old.access_paths.values()
        )

    @cached_property
    def backfills(self) -> tuple[str, ...]:
        """A library's new keys are checked only where a GSI is about to be dropped in their favour."""
        if self.stages_items:
            return tuple(name for name, one in self.entities.items() if one.needs_backfill)
        return tuple(name for name, one in self.entities.items() if one.added and self.drops)

    @cached_property
    def retiring(self) -> tuple[str, ...]:
        """The entities that give up a key or a claim."""
        return tuple(
            name for name, one in self.entities.items() if self.stages_items and (one.dropped or one.dropped_claims)
        )

    @cached_property
    def claiming(self) -> tuple[str, ...]:
        """The entities whose new unique values cannot be relied on until the switch."""
        return tuple(name for name, one in self.entities.items() if self.stages_items and one.added_claims)

    @cached_property
    def removed(self) -> tuple[str, ...]:
        return tuple(name for name in self.old.entities if self.stages_items and name not in self.new.entities)

    @cached_property
    def waiting(self) -> set[str]:
        """The patterns that cannot be read as the schema now has them until the switch."""
        waiting = {name for name, access in self.new.access_paths.items() if self._must_wait(access)}
        # A collection is one query, so its changed members switch together.
        members = (*self.new.collections().values(), *self.old.collections().values())
        collections = [{access.pattern.name for access in paths} for paths in members]
        while joined := self._changed_members(waiting, collections):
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

    def _changed_members(self, patterns: set[str], collections: Sequence[set[str]]) -> set[str]:
        members = {name for collection in collections if collection & patterns for name in collection - patterns}
        return {name for name in members if name in self.new.access_paths and not self.stays(name)}

    def _must_wait(self, access: AccessPath) -> bool:
        if access.index and not self.old.table.index_named(access.index):
            return True
        change = self.entities.get(access.pattern.entity)
        if change is None or not self.stages_items:
            return False
        relies_on_new_type = change.unchecked or not set(change.tightened).isdisjoint(access.key.names)
        return self.lacks_in_items(access) or (relies_on_new_type and not self.stays(access.pattern.name))


def with_former_fields(new: Layout, old: Layout) -> Layout:
    """Remembers the fields that a schema has given up, since nothing removes them from the items or the TTL."""
    entities = {
        name: entity._replace(former=_former(entity, old.entities[name])) if name in old.entities else entity
        for name, entity in new.entities.items()
    }
    former_ttl = None if new.table.ttl else old.table.ttl or old.table.former_ttl
    return new._replace(entities=entities, table=new.table._replace(former_ttl=former_ttl))


def _former(new: StoredEntity, old: StoredEntity) -> tuple[Attribute, ...]:
    in_use = {one.field for one in new.attributes.values()}
    gone = {one.field: one for one in (*old.former, *old.attributes.values()) if one.field not in in_use}
    return tuple(sorted(Attribute(name, one.value_type, name, optional=True) for name, one in gone.items() if name))
