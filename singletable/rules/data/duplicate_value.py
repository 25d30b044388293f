from singletable.base.findings import Finding, Rule
from singletable.base.wording import listed
from singletable.rules.data.faulty_items import FaultyItems, register

RULE = Rule(
    "duplicate-value",
    "error",
    when="two items have the same `unique` value",
    why="A value has one claim, and only you can say which item is to keep it.",
    remedy="Change the value of one item of each pair, or delete that item. Then run `singletable migrate run` again "
    "during a migration, and `singletable backfill` otherwise.",
)


@register(RULE)
def describe(items: FaultyItems) -> Finding:
    advice = f"change or delete one item of each pair, and then run `{items.command}`"
    return items.finding(RULE, f"the same {listed(items.cause)} as another item", advice)
