from singletable.base.findings import Finding, Rule
from singletable.rules.data.faulty_items import Cause, FaultyItems, register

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
def describe(items: FaultyItems) -> Finding:
    advice = f"run `{items.command}`"
    if items.cause == UNDECLARED:
        rewrite = f"singletable backfill --rewrite {items.entity}"
        advice = f"if newer code wrote it, use that code's lock; else `{rewrite}` deletes it"
    return items.finding(RULE, items.cause[0], advice)
