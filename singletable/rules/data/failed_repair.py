"""An item whose repair was sent and did not succeed. Only a backfill can find this, so there is no `causes`."""

from singletable.base.findings import Finding, Rule
from singletable.rules.data.faulty_items import FaultyItems, register

RULE = Rule(
    "failed-repair",
    "error",
    when="DynamoDB refused a backfill's update of an item, or the item changed before every attempt",
    why="The item keeps its old keys. DynamoDB refuses an update that would take an item past 400 KB, or an LSI's "
    "partition past 10 GB.",
    remedy="Mend the cause and run `singletable backfill` again. It writes only the items that still need it.",
)


@register(RULE)
def describe(items: FaultyItems) -> Finding:
    return items.finding(RULE, f"not repaired: {items.cause[0]}", f"mend the cause and run `{items.command}` again")
