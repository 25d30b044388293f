from singletable.base.findings import Finding, Rule
from singletable.base.wording import listed
from singletable.rules.data.faulty_items import FaultyItems, register

RULE = Rule(
    "retired-key",
    "error",
    when="a stored item still has a key that a migration retired; before the step that removes it, a note",
    why="While the fields are there, the item stays in their index, is billed for it, and would reappear in any later"
    " index on those fields.",
    remedy="Run `singletable backfill` at the step that removes old keys.",
)


@register(RULE, causes=lambda item: [item.retired_keys] if item.retired_keys else [])
def describe(items: FaultyItems) -> Finding:
    return items.finding(RULE, f"still the retired {listed(items.cause)}", f"run `{items.command}`")
