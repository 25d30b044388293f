"""One entity's keys while patterns are assigned to them. Only `assign_keys` makes these, and none outlives it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from singletable.analysis.membership import StoredFields
from singletable.analysis.serving import fits_exactly, given, stored_form
from singletable.analysis.stored_keys import table_key
from singletable.analysis.wildcards import partition_of, parts_tenants
from singletable.model.access_pattern import AccessPattern
from singletable.model.declaration import DeclaredEntity
from singletable.model.layout import AccessPath, Key
from singletable.model.settings import Settings
from singletable.planner.indexes import PlannedIndex


class Refusal(NamedTuple):
    """A pattern for which the planner can make no key at all, and why. The rules turn it into a finding."""

    pattern: AccessPattern
    message: str
    help: str
    rule: Literal["unserved-pattern", "sort-order"] = "unserved-pattern"


@dataclass(eq=False)
class CandidateKey:
    """A key that patterns may be assigned to. It must be on `index`, and the lock has it on `locked_index`."""

    entity: DeclaredEntity
    key: Key
    index: PlannedIndex | None = None
    locked_index: PlannedIndex | None = None
    patterns: list[AccessPattern] = field(default_factory=list)

    @property
    def current_index(self) -> PlannedIndex | None:
        return self.index or self.locked_index

    @property
    def dedicated(self) -> bool:
        return any(pattern.dedicated for pattern in self.patterns)

    def path_for(self, pattern: AccessPattern) -> AccessPath:
        return AccessPath(pattern, self.index.name if self.index else None, self.key)


class EntityKeys:
    """An entity's candidate keys, with the key or the refusal that each of its patterns has got so far."""

    def __init__(self, entity: DeclaredEntity, settings: Settings, table: PlannedIndex) -> None:
        self.entity, self.attributes, self.delimiter = entity, entity.attributes, settings.delimiter
        self._settings = settings
        self.table = CandidateKey(entity, table_key(entity, settings), table)
        self.secondary: list[CandidateKey] = []
        self.assigned: dict[str, CandidateKey] = {}
        self.refusals: list[Refusal] = []

    def __iter__(self) -> Iterator[CandidateKey]:
        return iter((self.table, *self.secondary))

    def add(self, key: Key, index: PlannedIndex | None = None, *, locked: PlannedIndex | None = None) -> CandidateKey:
        self.secondary.append(CandidateKey(self.entity, key, index, locked))
        return self.secondary[-1]

    def assign(self, pattern: AccessPattern, candidate: CandidateKey) -> None:
        if earlier := self.assigned.get(pattern.name):
            earlier.patterns.remove(pattern)
        candidate.patterns.append(pattern)
        self.assigned[pattern.name] = candidate

    def tenant_of(self, pattern: AccessPattern) -> str | None:
        """The tenant, where the pattern is asked by it."""
        tenant = self._settings.tenant_of(pattern.entity, pattern.name)
        return tenant if tenant in given(pattern, self.attributes) else None

    def parts_tenants(self, key: Key, pattern: AccessPattern) -> bool:
        """Whether IAM, which sees only the partition, can tell the pattern's tenants apart by the key."""
        tenant = self._settings.tenant and self.tenant_of(pattern)
        return not tenant or parts_tenants(partition_of(key, tenant))

    def suits(self, key: Key, pattern: AccessPattern) -> bool:
        """Whether the key serves the pattern, leaving other entities and the index's projection aside."""
        return self.parts_tenants(key, pattern) and fits_exactly(key, pattern, self.attributes)

    def only_repeats_table_key(self, candidate: CandidateKey) -> bool:
        """Whether it is the table key again, and on no index yet. It then needs no GSI."""
        ours, table = candidate.key, self.table.key
        if candidate.current_index or ours.names != table.names:
            return False
        return stored_form(ours, self.attributes) == stored_form(table, self.attributes)

    def on(self, index: PlannedIndex) -> CandidateKey | None:
        return next((candidate for candidate in self if candidate.current_index is index), None)

    def stored_fields(self) -> StoredFields:
        """What the entity is known to store so far."""
        keys = dict.fromkeys(candidate.key for candidate in self.secondary if candidate.current_index)
        return StoredFields(self.attributes, self.table.key, keys, self.delimiter)
