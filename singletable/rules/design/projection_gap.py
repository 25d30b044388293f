from collections.abc import Iterator

from singletable.analysis.projections import lost_by
from singletable.findings import Finding
from singletable.rules.design.subject import Subject
from singletable.rules.rule import Rule
from singletable.wording import listed

RULE = Rule(
    id="projection-gap",
    severity="error",
    when="a declared, locked or deployed projection lacks what a pattern returns or filters on (on an LSI, a warning)",
    why="A GSI returns only what it projects, and says nothing of the rest: the attribute is simply missing, and a "
    "filter on it matches no item. An LSI fetches the rest from the table, at the price of a read for each item.",
    remedy="Narrow the pattern's `returns`. A deployed index cannot be widened in place: remove the pin, or declare an "
    "index with a new name and the wider projection, and pin the pattern to that.",
)


def check(subject: Subject) -> Iterator[Finding]:
    layout = subject.layout
    indexes = {index.name: index for index in layout.table.indexes}
    for name, read in layout.reads.items():
        index = indexes.get(read.index or "")
        if index is None or not (lost := lost_by(read, layout, index.projection)):
            continue
        consequence, help = f"would not get {listed(lost)}", f"name in `returns` only what {name} needs"
        attributes = layout.entities[read.question.entity].attributes
        if filters := [one for one in lost if one in read.question.filtered]:
            help = f"stop filtering on {listed(filters)}, and {help}"
        identifiers = [one for one in lost if attributes[one].domain.const is not None]
        if layout.settings.library == "electrodb" and identifiers:
            consequence = f"returns nothing without `hydrate`, as ElectroDB drops rows that lack {listed(identifiers)}"
            help = "if it is run with `hydrate`, say `returns: keys` for the pattern"
        elif index.local:
            consequence = f"costs a table read for each item, to get {listed(lost)}"
        yield RULE.finding(
            f"{name} {consequence}: {index.name} projects {index.projection}",
            at=[subject.at_pattern(read.question, "returns"), subject.at_index(index.name, "projection")],
            help=f"{help}; or, since a deployed index keeps its projection, move the pattern to a new one",
            parties=[(name, index.name)],
            severity="warning" if index.local else None,
        )
