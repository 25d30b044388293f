from singletable.base.findings import Findings, Rule
from singletable.rules.table_context import POLICY, unproven
from singletable.tables.observed import ObservedTable

RULE = Rule(
    "ungoverned-table",
    "error",
    when="a policy pack finds a table with GSIs that no schema governs",
    why="Nothing proves that its entities' keys stay apart, or that its indexes are the ones that they need.",
    remedy="Build the table with `SingleTable`, or hold it to a schema with `enforce_schema`. In Pulumi, name it in "
    "`policies(...)`.",
)


@POLICY.register(RULE)
def check(observed: ObservedTable, governed: bool) -> Findings:
    if governed:
        return
    if names := [index.name for index in observed.indexes if not index.local]:
        yield RULE.finding(
            f"no schema governs this table, so nothing checks the keys on {', '.join(names)}",
            at=[observed.at],
            help="build it with SingleTable, or give it a schema: enforce_schema in CDK, policies(...) in Pulumi",
        )
    else:
        yield from unproven(observed.unresolved_in("GSIs"))
