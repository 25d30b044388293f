"""What the source leaves open, where it could stop a deployment."""

from collections.abc import Iterator
from dataclasses import replace

from singletable.findings import Finding
from singletable.rules.design.unproven import RULE as RULE
from singletable.tables.comparison import WHOLE_TABLE, Comparison
from singletable.tables.doubts import about_the_shape, unproven


def check(comparison: Comparison) -> Iterator[Finding]:
    observed = comparison.observed
    yield from unproven(about_the_shape(comparison))
    yield from unproven((comparison.after or observed).doubts("features"))
    if comparison.plan.table.ttl or comparison.plan.table.former_ttl:
        yield from (replace(finding, severity="warning") for finding in unproven(observed.doubts("TTL")))
    if comparison.plan.lock.step:
        yield from unproven(observed.doubts("step"))
    if comparison.resource_type and not observed.resource_type:
        yield RULE.finding(
            "cannot tell which resource type deployed the table: a table's description does not say",
            at=[observed.at],
            help="give the deployed template instead, as `aws cloudformation get-template` prints it",
            parties=[WHOLE_TABLE],
        )
