"""What the source leaves open, where it could be drift."""

from collections.abc import Iterator

from singletable.findings import Finding
from singletable.rules.design.unproven import RULE as RULE
from singletable.tables.comparison import Comparison
from singletable.tables.doubts import about_the_shape, unproven


def check(comparison: Comparison) -> Iterator[Finding]:
    yield from unproven(about_the_shape(comparison))
    if comparison.plan.table.ttl:
        yield from unproven(comparison.observed.doubts("TTL"))
