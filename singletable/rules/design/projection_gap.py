from singletable.analysis.projections import lost_by
from singletable.base.findings import Findings, Rule
from singletable.base.wording import listed
from singletable.model.libraries import library_named
from singletable.rules.design.context import DESIGN, DesignContext

RULE = Rule(
    id="projection-gap",
    severity="error",
    when="a declared, locked or deployed projection lacks what a pattern returns or filters on (on an LSI, a warning)",
    why="A GSI returns only what it projects, and says nothing of the rest: the attribute is simply missing, and a "
    "filter on it matches no item. An LSI fetches the rest from the table, at the price of a read for each item.",
    remedy="Narrow the pattern's `returns`. A deployed index cannot be widened in place: remove the pin, or declare an "
    "index with a new name and the wider projection, and pin the pattern to that.",
    example="""
      table: {indexes: {gsi1: {projection: keys}}}
      entities:
        Order:
          attributes: {id: id, store: id, total: number}
          key: {partition: "ORDER#{id}", sort: ORDER}
    -     patterns: {of_store: {by: [store], returns: [total], index: gsi1}}
    +     patterns: {of_store: {by: [store], returns: keys, index: gsi1}}
    """,
)


@DESIGN.register(RULE)
def check(context: DesignContext) -> Findings:
    layout, library = context.layout, library_named(context.layout.settings.library)
    indexes = {index.name: index for index in layout.table.indexes}
    for name, access in layout.access_paths.items():
        index = indexes.get(access.index or "")
        if index is None or not (lost := lost_by(access, layout, index.projection)):
            continue
        consequence, help = f"would not get {listed(lost)}", f"name in `returns` only what {name} needs"
        attributes = layout.entities[access.pattern.entity].attributes
        if filters := [one for one in lost if one in access.pattern.filtered]:
            help = f"stop filtering on {listed(filters)}, and {help}"
        identifiers = [one for one in lost if attributes[one].value_type.const is not None]
        if library.filters_rows and identifiers:
            lacking = listed(identifiers)
            consequence = f"returns nothing without `hydrate`, as {library.title} drops rows that lack {lacking}"
            help = "if it is run with `hydrate`, say `returns: keys` for the pattern"
        elif index.local:
            consequence = f"costs a table read for each item, to get {listed(lost)}"
        yield RULE.finding(
            f"{name} {consequence}: {index.name} projects {index.projection}",
            at=[context.at_pattern(access.pattern, "returns"), context.at_index(index.name, "projection")],
            help=f"{help}; or, since a deployed index keeps its projection, move the pattern to a new one",
            parties=[(name, index.name)],
            severity="warning" if index.local else None,
        )
