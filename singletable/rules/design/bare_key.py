from singletable.base.findings import Findings, Rule
from singletable.base.wording import quoted
from singletable.rules.design.context import DESIGN, DesignContext

RULE = Rule(
    id="bare-key",
    severity="warning",
    when="a partition template on a GSI shared by several entities starts with a value",
    why="A literal prefix keeps partitions apart whatever the values are. Without one, only the types do, and widening "
    "a type or adding an entity can end that.",
    remedy="Start the template with a literal that names what the partition is.",
    example="""
      entities:
        User:
          attributes: {id: id, team: id}
          key: {partition: "USER#{id}", sort: USER}
    -     patterns: {of_team: {key: {partition: "{team}", sort: USER}}}
    +     patterns: {of_team: {key: {partition: "TEAM#{team}", sort: USER}}}
        Order:
          attributes: {id: id, store: id}
          key: {partition: "ORDER#{id}", sort: ORDER}
          patterns: {of_store: {by: [store]}}
    """,
)


@DESIGN.register(RULE)
def check(context: DesignContext) -> Findings:
    for index in context.layout.table.global_indexes:
        entities = context.entities_in(index.name)
        if len(entities) < 2:
            continue
        for entity in entities:
            patterns = context.patterns_of(entity, index.name)
            written = [(one, one.key.partition.template) for one in patterns if one.key and one.key.partition]
            if not written or written[0][1].leading_literal:
                continue
            pattern, template = written[0]
            yield RULE.finding(
                f"{pattern.name}'s partition starts with a value, on {index.name}, which other entities share",
                at=[context.at_pattern(pattern, "key", "partition")],
                help=f"start it with a literal: {quoted(entity.upper() + template.delimiter + template.text)}",
                parties=[tuple(one.name for one, _ in written)],
            )
