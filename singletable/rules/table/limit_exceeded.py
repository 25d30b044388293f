"""What DynamoDB would refuse. CDK, cfn-lint and the emulators all let the INCLUDE limits through."""

from singletable.base.findings import Findings
from singletable.rules.design.limit_exceeded import RULE
from singletable.rules.drift.invalid_definition import refusals
from singletable.rules.drift.limit_exceeded import breaches_in
from singletable.rules.table_context import POLICY, unproven
from singletable.tables.observed import ObservedTable


@POLICY.register(RULE)
def check(observed: ObservedTable, governed: bool) -> Findings:
    yield from unproven(value for value in observed.unresolved_in("GSIs", "LSIs", "projection") if not value.malformed)
    yield from breaches_in(observed)
    # A governed table has these among its drift.
    if not governed:
        yield from refusals(observed)
