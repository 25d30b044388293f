from singletable.base.findings import Finding
from singletable.base.rule import Rule
from singletable.rules.data.group import Cause, Group, register

RULE = Rule(
    "orphaned-claim",
    "warning",
    when="a claim's owner is gone, or does not have the unique value",
    why="It blocks nobody, since the client takes such a claim over. But it takes storage, and its key still holds "
    "the value, which may be personal data. Items that expire by TTL leave their claims behind.",
    remedy="Run `singletable backfill`. The claims of a `unique` that was removed go in its migration's last step.",
)

GONE: Cause = ("the item is gone, and its claim is left",)
OUTDATED: Cause = ("a claim on a value that the item does not have",)
UNDECLARED: Cause = ("a claim for a `unique` that the entity does not have",)


@register(RULE)
def describe(group: Group) -> Finding:
    undeclared = "if newer code wrote it, use that code's lock; else `singletable backfill --rewrite {}` deletes it"
    advice = undeclared.format(group.entity) if group.cause == UNDECLARED else "run `singletable backfill`"
    return group.finding(RULE, group.cause[0], advice)
