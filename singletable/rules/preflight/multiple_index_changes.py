from singletable.base.findings import Findings, Rule
from singletable.rules.preflight.context import PREFLIGHT, PreflightContext

RULE = Rule(
    "multiple-index-changes",
    "error",
    when="deploying the plan would create or drop more than one GSI",
    why="CloudFormation makes one such change in an update, and rolls back on two. Pulumi and Terraform drop first, "
    "before anything has taken the old index's place. A rename is two changes.",
    remedy="Deploy the lock's steps to this environment one at a time, from the commits that hold them.",
)


@PREFLIGHT.register(RULE)
def check(context: PreflightContext) -> Findings:
    changes = [f"create {name}" for name in context.created] + [f"drop {name}" for name in context.dropped]
    if len(changes) > 1:
        yield RULE.finding(
            f"deploying would make {len(changes)} GSI changes, where one update takes one: {', '.join(changes)}",
            at=[context.observed.at, *(at for name in context.created for at in context.at_index(name, "is new"))],
            help="deploy the earlier steps of the lock to this environment first, one at a time",
        )
