"""Items of one entity that have the same fault."""

from collections.abc import Callable
from typing import NamedTuple

from singletable.base.findings import Finding, Location
from singletable.base.rule import Rule
from singletable.base.wording import counted
from singletable.model.access_pattern import TABLE
from singletable.model.declaration import SchemaPath

Cause = tuple[str, ...]
"""Names and reasons from the schema, never a stored value."""


class Group(NamedTuple):
    """`entity` is empty for items that match none. `examples` start with table keys."""

    table: str
    entity: str
    cause: Cause
    items: int
    examples: list[str]
    locate: Callable[[SchemaPath], Location]

    def finding(self, rule: Rule, fault: str, help: str, *, attribute: str | None = None) -> Finding:
        path: SchemaPath = ("entities", self.entity, *(("attributes", attribute) if attribute else ()))
        return rule.finding(
            f"{counted(self.items, f'{self.entity} item'.lstrip())} in {self.table}: {fault}",
            at=[self.locate(path)] if self.entity else [],
            example="\n".join(self.examples),
            help=help,
            parties=[(self.entity or TABLE,)],
        )
