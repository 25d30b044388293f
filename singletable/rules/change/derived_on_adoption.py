from collections.abc import Iterator

from singletable.findings import Finding
from singletable.model.declaration import Declaration
from singletable.model.layout import Layout
from singletable.model.question import TABLE
from singletable.rules.design.subject import Subject
from singletable.rules.rule import Rule
from singletable.wording import listed

RULE = Rule(
    id="derived-on-adoption",
    severity="warning",
    when="a table that exists is adopted, and a pattern reads a key that the planner derived",
    why="Stored items have a derived key only if they were written under a lock with that same key. Otherwise the "
    "pattern misses them. The table's definition cannot show which it is.",
    remedy="Run `singletable audit`, and `singletable backfill` if keys are missing. If the items have a key of their "
    "own in those fields, write it out as the pattern's `key` instead, and adopt again with `--reset`.",
)


def unbacked(declaration: Declaration, layout: Layout) -> Iterator[Finding]:
    subject = Subject(declaration, layout)
    derived = [
        read.question for read in layout.reads.values() if subject.is_derived(read.question.entity, read.index or TABLE)
    ]
    if derived:
        yield RULE.finding(
            "stored items may lack the derived keys of "
            f"{listed([question.name for question in derived])}, and be missed",
            at=[subject.at_pattern(question) for question in derived[:3]],
            help="run `singletable audit`, then `backfill`; or write out the `key` that the items have",
        )
