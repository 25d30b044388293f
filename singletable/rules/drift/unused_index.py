from singletable.base.findings import Findings, Rule
from singletable.rules.table_context import DRIFT, TableContext

RULE = Rule(
    "unused-index",
    "error",
    when="the table has a GSI that the plan lacks; for an LSI, which cannot be removed, a warning",
    why="Nothing has proved what lies in that index. Every item with its key attributes is written to it and paid "
    "for, and a write fails if one of them has another type.",
    remedy="Remove the index if nothing reads it. Otherwise declare it in `table.indexes`, with the patterns that "
    "read it.",
)


@DRIFT.register(RULE)
def check(context: TableContext) -> Findings:
    for index in context.extra:
        removal = "an LSI cannot be removed:" if index.local else "remove it if nothing reads it, or"
        yield RULE.finding(
            f"the table has the {index.kind} {index.name}, which the schema knows nothing of",
            at=[index.at.labelled("is not in the plan")],
            help=f"{removal} declare {index.name} in `table.indexes`",
            parties=[(index.name,)],
            severity="warning" if index.local else None,
        )
