from singletable.base.findings import Findings, Rule
from singletable.base.wording import listed
from singletable.rules.design.context import DESIGN, DesignContext

SMALL_READ = 100
RULE = Rule(
    id="filtered-read",
    severity="warning",
    when=f"a pattern has a filter, but no `max_items` of {SMALL_READ} or less",
    why="DynamoDB filters after it has read, and bills for all that it read. That is a good trade for a few items, and "
    "a scan in disguise for many. A `when` on a pattern that is pinned to the table is a filter too.",
    remedy="State `max_items` if the read is small. Otherwise move the attribute into `by`, so "
    "that a key selects on it.",
    example="""
      entities:
        Order:
          attributes: {id: id, store: id, buyer: id}
          key: {partition: "STORE#{store}", sort: "ORDER#{id}"}
    -     patterns: {of_buyer: {by: [store], filter: [buyer]}}
    +     patterns: {of_buyer: {by: [store, buyer]}}
    """,
)


@DESIGN.register(RULE)
def check(context: DesignContext) -> Findings:
    for entity in context.declaration.entities.values():
        for pattern in entity.patterns:
            filtered = pattern.filtered
            most = entity.usage[pattern.name].max_items
            if filtered and (most is None or most > SMALL_READ):
                extent = "any number of" if most is None else f"up to {most:,}"
                is_fixed = pattern.key or pattern.index
                where = " and into its key" if context.layout.settings.library else " and leave out `key` and `index`"
                yield RULE.finding(
                    f"{pattern.name} reads and pays for {extent} items before it filters on {listed(filtered)}",
                    at=[context.at_pattern(pattern, "filter" if pattern.filter else "when")],
                    help=f"move {listed(filtered)} into `by`{where if is_fixed else ''}; "
                    f"or, if the read is that small, state a `max_items` of {SMALL_READ} or less",
                    parties=[(pattern.name,)],
                )
