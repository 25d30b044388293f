"""An index that projects less than the plan's."""

from singletable.analysis.projections import lost_by
from singletable.base.findings import Findings
from singletable.base.wording import listed
from singletable.model.layout import AccessPath
from singletable.model.table import Index, Projection
from singletable.rules.design.projection_gap import RULE
from singletable.rules.table_context import DRIFT, TableContext


@DRIFT.register(RULE)
def check(context: TableContext) -> Findings:
    layout = context.plan.layout
    for planned, seen in context.matched:
        wanted = planned.projection.without(context.always_projected(planned, seen))
        if seen.projection is None or seen.projection.covers(wanted):
            continue
        losses = _losses(context, planned, seen.projection)
        # A library's models say nothing of the table, so there only what the patterns read counts.
        if not losses and layout.settings.library:
            continue
        verb = "must fetch from the table" if seen.local else "loses"
        lost = "; ".join(f"{access.pattern.name} {verb} {', '.join(names)}" for access, names in losses)
        lacking = wanted.without(seen.projection.fields)
        readers = [context.at_pattern(access, f"needs {listed(names, most=4)}", "returns") for access, names in losses]
        consequence = f"so {lost}" if losses else f"but the plan has {planned.projection}"
        yield RULE.finding(
            f"{seen.name} projects {seen.projection}, {consequence}",
            at=[
                seen.projection_at.labelled(f"lacks {', '.join(lacking.fields) or 'the other attributes'}"),
                *(readers or context.at_index(seen.name, f"is planned with {planned.projection}")),
            ],
            help=f"project {planned.projection}; if the index is deployed, which fixes its projection, narrow "
            "`returns` or create another index",
            parties=[(seen.name,)],
            severity="warning" if seen.local else None,
        )


def _losses(context: TableContext, planned: Index, projection: Projection) -> list[tuple[AccessPath, list[str]]]:
    """What the plan's own projection lacks is the schema's finding, and not drift."""
    layout, losses = context.plan.layout, []
    for access in context.readers(planned.name):
        anyway = lost_by(access, layout, planned.projection)
        if names := [name for name in lost_by(access, layout, projection) if name not in anyway]:
            losses.append((access, names))
    return losses
