from singletable.analysis.projections import needed_projection
from singletable.base.findings import Findings, Rule
from singletable.model.table import Index, Projection
from singletable.rules.table_context import DRIFT, TableContext

RULE = Rule(
    "projection-excess",
    "warning",
    when="an index projects attributes that the plan does not",
    why="Each projected attribute is stored twice, and each change to one is a write to the index too.",
    remedy="Narrow the projection before the index is deployed. A deployed one cannot be edited: to keep it, state "
    "its `projection` in `table.indexes`.",
)


@DRIFT.register(RULE)
def check(context: TableContext) -> Findings:
    for planned, seen in context.matched:
        if seen.projection is None:
            continue
        projected = seen.projection.without(context.always_projected(planned, seen))
        wanted = _wanted(context, planned)
        if not wanted.covers(projected):
            excess = ", ".join(projected.without(wanted.fields).fields) or "every attribute"
            yield RULE.finding(
                f"{seen.name} pays to store and update {excess}, where {wanted} would do",
                at=[
                    seen.projection_at.labelled(f"projects {seen.projection}"),
                    *context.at_index(seen.name, f"needs {wanted}"),
                ],
                help=f"project {wanted}, or to keep a deployed index, state its `projection` in `table.indexes`",
                parties=[(seen.name,)],
            )


def _wanted(context: TableContext, planned: Index) -> Projection:
    wanted = planned.projection
    for access in context.readers(planned.name):
        entity = context.plan.layout.entities[access.pattern.entity]
        wanted = wanted.union(needed_projection(access.pattern, entity.attributes, (entity.key, access.key)))
    return wanted
