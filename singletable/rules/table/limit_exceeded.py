"""What DynamoDB would refuse. CDK, cfn-lint and the emulators all let the INCLUDE limits through."""

from collections.abc import Iterator

from singletable.base.findings import Finding
from singletable.rules.design.limit_exceeded import RULE as RULE
from singletable.rules.drift.invalid_definition import refusals
from singletable.rules.table_context import POLICY, unproven
from singletable.tables.defects import breaches_in
from singletable.tables.observed import ObservedTable


@POLICY.register(RULE)
def check(observed: ObservedTable, governed: bool) -> Iterator[Finding]:
    yield from unproven(value for value in observed.doubts("GSIs", "LSIs", "projection") if not value.malformed)
    for message, at, help in breaches_in(observed):
        yield RULE.finding(message, at=[at], help=help)
    # A governed table has these among its drift.
    if not governed:
        yield from refusals(observed)
