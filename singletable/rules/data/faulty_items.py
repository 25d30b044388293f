"""What the data rules look at: the stored items that have the same fault."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from singletable.base.findings import Finding, Location, Rule
from singletable.base.wording import counted
from singletable.keys import Inspection
from singletable.model.access_pattern import TABLE
from singletable.model.declaration import SchemaPath
from singletable.rules.catalogue import rules_of

Cause = tuple[str, ...]
"""Names and reasons from the schema, never a stored value."""


class FaultyItems(NamedTuple):
    """The stored items of one entity that have one fault, as their `total` and a few `examples`.

    `entity` is empty where none matches. An example starts with a table key. `command` is the one that repairs them.
    """

    table: str
    entity: str
    cause: Cause
    total: int
    examples: list[str]
    locate: Callable[[SchemaPath], Location]
    command: str

    def finding(self, rule: Rule, fault: str, help: str, *, attribute: str | None = None) -> Finding:
        path: SchemaPath = ("entities", self.entity, *(("attributes", attribute) if attribute else ()))
        return rule.finding(
            f"{counted(self.total, f'{self.entity} item'.lstrip())} in {self.table}: {fault}",
            at=[self.locate(path)] if self.entity else [],
            example="\n".join(self.examples),
            help=help,
            parties=[(self.entity or TABLE,)],
        )


Describe = Callable[[FaultyItems], Finding]
Causes = Callable[[Inspection], list[Cause]]


class ItemCheck(NamedTuple):
    """A data rule's two halves: what is wrong with one item, and the finding for all items with one such cause."""

    causes: Causes
    describe: Describe


_CHECKS: dict[str, ItemCheck] = {}


def register(rule: Rule, *, causes: Causes = lambda _: []) -> Callable[[Describe], Describe]:
    """`causes` reads one item's inspection. A rule has none if its faults do not show in a single item."""
    return lambda describe: _CHECKS.setdefault(rule.id, ItemCheck(causes, describe)).describe


@cache
def item_checks() -> dict[str, ItemCheck]:
    """By rule id."""
    return {id: _CHECKS[id] for id in rules_of("data")}
