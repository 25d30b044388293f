from collections.abc import Iterator

from singletable.findings import Finding
from singletable.model.declaration import Declaration, pattern_path
from singletable.model.layout import Layout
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
    written = {(read.question.entity, read.index) for read in layout.reads.values() if read.question.key}
    derived = [
        read.question
        for read in layout.reads.values()
        if read.key in layout.entities[read.question.entity].keys and (read.question.entity, read.index) not in written
    ]
    if derived:
        yield RULE.finding(
            "stored items may lack the derived keys of "
            f"{listed([question.name for question in derived])}, and be missed",
            at=[declaration.locate(pattern_path(question)) for question in derived[:3]],
            help="run `singletable audit`, then `backfill`; or write out the `key` that the items have",
        )
