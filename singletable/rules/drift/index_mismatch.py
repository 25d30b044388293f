from singletable.base.findings import Findings, Rule
from singletable.rules.table_context import DRIFT, TableContext
from singletable.tables.observed import ObservedKey

RULE = Rule(
    "index-mismatch",
    "error",
    when="an index has other key names, key types or key order than the plan's, or is local where that is global",
    why="Items never enter an index whose key fields they lack, and its queries fail. With another type under the "
    "same name, DynamoDB refuses the whole write, so that finding cannot be waived.",
    remedy="An index's keys cannot be edited. Describe the index as it is in `table.indexes`, or create the planned "
    "one under a new name.",
)


@DRIFT.register(RULE)
def check(context: TableContext) -> Findings:
    for planned, seen in context.matched:
        wanted = ObservedKey.of(planned)
        retyped = seen.key.retyped(wanted) if seen.key else []
        if seen.key and seen.key.differs(wanted):
            consequence = f"writes with {', '.join(retyped)} are refused" if retyped else "its queries fail"
            message = f"{seen.name} is keyed on {seen.key}, but the plan has {wanted}, so {consequence}"
        elif seen.local != planned.local:
            message = f"{seen.name} is the table's {seen.kind}, but the plan's {planned.kind}"
        else:
            continue
        yield RULE.finding(
            message,
            at=[seen.key_at.labelled(f"the key of {seen.name}"), *context.at_index(seen.name, f"needs {wanted}")],
            help=f"correct the table, or if it is deployed, describe {seen.name} as it is in `table.indexes`",
            parties=[] if retyped else [(seen.name,)],
        )
