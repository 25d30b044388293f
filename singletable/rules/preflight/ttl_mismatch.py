"""A deployed TTL of which neither the schema nor the lock knows: no deployment of the plan would turn it off."""

from collections.abc import Iterator

from singletable.findings import Finding
from singletable.rules.drift.ttl_mismatch import RULE as RULE
from singletable.rules.drift.ttl_mismatch import undeclared
from singletable.tables.comparison import Comparison


def check(comparison: Comparison) -> Iterator[Finding]:
    deployed, table = comparison.observed.ttl, comparison.plan.table
    if deployed and not (table.ttl or table.former_ttl) and (comparison.after or comparison.observed).ttl:
        yield undeclared(comparison, deployed)
