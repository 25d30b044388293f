"""What the source leaves open, where it could stop a deployment."""

from dataclasses import replace

from singletable.base.findings import Findings
from singletable.base.shared_rules import UNPROVEN as RULE
from singletable.rules.preflight.context import PREFLIGHT, PreflightContext, decided_by_guard
from singletable.rules.table_context import WHOLE_TABLE, unproven

decided_by_guard(RULE)


@PREFLIGHT.register(RULE)
def check(context: PreflightContext) -> Findings:
    observed = context.observed
    yield from unproven(context.unresolved_keys)
    yield from unproven(context.after.unresolved_in("features"))
    if context.plan.table.ttl or context.plan.table.former_ttl:
        yield from (replace(finding, severity="warning") for finding in unproven(observed.unresolved_in("TTL")))
    yield from unproven(observed.unresolved_in("step"))
    if context.resource_type and not observed.resource_type:
        yield RULE.finding(
            "cannot tell which resource type deployed the table: a table's description does not say",
            at=[observed.at],
            help="give the deployed template instead, as `aws cloudformation get-template` prints it",
            parties=[WHOLE_TABLE],
        )
