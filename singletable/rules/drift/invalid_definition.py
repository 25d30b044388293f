from collections.abc import Iterator

from singletable.base.findings import Finding
from singletable.base.rule import Rule
from singletable.rules.table_context import DRIFT, TableContext
from singletable.tables.defects import defects_in
from singletable.tables.observed import ObservedTable

RULE = Rule(
    "invalid-definition",
    "error",
    when="DynamoDB would refuse the table's attribute definitions, keys, projections, names or capacities",
    why="Synthesis and most emulators accept such a definition, so it fails only in the middle of a deployment.",
    remedy="Follow the finding's help. It cannot be waived.",
)


@DRIFT.register(RULE)
def check(context: TableContext) -> Iterator[Finding]:
    return refusals(context.observed)


def refusals(observed: ObservedTable) -> Iterator[Finding]:
    for defect in defects_in(observed):
        help = defect.help or "correct the definition"
        yield RULE.finding(f"deploying would fail: {defect.reason}", at=[defect.at], help=help)
