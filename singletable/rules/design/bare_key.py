from collections.abc import Iterator

from singletable.findings import Finding
from singletable.rules.design.subject import Subject
from singletable.rules.rule import Rule
from singletable.wording import quoted

RULE = Rule(
    id="bare-key",
    severity="warning",
    when="a partition template on a GSI shared by several entities starts with a value",
    why="A literal prefix keeps partitions apart whatever the values are. Without one, only the types do, and widening "
    "a type or adding an entity can end that.",
    remedy="Start the template with a literal that names what the partition is.",
)


def check(subject: Subject) -> Iterator[Finding]:
    for index in subject.layout.table.global_indexes:
        entities = dict.fromkeys(occupant.entity for occupant in subject.occupants[index.name])
        if len(entities) < 2:
            continue
        for entity in entities:
            questions = [read.question for read in subject.reads_of(entity, index.name)]
            written = [(q, q.key.partition.template) for q in questions if q.key and q.key.partition]
            if not written or written[0][1].leading_literal:
                continue
            question, template = written[0]
            yield RULE.finding(
                f"{question.name}'s partition starts with a value, on {index.name}, which other entities share",
                at=[subject.at_pattern(question, "key", "partition")],
                help=f"start it with a literal: {quoted(entity.upper() + template.delimiter + template.text)}",
                parties=[tuple(q.name for q, _ in written)],
            )
