"""What the drift, preflight and policy rules look at: a physical table, beside a schema and its lock."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from singletable.base.findings import Findings, Location, Party
from singletable.base.shared_rules import UNPROVEN
from singletable.model.access_pattern import TABLE
from singletable.model.declaration import Declaration, pattern_path
from singletable.model.layout import AccessPath, Layout
from singletable.model.lock import Lock
from singletable.model.table import Index, Table
from singletable.rules.catalogue import RuleSet
from singletable.tables.observed import KEYS_AND_INDEXES, ObservedIndex, ObservedKey, ObservedTable, Unresolved

WHOLE_TABLE: Party = (TABLE,)


class LockedSchema(Protocol):
    """The part of the compiler's `Plan` that these rules need. `Plan` lies in a higher layer."""

    @property
    def declaration(self) -> Declaration: ...
    @property
    def lock(self) -> Lock: ...
    @property
    def layout(self) -> Layout: ...
    @property
    def table(self) -> Table: ...


@dataclass(frozen=True)
class TableContext:
    """A physical table beside the plan that it should match."""

    plan: LockedSchema
    observed: ObservedTable

    @property
    def unresolved_keys(self) -> list[Unresolved]:
        """The details of an index that the plan lacks cannot matter: that it exists is the finding."""
        planned = {None, *(index.name for index in self.plan.table.indexes)}
        return [
            value for value in self.observed.unresolved_in("existence", *KEYS_AND_INDEXES) if value.index in planned
        ]

    @cached_property
    def present(self) -> dict[str, ObservedIndex]:
        """An index that is being deleted is as good as gone."""
        return {index.name: index for index in self.observed.indexes if index.state != "DELETING"}

    @property
    def matched(self) -> Iterator[tuple[Index, ObservedIndex]]:
        return ((index, self.present[index.name]) for index in self.plan.table.indexes if index.name in self.present)

    @property
    def missing(self) -> list[Index]:
        """For certain: an entry of the source that cannot be resolved may be any index of its kind."""
        return [
            index
            for index in self.plan.table.indexes
            if index.name not in self.present and not self.observed.unresolved_in("LSIs" if index.local else "GSIs")
        ]

    @property
    def extra(self) -> list[ObservedIndex]:
        return [index for index in self.present.values() if not self.plan.table.index_named(index.name)]

    def always_projected(self, planned: Index, seen: ObservedIndex) -> set[str]:
        """Key fields, which make no difference in an INCLUDE."""
        keys = (ObservedKey.of(self.plan.table), ObservedKey.of(planned), self.observed.key, seen.key)
        return {field.name for key in keys if key for field in key.fields}

    def readers(self, index: str) -> list[AccessPath]:
        return [access for access in self.plan.layout.access_paths.values() if access.index == index]

    def at_pattern(self, access: AccessPath, label: str, *within: str) -> Location:
        return self.in_schema(label, *pattern_path(access.pattern), *within)

    def at_index(self, name: str, label: str) -> list[Location]:
        """Where the schema asks for an index. One that only the lock holds has no such place."""
        if any(index.name == name for index in self.plan.declaration.settings.indexes):
            return [self.in_schema(label, "table", "indexes", name)]
        return [self.at_pattern(access, label) for access in self.readers(name)[:1]]

    def at_table_key(self, label: str) -> Location:
        """The first entity's key stands for the table's, which a schema seldom spells out."""
        return self.in_schema(label, "entities", next(iter(self.plan.declaration.entities), ""), "key")

    def in_schema(self, label: str, *path: str | int) -> Location:
        return self.plan.declaration.locate(path).labelled(label)


DRIFT: RuleSet[[TableContext]] = RuleSet("drift")
POLICY: RuleSet[[ObservedTable, bool]] = RuleSet("table")
"""Its checks take a table, and whether a schema is enforced on it."""


def unproven(unresolved: Iterable[Unresolved]) -> Findings:
    """What a source leaves open is unproven, never a pass."""
    for value in unresolved:
        yield UNPROVEN.finding(
            str(value),
            at=[value.at],
            help=value.help or "write the value out, or check the deployed table with --table",
            parties=[] if value.malformed else [(value.index,) if value.index else WHOLE_TABLE],
        )
