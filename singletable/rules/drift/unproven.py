"""What the source leaves open, where it could be drift."""

from dataclasses import replace

from singletable.base.findings import Findings
from singletable.base.shared_rules import UNPROVEN as RULE
from singletable.rules.table_context import DRIFT, TableContext, unproven
from singletable.tables.observed import CFN_GLOBAL_TABLE, CFN_TABLE


@DRIFT.register(RULE)
def check(context: TableContext) -> Findings:
    observed, table = context.observed, context.plan.table
    # These are `invalid-definition`'s.
    refused = {defect.reason for defect in observed.defects}
    refused |= {value.reason for value in observed.unresolved if value.malformed and value.part != "existence"}
    yield from unproven(value for value in context.unresolved_keys if value.reason not in refused)
    of_ttl = unproven(value for value in observed.unresolved_in("TTL") if not value.malformed)
    if table.ttl:
        yield from of_ttl
    # The provider shows the TTL of every new table that states none as unknown.
    elif observed.resource_type in (None, CFN_TABLE, CFN_GLOBAL_TABLE):
        yield from of_ttl if table.former_ttl else (replace(finding, severity="warning") for finding in of_ttl)
