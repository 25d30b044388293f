from singletable.base.findings import Finding, Rule
from singletable.base.wording import listed
from singletable.rules.data.faulty_items import FaultyItems, register

RULE = Rule(
    "stray-key",
    "error",
    when="a stored item has the key attributes of an index that its entity is not in",
    why="Nothing has proved where the item lies in that index, so it may turn up in other entities' queries. "
    "`backfill` leaves such fields alone: the lock knows nothing of them, and they may be somebody's data.",
    remedy="Declare the pattern that they serve, or remove the fields from the items.",
)


@register(RULE, causes=lambda item: [item.stray_keys] if item.stray_keys else [])
def describe(items: FaultyItems) -> Finding:
    fault = f"undeclared {listed(items.cause)}, so they may turn up in other entities' queries"
    return items.finding(RULE, fault, "declare the pattern that the fields serve, or remove them from the items")
