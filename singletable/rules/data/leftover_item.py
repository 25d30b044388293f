from singletable.base.findings import Finding, Rule
from singletable.rules.data.faulty_items import FaultyItems, register

RULE = Rule(
    "leftover-item",
    "error",
    when="an entity was removed from the schema and its items are still stored; before the step that needs them gone, "
    "a note",
    why="When the migration ends, the entity leaves the proofs, and a later key could overwrite its items or return "
    "them.",
    remedy="Delete the items yourself: singletable never deletes one. Scan the table, and call `delete_item` for each "
    "item where `keys.inspect(item).removed` is true.",
)


@register(RULE, causes=lambda item: [()] if item.removed else [])
def describe(items: FaultyItems) -> Finding:
    advice = "delete them: Scan the table, and delete each item for which `keys.inspect(item).removed` is true"
    return items.finding(RULE, f"{items.entity} was removed from the schema", advice)
