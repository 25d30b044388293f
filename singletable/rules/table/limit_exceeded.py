"""DynamoDB's limits on indexes. CDK, cfn-lint and the emulators all let the INCLUDE limits through."""

from collections.abc import Iterator

from singletable.findings import Finding
from singletable.model.table import Index, KeyField, Table
from singletable.rules.design.limit_exceeded import RULE as RULE
from singletable.rules.design.limit_exceeded import table_breaches
from singletable.tables.doubts import unproven
from singletable.tables.observed import Observed


def check(observed: Observed, governed: bool) -> Iterator[Finding]:
    yield from unproven(observed.doubts("GSIs", "LSIs", "projection"))
    # Keys are left out: they may be unresolved, and no INCLUDE limit depends on them.
    indexes = tuple(Index(index.name, (), (), index.projection) for index in observed.indexes if index.projection)
    for name, message, help in table_breaches(Table(KeyField("pk"), None, indexes)):
        index = observed.index_named(name) if name else None
        yield RULE.finding(message, at=[(index or observed).at], help=help)
