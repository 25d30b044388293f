from singletable.base.findings import Finding, Rule
from singletable.base.wording import listed
from singletable.rules.data.faulty_items import FaultyItems, register

RULE = Rule(
    "missing-claim",
    "error",
    when="an item has a `unique` value, and no claim that reserves it",
    why="The client looks only at claims, so it would let a second item take the value. Items lack them if they are "
    "older than the `unique`, or were written around the client.",
    remedy="Run `singletable migrate run` during a migration, and `singletable backfill` otherwise.",
)


@register(RULE)
def describe(items: FaultyItems) -> Finding:
    fault = f"no claim on {listed(items.cause)}, so another item can take the value"
    return items.finding(RULE, fault, f"run `{items.command}`")
