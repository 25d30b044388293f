"""What the source leaves open, where it could stop a deployment."""

from dataclasses import replace

from singletable.base.rule import Findings
from singletable.rules.design.unproven import RULE
from singletable.rules.preflight.context import PREFLIGHT, PreflightContext
from singletable.rules.table_context import WHOLE_TABLE, unproven


@PREFLIGHT.register(RULE)
def check(context: PreflightContext) -> Findings:
    observed = context.observed
    yield from unproven(context.unresolved_keys)
    yield from unproven((context.after or observed).unresolved_in("features"))
    if context.table.ttl or context.table.former_ttl:
        yield from (replace(finding, severity="warning") for finding in unproven(observed.unresolved_in("TTL")))
    yield from unproven(observed.unresolved_in("step"))
    yield from context.from_guard(RULE)
    if context.resource_type and not observed.resource_type:
        yield RULE.finding(
            "cannot tell which resource type deployed the table: a table's description does not say",
            at=[observed.at],
            help="give the deployed template instead, as `aws cloudformation get-template` prints it",
            parties=[WHOLE_TABLE],
        )
