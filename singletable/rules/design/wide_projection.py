from collections.abc import Iterator

from singletable.analysis.projections import markers, needed_projection
from singletable.findings import Finding
from singletable.model.table import Projection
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
        for entity, need in needs.items():
            if need.covers(shared):
                continue
            stored, reads = subject.layout.entities[entity], subject.reads_of(entity, index.name)
            wanted = {*need.fields, *stored.key.fields, *reads[0].key.fields, *markers(stored.attributes)}
            extra = [
                name
                for name, attribute in stored.attributes.items()
                if attribute.field
                and attribute.field not in wanted
                and all(one.covers(Projection.of([attribute.field])) for one in (shared, index.projection))
            ]
            if extra:
                yield RULE.finding(
                    f"{index.name} projects {index.projection.type} for others, so it also copies "
                    f"{entity}'s {listed(extra)}",
                    at=[subject.at_pattern(reads[0].question, "returns")],
                    help=f"if {entity} is large or often written, state its `workload`, or "
                    "mark the pattern `dedicated`",
                    parties=[(*(read.question.name for read in reads), entity)],
                )


def _need(subject: Subject, entity: str, index: str) -> Projection:
    stored = subject.layout.entities[entity]
    reads = subject.reads_of(entity, index)
    return merged(needed_projection(read.question, stored.attributes, (stored.key, read.key)) for read in reads)
