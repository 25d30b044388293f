"""What a source leaves open is unproven, never a pass."""

from collections.abc import Iterable, Iterator

from singletable.base.findings import Finding
from singletable.rules.design.unproven import RULE
from singletable.rules.table_context import WHOLE_TABLE, TableContext
from singletable.tables.observed import SHAPE, Unresolved


def unproven(doubts: Iterable[Unresolved]) -> Iterator[Finding]:
    for doubt in doubts:
        yield RULE.finding(
            str(doubt),
            at=[doubt.at],
            help=doubt.help or "write the value out, or check the deployed table with --table",
            parties=[] if doubt.malformed else [(doubt.index,) if doubt.index else WHOLE_TABLE],
        )


def about_the_shape(context: TableContext) -> list[Unresolved]:
    """The details of an index that the plan lacks cannot matter: that it exists is the finding."""
    planned = {None, *(index.name for index in context.plan.table.indexes)}
    return [doubt for doubt in context.observed.doubts("existence", *SHAPE) if doubt.index in planned]
