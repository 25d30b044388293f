"""A definition that passes one of DynamoDB's limits. A table that exists is within its own."""

from collections.abc import Iterator

from singletable.base.findings import Finding
from singletable.rules.design.limit_exceeded import RULE
from singletable.rules.table_context import DRIFT, TableContext
from singletable.tables.defects import breaches_in


@DRIFT.register(RULE)
def check(context: TableContext) -> Iterator[Finding]:
    observed, quota = context.observed, context.declaration.max_indexes
    if observed.deployed:
        return
    for message, at, help in breaches_in(observed):
        yield RULE.finding(message, at=[at], help=help)
    if (count := sum(not index.local for index in observed.indexes)) > quota:
        yield RULE.finding(
            f"the table has {count} GSIs, but may have {quota}",
            at=[observed.at],
            help="remove some, or have AWS raise the quota and set the schema's `max_indexes`",
        )
