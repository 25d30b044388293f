"""The table's own key."""

from singletable.base.findings import Findings
from singletable.base.shared_rules import TABLE_KEY_MISMATCH as RULE
from singletable.rules.table_context import DRIFT, TableContext
from singletable.tables.observed import ObservedKey


@DRIFT.register(RULE)
def check(context: TableContext) -> Findings:
    observed, planned = context.observed, ObservedKey.of(context.plan.table)
    if observed.key and observed.key.differs(planned):
        partition, *sort = (field.name for field in observed.key.fields)
        settings = f"table: {{partition_key: {partition}, sort_key: {sort[0] if sort else 'null'}}}"
        yield RULE.finding(
            f"the table is keyed on {observed.key}, but the entities write {planned}",
            at=[observed.key_at.labelled("the table's key"), context.at_table_key(f"is written as {planned}")],
            help="a lone number in a template is a Number key, and any other template is text: make the types agree"
            if observed.key.names == planned.names
            else f"if the table holds data, give the schema its fields: `{settings}`; otherwise correct the table",
        )
