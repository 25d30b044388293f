"""A definition that no deployment could use."""

from collections.abc import Iterator

from singletable.findings import Finding
from singletable.rules.rule import Rule
from singletable.tables.comparison import Comparison
from singletable.tables.defects import defects_in
from singletable.tables.observed import Observed

RULE = Rule(
    "invalid-definition",
    "error",
    when="DynamoDB would refuse the table's attribute definitions, keys, projections, names or capacities",
    why="Synthesis and most emulators accept such a definition, so it fails only in the middle of a deployment.",
    remedy="Follow the finding's help. It cannot be waived.",
)


def check(comparison: Comparison) -> Iterator[Finding]:
    return refusals(comparison.observed)


def refusals(observed: Observed) -> Iterator[Finding]:
    for reason, at, help in defects_in(observed):
        yield RULE.finding(f"deploying would fail: {reason}", at=[at], help=help or "correct the definition")
