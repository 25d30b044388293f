from singletable.analysis.projections import markers, needed_projection
from singletable.base.findings import Findings, Rule
from singletable.base.wording import listed
from singletable.model.table import Index, Projection
from singletable.planner.packing.problem import covering_projection
from singletable.rules.design.context import DESIGN, DesignContext

RULE = Rule(
    id="wide-projection",
    severity="note",
    when="sharing a GSI makes an entity project more than it needs",
    why="A GSI has one projection. Each extra attribute is stored again, and changing it is one more index write.",
    remedy="Nothing, for small or rarely written items. Otherwise state the entity's `workload`, so that the planner "
    "weighs a GSI of its own, or mark the pattern `dedicated`.",
    example="""
      entities:
        User:
          attributes: {id: id, email: email, biography: string}
          key: {partition: "USER#{id}", sort: USER}
    -     patterns: {by_email: {by: [email], returns: keys}}
    +     patterns: {by_email: {by: [email], returns: keys, dedicated: true}}
        Order:
          attributes: {id: id, store: id}
          key: {partition: "ORDER#{id}", sort: ORDER}
          patterns: {of_store: {by: [store]}}
    """,
)


@DESIGN.register(RULE)
def check(context: DesignContext) -> Findings:
    for index in context.layout.table.global_indexes:
        readers = [entity for entity in context.entities_in(index.name) if context.reads_of(entity, index.name)]
        needs = {entity: _need(context, entity, index.name) for entity in sorted(readers)}
        shared = covering_projection(needs.values())
        widened = {
            entity: extra
            for entity, need in needs.items()
            # With a workload, the sharing was chosen on cost.
            if context.declaration.entities[entity].workload is None
            and not need.covers(shared)
            and (extra := _extra(context, entity, index, need, shared))
        }
        if widened:
            reads = [context.reads_of(entity, index.name) for entity in widened]
            copies = [f"{entity} ({', '.join(extra)})" for entity, extra in widened.items()]
            yield RULE.finding(
                f"{index.name} projects {index.projection.type} for others, and so copies more than is read of "
                f"{listed(copies)}",
                at=[context.at_pattern(own[0].pattern, "returns") for own in reads[:3]],
                help="if such an entity is large or often written, state its `workload`, or "
                "mark its pattern `dedicated`",
                parties=[
                    (*(access.pattern.name for access in own), own[0].pattern.entity, index.name) for own in reads
                ],
            )


def _extra(context: DesignContext, entity: str, index: Index, need: Projection, shared: Projection) -> list[str]:
    stored = context.layout.entities[entity]
    wanted = {None, *need.fields, *stored.key.fields, *index.field_names, *markers(stored.attributes)}
    copied = {attribute.field for attribute in stored.attributes.values()} - wanted
    copied.intersection_update(*(one.fields for one in (shared, index.projection) if one.type != "ALL"))
    return [name for name, attribute in stored.attributes.items() if attribute.field in copied]


def _need(context: DesignContext, entity: str, index: str) -> Projection:
    stored = context.layout.entities[entity]
    reads = context.reads_of(entity, index)
    return covering_projection(
        needed_projection(access.pattern, stored.attributes, (stored.key, access.key)) for access in reads
    )
