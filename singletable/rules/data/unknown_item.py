from singletable.base.findings import Finding, Rule
from singletable.rules.data.faulty_items import FaultyItems, register

RULE = Rule(
    "unknown-item",
    "error",
    when="a stored item's table key matches no entity, or several equally well; in `backfill` and `migrate next`, a "
    "warning",
    why="The proofs cover only the entities that the schema declares. Nothing keeps another item out of their "
    "queries, or keeps them from overwriting it.",
    remedy="Declare its entity, or delete it. Where another application shares the table on purpose, waive the rule at "
    "`table`.",
)


@register(RULE, causes=lambda item: [()] if item.entity is None else [])
def describe(items: FaultyItems) -> Finding:
    return items.finding(RULE, "the table key matches no entity, or several", "declare what they are, or delete them")
