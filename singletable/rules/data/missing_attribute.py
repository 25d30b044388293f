from singletable.base.findings import Finding, Rule
from singletable.rules.data.faulty_items import FaultyItems, register

RULE = Rule(
    "missing-attribute",
    "error",
    when="a stored item lacks an attribute that is not optional",
    why="No key can be made from a value that is not there, so patterns that should return every item silently miss "
    "this one. Its keys are neither judged nor repaired.",
    remedy="Write the attribute to those items and run `backfill`, or declare it `optional`, which makes the keys that "
    "hold it sparse.",
)


@register(RULE, causes=lambda item: [(name,) for name in item.missing_attributes])
def describe(items: FaultyItems) -> Finding:
    (attribute,) = items.cause
    advice = f"write {attribute} to them and run `{items.command}`, or declare it optional"
    return items.finding(RULE, f"{attribute} is required but missing", advice, attribute=attribute)
