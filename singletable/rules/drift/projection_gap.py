"""An index that projects less than the plan's."""

from collections.abc import Iterator

from singletable.analysis.projections import lost_by
from singletable.findings import Finding
from singletable.model.layout import Read
from singletable.model.table import Index, Projection
from singletable.rules.design.projection_gap import RULE as RULE
from singletable.tables.comparison import Comparison, labelled
from singletable.wording import listed


def check(comparison: Comparison) -> Iterator[Finding]:
    layout = comparison.plan.layout
    for planned, seen in comparison.matched:
        wanted = planned.projection.without(comparison.always_projected(planned, seen))
        if seen.projection is None or seen.projection.covers(wanted):
            continue
        losses = _losses(comparison, planned, seen.projection)
        # A library's models say nothing of the table, so there only what the patterns read counts.
        if not losses and layout.settings.library:
            continue
        verb = "must fetch from the table" if seen.local else "loses"
        lost = "; ".join(f"{read.question.name} {verb} {', '.join(names)}" for read, names in losses)
        lacking = wanted.without(seen.projection.fields)
        readers = [comparison.at_pattern(read, f"needs {listed(names, most=4)}", "returns") for read, names in losses]
        yield RULE.finding(
            f"{seen.name} projects {seen.projection}, so {lost}"
            if losses
            else f"{seen.name} projects {seen.projection}, but the plan has {planned.projection}",
            at=[
                labelled(seen.projection_at, f"lacks {', '.join(lacking.fields) or 'the other attributes'}"),
                *(readers or comparison.at_index(seen.name, f"is planned with {planned.projection}")),
            ],
            help=f"project {planned.projection}; if the index is deployed, which fixes its projection, narrow "
            "`returns` or create another index",
            parties=[(seen.name,)],
            severity="warning" if seen.local else None,
        )


def _losses(comparison: Comparison, planned: Index, projection: Projection) -> list[tuple[Read, list[str]]]:
    """What the plan's own projection lacks is the schema's finding, and not drift."""
    layout, losses = comparison.plan.layout, []
    for read in comparison.readers(planned.name):
        anyway = lost_by(read, layout, planned.projection)
        if names := [name for name in lost_by(read, layout, projection) if name not in anyway]:
            losses.append((read, names))
    return losses
