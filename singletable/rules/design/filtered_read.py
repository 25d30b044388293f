from collections.abc import Iterator

from singletable.findings import Finding
from singletable.rules.design.subject import Subject
from singletable.rules.rule import Rule
from singletable.wording import listed

SMALL_READ = 100
RULE = Rule(
    id="filtered-read",
    severity="warning",
    when=f"a pattern has a filter, but no `max_items` of {SMALL_READ} or less",
    why="DynamoDB filters after it has read, and bills for all that it read. That is a good trade for a few items, and "
    "a scan in disguise for many. A `when` on a pattern that is pinned to the table is a filter too.",
    remedy="State `max_items` if the read is small. Otherwise move the attribute into `by`, so "
    "that a key selects on it.",
)


def check(subject: Subject) -> Iterator[Finding]:
    for entity in subject.declaration.entities.values():
        for question in entity.questions:
            filtered = question.filtered
            most = entity.usage[question.name].max_items
            if filtered and (most is None or most > SMALL_READ):
                extent = "any number of" if most is None else f"up to {most:,}"
                is_fixed = question.key or question.index
                where = " and into its key" if subject.layout.settings.library else " and leave out `key` and `index`"
                yield RULE.finding(
                    f"{question.name} reads and pays for {extent} items before it filters on {listed(filtered)}",
                    at=[subject.at_pattern(question, "filter" if question.filter else "when")],
                    help=f"move {listed(filtered)} into `by`{where if is_fixed else ''}; "
                    f"or, if the read is that small, state a `max_items` of {SMALL_READ} or less",
                    parties=[(question.name,)],
                )
