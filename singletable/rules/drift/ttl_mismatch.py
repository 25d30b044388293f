"""The attribute by which items expire."""

from singletable.base.findings import Finding, Findings
from singletable.base.shared_rules import TTL_MISMATCH
from singletable.rules.table_context import DRIFT, WHOLE_TABLE, TableContext

RULE = TTL_MISMATCH


@DRIFT.register(RULE)
def check(context: TableContext) -> Findings:
    observed, table = context.observed, context.plan.table
    if not observed.shows_ttl:
        return
    if table.ttl and observed.ttl != table.ttl:
        actual = f"on {observed.ttl}" if observed.ttl else "off"
        message = f"items never expire by {table.ttl}: the table's TTL is {actual}"
        yield _finding(context, message, f"TTL is {actual}", f"enable TTL on {table.ttl}")
    elif observed.ttl and not table.ttl:
        message = f"the table deletes items by {observed.ttl}, but the schema has no TTL"
        help = f"to keep it, set `ttl: {observed.ttl}` under `table`; otherwise {_turn_off(observed.ttl)}"
        yield _finding(context, message, f"TTL is on {observed.ttl}", help)
    elif table.former_ttl and observed.ttl_disabled not in (None, table.former_ttl):
        message = f"items go on being deleted by {table.former_ttl}: the definition does not turn that TTL off"
        yield _finding(context, message, "leaves TTL as it is", _turn_off(table.former_ttl))


def _turn_off(attribute: str) -> str:
    return f"deploy a TTL that names {attribute} and is not enabled; leaving TTL out does not turn it off"


def _finding(context: TableContext, message: str, label: str, help: str) -> Finding:
    observed = context.observed
    at = [(observed.ttl_at or observed.at).labelled(label)]
    at += [context.in_schema("the schema's TTL", "table", "ttl")] if context.plan.table.ttl else []
    return RULE.finding(message, at=at, help=help, parties=[WHOLE_TABLE])
