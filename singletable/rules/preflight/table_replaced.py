from collections.abc import Iterator

from singletable.base.findings import Findings, Location, Rule
from singletable.rules.preflight.context import PREFLIGHT, PreflightContext
from singletable.tables.observed import ObservedKey

RULE = Rule(
    "table-replaced",
    "error",
    when="the plan changes the table's key, a key attribute's type, its LSIs or its resource type; or a Terraform "
    "plan or a Pulumi preview deletes or replaces the table",
    why="None of these can change in place. The deployment fails, or makes a new, empty table and may delete the old "
    "one with its items.",
    remedy="Make the schema describe the table as it is, and keep the construct that deployed it: `SingleTableV1` for "
    "an `AWS::DynamoDB::Table`, `SingleTable` for a `GlobalTable`. For a real change, copy the items to a new table. "
    "Rename a resource with a `moved` block in Terraform, or an alias in Pulumi.",
)

_KEEP = "describe the table as it is in the schema's `table:`, or copy the items to a new table"


@PREFLIGHT.register(RULE)
def check(context: PreflightContext) -> Findings:
    changes = [*_keys(context), *_local_indexes(context)]
    for change, at in changes:
        yield RULE.finding(f"deploying would replace the table, as {change}", at=at, help=_KEEP)
    for loss in () if changes else context.losses("table"):
        yield RULE.finding(
            f"deploying would {loss.action}",
            at=[loss.at],
            help="keep the table's name, key, LSIs and warm throughput as they are, and rename a resource with "
            "`moved` or an alias"
            + (f"; if {loss.subject} is another table, waive this at that name" if loss.subject else ""),
            parties=[(loss.subject,)] if loss.subject else [],
        )
    for loss in () if context.losses("table") else context.losses("other table"):
        yield RULE.finding(
            f"deploying would {loss.action}, which may be this one under an earlier name and key",
            at=[loss.at],
            help=f"copy its items first; or if {loss.subject} is another table, waive this at that name",
            parties=[(str(loss.subject),)],
            severity="warning",
        )
    deployed, coming = context.observed.resource_type, context.resource_type
    if deployed and coming and deployed != coming:
        yield RULE.finding(
            f"deploying could delete the table, as its resource type changes from {deployed} to {coming}",
            at=[context.observed.at.labelled(f"is deployed as {deployed}")],
            help="keep the type: SingleTableV1 is a Table, and SingleTable a GlobalTable",
        )


def _keys(context: PreflightContext) -> Iterator[tuple[str, list[Location]]]:
    observed, table = context.observed, context.plan.table
    planned = ObservedKey.of(table)
    if observed.key and observed.key.differs(planned):
        at = [context.at_table_key(f"is written as {planned}"), observed.key_at.labelled("the deployed key")]
        yield f"its key changes from {observed.key} to {planned}", at
    types = dict(table.attribute_definitions)
    reported = {field.name for field in observed.key.fields} if observed.key else set()
    reported &= set(table.field_names)
    for index in context.present.values():
        for field in index.key.fields if index.key else ():
            name, type = field.name, field.type
            if type and types.get(name, type) != type and name not in reported:
                reported.add(name)
                at = [*context.at_index(index.name, f"makes it {types[name]}"), index.key_at.labelled(f"has {type}")]
                yield f"the type of {name} changes from {type} to {types[name]}", at


def _local_indexes(context: PreflightContext) -> Iterator[tuple[str, list[Location]]]:
    for index in context.missing:
        if index.local:
            yield f"it lacks the LSI {index.name}", [*context.at_index(index.name, "is new"), context.observed.at]
    for seen in context.extra:
        if seen.local:
            yield f"the plan lacks the LSI {seen.name}", [seen.at.labelled("is not in the plan")]
    for name, edits, at in context.edited(local=True):
        yield f"an LSI cannot change: {name} would go {edits}", at
