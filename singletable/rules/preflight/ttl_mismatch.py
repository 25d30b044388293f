"""The TTL that a deployment leaves the table with."""

from dataclasses import replace

from singletable.base.findings import Findings
from singletable.base.shared_rules import TTL_MISMATCH
from singletable.rules.drift import ttl_mismatch
from singletable.rules.preflight import ttl_moved
from singletable.rules.preflight.context import PREFLIGHT, PreflightContext
from singletable.rules.table_context import TableContext


@PREFLIGHT.register(TTL_MISMATCH)
def check(context: PreflightContext) -> Findings:
    now, after, table = context.observed, context.after, context.plan.table
    if after.leaving or any(ttl_moved.check(context)):
        return
    # Something else may have turned it on, and deploying changes nothing about it.
    is_foreign = bool(now.ttl) and now.ttl == after.ttl and not (table.ttl or table.former_ttl)
    if after.before or is_foreign:
        for finding in ttl_mismatch.check(TableContext(context.plan, after)):
            yield replace(finding, severity="warning") if is_foreign else finding
