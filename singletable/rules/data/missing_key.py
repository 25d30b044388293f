from singletable.base.findings import Finding, Rule
from singletable.base.wording import listed
from singletable.rules.data.faulty_items import FaultyItems, register

RULE = Rule(
    "missing-key",
    "error",
    when="a stored item lacks an index key or a `const` attribute; before a migration's backfill, a note",
    why="An item without an index's key attributes is not in that index, so queries miss it without an error.",
    remedy="If the application keeps such items out of the index on purpose, give the pattern a `when`. Otherwise run "
    "`singletable backfill`, with `--rewrite ENTITY` where half of the key is stored. If the fault returns, some "
    "writer does not build its items with `Keys`.",
)


@register(RULE, causes=lambda item: [item.missing_keys] if item.missing_keys else [])
def describe(items: FaultyItems) -> Finding:
    advice = (
        "either the items or the schema may be wrong. If they are kept out of an index on purpose, give the pattern a "
        f"`when`; if not, run `{items.command}`"
    )
    return items.finding(RULE, f"no {listed(items.cause)}, so queries can miss them", advice)
