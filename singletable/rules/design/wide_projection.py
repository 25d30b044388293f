from collections.abc import Iterator

from singletable.analysis.projections import markers, needed_projection
from singletable.findings import Finding
from singletable.model.table import Index, Projection
from singletable.planner.packing import merged
from singletable.rules.design.subject import Subject
from singletable.rules.rule import Rule
from singletable.wording import listed

RULE = Rule(
    id="wide-projection",
    severity="note",
    when="sharing a GSI makes an entity project more than it needs",
    why="A GSI has one projection. Each extra attribute is stored again, and changing it is one more index write.",
    remedy="Nothing, for small or rarely written items. Otherwise state the entity's `workload`, so that the planner "
    "weighs a GSI of its own, or mark the pattern `dedicated`.",
)


def check(subject: Subject) -> Iterator[Finding]:
    for index in subject.layout.table.global_indexes:
        readers = {one.entity for one in subject.occupants[index.name] if subject.reads_of(one.entity, index.name)}
        needs = {entity: _need(subject, entity, index.name) for entity in sorted(readers)}
        shared = merged(needs.values())
        widened = {
            entity: extra
            for entity, need in needs.items()
            # With a workload, the sharing was chosen on cost.
            if subject.declaration.entities[entity].workload is None
            and not need.covers(shared)
            and (extra := _extra(subject, entity, index, need, shared))
        }
        if widened:
            reads = [subject.reads_of(entity, index.name) for entity in widened]
            copies = [f"{entity} ({', '.join(extra)})" for entity, extra in widened.items()]
            yield RULE.finding(
                f"{index.name} projects {index.projection.type} for others, and so copies more than is read of "
                f"{listed(copies)}",
                at=[subject.at_pattern(own[0].question, "returns") for own in reads[:3]],
                help="if such an entity is large or often written, state its `workload`, or "
                "mark its pattern `dedicated`",
                parties=[(*(read.question.name for read in own), own[0].question.entity, index.name) for own in reads],
            )


def _extra(subject: Subject, entity: str, index: Index, need: Projection, shared: Projection) -> list[str]:
    stored = subject.layout.entities[entity]
    wanted = {None, *need.fields, *stored.key.fields, *index.field_names, *markers(stored.attributes)}
    return [
        name
        for name, attribute in stored.attributes.items()
        if attribute.field not in wanted
        and all(one.type == "ALL" or attribute.field in one.fields for one in (shared, index.projection))
    ]


def _need(subject: Subject, entity: str, index: str) -> Projection:
    stored = subject.layout.entities[entity]
    reads = subject.reads_of(entity, index)
    return merged(needed_projection(read.question, stored.attributes, (stored.key, read.key)) for read in reads)
