from singletable.base.findings import Findings, Rule
from singletable.rules.table_context import POLICY, unproven
from singletable.tables.observed import ObservedTable

RULE = Rule(
    "missing-retention",
    "error",
    when="a policy pack finds a table that is neither retained nor protected from deletion",
    why="Renaming the resource, changing its key or removing its stack then deletes the table and its items.",
    remedy="Turn deletion protection on, or retain the table: `RemovalPolicy.RETAIN` in CDK, `protect` in Pulumi. "
    "`SingleTable` is retained and protected by default.",
)


@POLICY.register(RULE)
def check(observed: ObservedTable, governed: bool) -> Findings:
    yield from unproven(observed.unresolved_in("retention"))
    if observed.retained is False:
        yield RULE.finding(
            "the table is deleted with its items when its resource is removed or replaced",
            at=[observed.at],
            help="turn deletion protection on, or retain the table on both removal and replacement",
        )
