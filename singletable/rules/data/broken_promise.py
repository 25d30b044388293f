from singletable.base.findings import Finding, Rule
from singletable.rules.data.faulty_items import FaultyItems, register

RULE = Rule(
    "broken-promise",
    "error",
    when="a stored value does not match its attribute's type, or disagrees with the table key",
    why="The proofs hold only for values that match their declared types. An `id` with a `#` in it can collide "
    "with another key, and a timestamp in another form sorts wrongly. The keys of such an item are neither judged nor "
    "repaired.",
    remedy="Correct the items, or widen the type to what is really stored and see whether `check` still passes.",
)


@register(RULE, causes=lambda item: list(item.broken))
def describe(items: FaultyItems) -> Finding:
    attribute, reason = items.cause
    advice = f"correct the items, or give {attribute} a type that fits them"
    return items.finding(RULE, f"{attribute} {reason}", advice, attribute=attribute)
