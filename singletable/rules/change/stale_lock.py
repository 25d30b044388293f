from collections.abc import Sequence

from singletable.base.findings import Finding, Rule
from singletable.migration.change import Change
from singletable.model.declaration import Declaration

RULE = Rule(
    id="stale-lock",
    severity="error",
    when="a schema's keys, types, patterns or indexes differ from its lock",
    why="The lock records where stored items are. What it holds never moves by itself, so a change takes effect only "
    "when someone accepts it and commits the result.",
    remedy="`singletable diff` shows each change with its risk, and `singletable lock` accepts them, as a migration "
    "where one is needed. If nothing is deployed yet, `singletable lock --reset` plans afresh.",
)
_SHOWN = 20


def stale(declaration: Declaration, changes: Sequence[Change]) -> Finding:
    lines = [f"{change.subject}: {change.description}" for change in changes[:_SHOWN]]
    lines += [f"and {len(changes) - _SHOWN} more"] if len(changes) > _SHOWN else []
    # What the schema no longer spells out is located at an ancestor, and those often coincide.
    written = [change for change in changes[:_SHOWN] if not _is_of_planned_index(declaration, change)]
    located = (declaration.locate(change.path) for change in written or changes[:_SHOWN])
    places = {(at.file, at.line, at.column) if at.line else at.path: at for at in located}
    return RULE.finding(
        f"the schema differs from its lock: {'; '.join(lines)}",
        at=list(places.values())[:3],
        help="`singletable lock` accepts the changes; `singletable lock --reset` plans afresh, "
        "if nothing is deployed yet",
    )


def _is_of_planned_index(declaration: Declaration, change: Change) -> bool:
    """The schema has no line for such an index: the pattern that needs it is the place to look."""
    declared = {("table", "indexes", index.name) for index in declaration.settings.indexes}
    return change.path[:2] == ("table", "indexes") and change.path[:3] not in declared
