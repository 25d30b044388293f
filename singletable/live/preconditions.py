"""What must hold before a table's items are judged or written. Each raises InputError or SchemaError."""

from collections.abc import Container

from singletable.base.errors import InputError
from singletable.base.findings import SchemaError
from singletable.base.wording import listed
from singletable.compiler import Plan
from singletable.live.table import LiveTable
from singletable.model.layout import Layout
from singletable.model.lock import Lock
from singletable.model.table import Table
from singletable.project import Project
from singletable.tables.observed import ObservedKey, ObservedTable


def current_lock(project: Project) -> tuple[Plan, Lock]:
    """The lock as it is on disk, which is what deployed code runs with, provided that the schema agrees with it."""
    if project.lock is None:
        raise InputError(
            f"there is no lock at {project.lock_path}, so the keys that are deployed are not known; "
            "pass --lock, or write one with `singletable lock SCHEMA --table NAME`"
        )
    plan = project.check()
    if plan.errors:
        raise SchemaError(plan.errors)
    return plan, project.lock


def require_same_key(table: Table, observed: ObservedTable) -> None:
    if observed.key is None or observed.key.differs(ObservedKey.of(table)):
        raise InputError(
            f"{observed.label} is keyed on {observed.key}, and the schema's table on {ObservedKey.of(table)}: "
            "it is another table"
        )


def require_one_writer_region(table: LiveTable, is_assumed: bool) -> None:
    if not (table.conditions_hold_everywhere or is_assumed):
        raise InputError(
            f"{table.own_name} is also in {listed(table.other_regions)}, where a backfill's conditions do not hold: it "
            "could undo a write made there. Send all writes to this Region meanwhile, and pass --assume-one-region"
        )


def decided_by_library(layout: Layout) -> list[str]:
    """The entities of which only a callback knows whether an item belongs in an index."""
    return [name for name, entity in layout.entities.items() if any(key.opaque for key in entity.keys)]


def has_unread_models(plan: Plan) -> bool:
    """Whether an importer had to guess at part of a library's models."""
    return any(finding.rule == "unproven" for finding in plan.declaration.findings)


def require_known_keys(plan: Plan, layout: Layout, entities: Container[str]) -> None:
    """A waiver may let a guess pass a check, but not be written to items."""
    library = layout.settings.library
    advice = f"so a backfill could write wrong keys; write the items again with {library} itself"
    if opaque := [name for name in decided_by_library(layout) if name in entities]:
        raise InputError(f"a callback decides which indexes the items of {listed(opaque)} are in, {advice}")
    if has_unread_models(plan):
        raise InputError(f"part of the {library} models could not be read, {advice}")
