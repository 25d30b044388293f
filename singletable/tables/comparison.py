"""A plan beside a physical table: what the drift and preflight rules look at."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from singletable.findings import Location, Party
from singletable.model.layout import Read
from singletable.model.question import TABLE
from singletable.model.table import Index
from singletable.tables.observed import Loss, Observed, SeenIndex, SeenKey

if TYPE_CHECKING:
    from singletable.compiler import Plan

WHOLE_TABLE: Party = (TABLE,)


@dataclass(frozen=True)
class Comparison:
    """`resource_type` is the one that will deploy the plan, where the caller says.

    `after` is the table as a Terraform plan or a Pulumi preview leaves it, where `observed` is the one before.
    """

    plan: "Plan"
    observed: Observed
    resource_type: str | None = None
    after: Observed | None = None

    def losses(self, kind: str) -> list[Loss]:
        return [loss for loss in (self.after or self.observed).losses if loss.kind == kind]

    @cached_property
    def present(self) -> dict[str, SeenIndex]:
        """An index that is being deleted is as good as gone."""
        return {index.name: index for index in self.observed.indexes if index.state != "DELETING"}

    @property
    def matched(self) -> Iterator[tuple[Index, SeenIndex]]:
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
    def extra(self) -> list[SeenIndex]:
        return [index for index in self.present.values() if not self.plan.table.index_named(index.name)]

    @property
    def created(self) -> list[str]:
        """The GSIs that deploying the plan would create."""
        return [index.name for index in self.missing if not index.local]

    @property
    def dropped(self) -> list[str]:
        return [index.name for index in self.extra if not index.local]

    def edits(self, planned: Index, seen: SeenIndex) -> str:
        """What deploying would change in an index, as "from ... to ...". A projection counts as it is spelt."""
        edits = []
        if planned.local != seen.local:
            edits.append(f"from {seen.kind} to {kind_of(planned)}")
        if seen.key and seen.key.differs(SeenKey.of(planned)):
            edits.append(f"from {seen.key} to {SeenKey.of(planned)}")
        if seen.projection not in (None, planned.projection):
            edits.append(f"from {seen.projection} to {planned.projection}")
        return " and ".join(edits)

    def always_projected(self, planned: Index, seen: SeenIndex) -> set[str]:
        """Key fields, which make no difference in an INCLUDE."""
        keys = (SeenKey.of(self.plan.table), SeenKey.of(planned), self.observed.key, seen.key)
        return {field.name for key in keys if key for field in key.fields}

    def readers(self, index: str) -> list[Read]:
        return [read for read in self.plan.layout.reads.values() if read.index == index]

    def at_pattern(self, read: Read, label: str, *within: str) -> Location:
        entity, name = read.question.entity, read.question.name
        return self.in_schema(label, "entities", entity, "patterns", name.removeprefix(f"{entity}."), *within)

    def at_index(self, name: str, label: str) -> list[Location]:
        """Where the schema asks for an index. One that only the lock holds has no such place."""
        if any(index.name == name for index in self.plan.declaration.settings.indexes):
            return [self.in_schema(label, "table", "indexes", name)]
        return [self.at_pattern(read, label) for read in self.readers(name)[:1]]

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
