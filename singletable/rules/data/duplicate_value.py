from singletable.base.findings import Finding
from singletable.base.rule import Rule
from singletable.base.wording import listed
from singletable.rules.data.group import Group, register

RULE = Rule(
    "duplicate-value",
    "error",
    when="two items have the same `unique` value",
    why="A value has one claim, and only you can say which item is to keep it.",
    remedy="Change the value of one item of each pair, or delete that item. Then run `singletable migrate run` again "
    "during a migration, and `singletable backfill` otherwise.",
)


@register(RULE)
def describe(group: Group) -> Finding:
    advice = "change or delete one item of each pair, and then run `singletable backfill`"
    return group.finding(RULE, f"the same {listed(group.cause)} as another item", advice)
