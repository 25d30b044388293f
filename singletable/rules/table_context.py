"""A plan beside a physical table: what the drift and preflight rules look at."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from singletable.base.findings import Location, Party
from singletable.model.access_pattern import TABLE
from singletable.model.layout import AccessPath
from singletable.model.table import Index
from singletable.tables.observed import Loss, ObservedIndex, ObservedKey, ObservedTable

if TYPE_CHECKING:
    from singletable.compiler import Plan

WHOLE_TABLE: Party = (TABLE,)


@dataclass(frozen=True)
class TableContext:
    """`resource_type` is the one that will deploy the plan, where the caller says.

    `after` is the table as a Terraform plan or a Pulumi preview leaves it, where `observed` is the one before.
    """

    plan: "Plan"
    observed: ObservedTable
    resource_type: str | None = None
    after: ObservedTable | None = None

    def losses(self, kind: str) -> list[Loss]:
        return [loss for loss in (self.after or self.observed).losses if loss.kind == kind]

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
            if index.name not in self.present and not self.observed.doubts("LSIs" if index.local else "GSIs")
        ]

    @property
    def extra(self) -> list[ObservedIndex]:
        return [index for index in self.present.values() if not self.plan.table.index_named(index.name)]

    @property
    def created(self) -> list[str]:
        """The GSIs that deploying the plan would create."""
        return [index.name for index in self.missing if not index.local]

    @property
    def dropped(self) -> list[str]:
        return [index.name for index in self.extra if not index.local]

    def edits(self, planned: Index, seen: ObservedIndex) -> str:
        """What deploying would change in an index, as "from ... to ...". A projection counts as it is spelt."""
        edits = []
        if planned.local != seen.local:
            edits.append(f"from {seen.kind} to {kind_of(planned)}")
        if seen.key and seen.key.differs(ObservedKey.of(planned)):
            edits.append(f"from {seen.key} to {ObservedKey.of(planned)}")
        if seen.projection not in (None, planned.projection):
            edits.append(f"from {seen.projection} to {planned.projection}")
        return " and ".join(edits)

    def always_projected(self, planned: Index, seen: ObservedIndex) -> set[str]:
        """Key fields, which make no difference in an INCLUDE."""
        keys = (ObservedKey.of(self.plan.table), ObservedKey.of(planned), self.observed.key, seen.key)
        return {field.name for key in keys if key for field in key.fields}

    def readers(self, index: str) -> list[AccessPath]:
        return [access for access in self.plan.layout.access_paths.values() if access.index == index]

    def at_pattern(self, access: AccessPath, label: str, *within: str) -> Location:
        entity, name = access.pattern.entity, access.pattern.name
        return self.in_schema(label, "entities", entity, "patterns", name.removeprefix(f"{entity}."), *within)

    def at_index(self, name: str, label: str) -> list[Location]:
        """Where the schema asks for an index. One that only the lock holds has no such place."""
        if any(index.name == name for index in self.plan.declaration.settings.indexes):
            return [self.in_schema(label, "table", "indexes", name)]
        return [self.at_pattern(access, label) for access in self.readers(name)[:1]]

    def at_table_key(self, label: str) -> Location:
        """The first entity's key stands for the table's, which a schema seldom spells out."""
        declaration = self.plan.declaration
        return self.in_schema(label, "entities", next(iter(declaration.entities), ""), "key")

    def in_schema(self, label: str, *path: str) -> Location:
        return labelled(self.plan.declaration.locate(path), label)


def labelled(at: Location, label: str) -> Location:
    return replace(at, label=label)


def kind_of(index: Index) -> str:
    return "LSI" if index.local else "GSI"
