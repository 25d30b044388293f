"""What the source leaves open, where it could stop a deployment."""

from collections.abc import Iterator
from dataclasses import replace

from singletable.base.findings import Finding
from singletable.rules.design.unproven import RULE
from singletable.rules.table_context import PREFLIGHT, WHOLE_TABLE, TableContext, unproven


@PREFLIGHT.register(RULE)
def check(context: TableContext) -> Iterator[Finding]:
    observed = context.observed
    yield from unproven(context.unresolved_shape)
    yield from unproven((context.after or observed).doubts("features"))
    if context.table.ttl or context.table.former_ttl:
        yield from (replace(finding, severity="warning") for finding in unproven(observed.doubts("TTL")))
    if context.lock.step:
        yield from unproven(observed.doubts("step"))
    if context.resource_type and not observed.resource_type:
        yield RULE.finding(
            "cannot tell which resource type deployed the table: a table's description does not say",
            at=[observed.at],
            help="give the deployed template instead, as `aws cloudformation get-template` prints it",
            parties=[WHOLE_TABLE],
        )
