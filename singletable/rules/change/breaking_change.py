from singletable.base.findings import Finding, Rule
from singletable.migration.change import Change
from singletable.model.declaration import Declaration

RULE = Rule(
    id="breaking-change",
    severity="error",
    when="a change would strand stored items or replace the table, and no migration can stage it; or it may or may not "
    "be a rename",
    why="An item's table key cannot be updated, an LSI exists only from the table's creation, a GSI cannot be edited "
    "under its name, and one field cannot hold an old and a new key at once.",
    remedy="Follow the finding's help. For an entity's table key or stored fields, move the items yourself and say so "
    "with `singletable lock --allow-breaking ENTITY`. If nothing is deployed yet, `singletable lock --reset`.",
)


def breaking(declaration: Declaration, change: Change) -> Finding:
    return RULE.finding(
        f"{change.subject}: {change.description}",
        at=[declaration.locate(change.path)],
        help=f"{change.remedy}; or, if nothing is deployed yet, `singletable lock --reset`",
    )
