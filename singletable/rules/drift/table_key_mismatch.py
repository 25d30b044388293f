"""The table's own key."""

from collections.abc import Iterator

from singletable.base.findings import Finding
from singletable.base.rule import Rule
from singletable.rules.table_context import TableContext, labelled
from singletable.tables.observed import ObservedKey

RULE = Rule(
    "table-key-mismatch",
    "error",
    when="the table's key has other names or types than the schema, or an imported entity, writes",
    why="DynamoDB refuses every write that lacks one of the table's key attributes, or gives it another type.",
    remedy="A table's key cannot be changed. For a table that exists, name its fields in `table.partition_key` and "
    "`table.sort_key` (`null` where it has none). Otherwise correct the table's definition.",
)


def check(context: TableContext) -> Iterator[Finding]:
    observed, planned = context.observed, ObservedKey.of(context.plan.table)
    if observed.key and observed.key.differs(planned):
        partition, *sort = (field.name for field in observed.key.fields)
        settings = f"table: {{partition_key: {partition}, sort_key: {sort[0] if sort else 'null'}}}"
        yield RULE.finding(
            f"the table is keyed on {observed.key}, but the entities write {planned}",
            at=[labelled(observed.key_at, "the table's key"), context.at_table_key(f"is written as {planned}")],
            help="a lone number in a template is a Number key, and any other template is text: make the types agree"
            if observed.key.names == planned.names
            else f"if the table holds data, give the schema its fields: `{settings}`; otherwise correct the table",
        )
