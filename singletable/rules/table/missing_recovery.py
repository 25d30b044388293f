from singletable.base.findings import Findings, Rule
from singletable.rules.table_context import POLICY, unproven
from singletable.tables.observed import ObservedTable

RULE = Rule(
    "missing-recovery",
    "error",
    when="a policy pack finds a table, or a replica, without point-in-time recovery",
    why="One table holds every entity, so one bad deployment or script can damage them all. Point-in-time recovery "
    "cannot reach back to before it was turned on.",
    remedy="Turn point-in-time recovery on, as `SingleTable` does by default.",
)


@POLICY.register(RULE)
def check(observed: ObservedTable, governed: bool) -> Findings:
    yield from unproven(observed.unresolved_in("recovery"))
    if observed.recovery is False:
        yield RULE.finding(
            "the table has no point-in-time recovery, so overwritten or deleted items cannot be restored",
            at=[observed.at],
            help="enable point-in-time recovery, on every replica",
        )
