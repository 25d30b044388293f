from singletable.base.findings import Findings, Rule
from singletable.rules.preflight.context import PREFLIGHT, PreflightContext

RULE = Rule(
    "ttl-moved",
    "error",
    when="the table's TTL is on, and the deployment names another attribute for it",
    why="DynamoDB refuses another name while a TTL is active, so the deployment fails, and items go on being deleted "
    "by the old attribute.",
    remedy="Turn the old TTL off in one deployment. Set the new one in a later one, once DynamoDB has finished "
    "disabling it, which takes up to an hour.",
)


@PREFLIGHT.register(RULE)
def check(context: PreflightContext) -> Findings:
    observed, table = context.observed, context.plan.table
    named = table.ttl or table.former_ttl
    help = f"turn TTL on {observed.ttl} off in a deployment of its own, and wait until it is DISABLED"
    if observed.ttl and named and named != observed.ttl:
        yield RULE.finding(
            f"deploying would fail: TTL is on {observed.ttl}, and DynamoDB refuses {named} until that is off",
            at=[(observed.ttl_at or observed.at).labelled(f"TTL is on {observed.ttl}")],
            help=help,
        )
        return
    for loss in context.losses("TTL"):
        yield RULE.finding(f"deploying would fail to {loss.action}", at=[loss.at], help=help)
