from singletable.base.findings import Findings, Rule
from singletable.rules.preflight.context import PREFLIGHT, PreflightContext

RULE = Rule(
    "index-edited",
    "error",
    when="the plan gives a deployed GSI other keys or another projection; or a Terraform plan or a Pulumi preview "
    "rebuilds one",
    why="CloudFormation fails and rolls back. Pulumi and Terraform show an update in place, then drop the index and "
    "build it again, and its queries fail until it is full.",
    remedy="Let a migration make the change, on a new GSI: restore the lock that was deployed, or write one with "
    "`lock --adopt`, and then run `singletable lock`.",
)


@PREFLIGHT.register(RULE)
def check(context: PreflightContext) -> Findings:
    edited = set()
    for name, edits, at in context.edited(local=False):
        edited.add(name)
        yield RULE.finding(
            f"deploying would fail, or drop and rebuild {name}, which would go {edits}",
            at=at,
            help="restore the lock that was deployed and run `singletable lock`, which moves to a new GSI in steps",
        )
    for loss in context.losses("rebuilt index"):
        if loss.subject not in edited:
            yield RULE.finding(
                f"deploying would {loss.action}",
                at=[loss.at],
                help=f"define {loss.subject} as it is deployed, under the same resource name and with no less warm "
                "throughput",
            )
