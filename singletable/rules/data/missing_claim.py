from singletable.base.findings import Finding
from singletable.base.rule import Rule
from singletable.base.wording import listed
from singletable.rules.data.group import Group, register

RULE = Rule(
    "missing-claim",
    "error",
    when="an item has a `unique` value, and no claim that reserves it",
    why="The client looks only at claims, so it would let a second item take the value. Items lack them if they are "
    "older than the `unique`, or were written around the client.",
    remedy="Run `singletable migrate run` during a migration, and `singletable backfill` otherwise.",
)


@register(RULE)
def describe(group: Group) -> Finding:
    fault = f"no claim on {listed(group.cause)}, so another item can take the value"
    return group.finding(RULE, fault, "run `singletable backfill`")
