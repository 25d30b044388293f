"""The attribute by which items expire."""

from collections.abc import Iterator

from singletable.findings import Finding
from singletable.rules.rule import Rule
from singletable.tables.comparison import WHOLE_TABLE, Comparison, labelled

RULE = Rule(
    "ttl-mismatch",
    "error",
    when="the schema sets `table.ttl`, and the table's TTL is off or on another attribute",
    why="Items that should expire stay for ever, and items with the other attribute may be deleted instead.",
    remedy="Enable TTL on the schema's attribute, or correct `table.ttl`.",
)


def check(comparison: Comparison) -> Iterator[Finding]:
    observed, wanted = comparison.observed, comparison.plan.table.ttl
    if wanted and observed.shows_ttl and observed.ttl != wanted:
        actual = f"on {observed.ttl}" if observed.ttl else "off"
        yield RULE.finding(
            f"items never expire by {wanted}: the table's TTL is {actual}",
            at=[
                labelled(observed.ttl_at or observed.at, f"TTL is {actual}"),
                comparison.in_schema("the schema's TTL", "table", "ttl"),
            ],
            help=f"enable TTL on {wanted}",
            parties=[WHOLE_TABLE],
        )
