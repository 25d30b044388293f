"""`singletable lock`."""

from typing import Annotated

import typer

from singletable.cli.options import Format, FormatOption, LockOption, SchemaArgument
from singletable.cli.outcome import Outcome
from singletable.cli.wording import change_list, headline, migration_json, step_list
from singletable.compiler import Plan
from singletable.project import Project


def run(
    schema: SchemaArgument,
    reset: Annotated[bool, typer.Option("--reset", help="Plan afresh. Only while nothing is deployed.")] = False,
    repack: Annotated[bool, typer.Option("--repack", help="Migrate the keys onto the fewest GSIs.")] = False,
    allow_breaking: Annotated[
        list[str] | None,
        typer.Option(metavar="ENTITY", help="Accept this entity's new table key: its items were moved. Repeatable."),
    ] = None,
    lock: LockOption = None,
    format: FormatOption = Format.text,
) -> Outcome:
    """Accept the schema's changes: write its lock, with a migration if stored items or the table need one."""
    project = Project.open(schema, lock)
    before = project.lock
    plan = project.accept(reset=reset, repack=repack, allow_breaking=allow_breaking or ())
    written = not plan.errors and plan.lock != before
    data = {
        "lock": str(project.lock_path),
        "written": written,
        "changes": [change.to_json() for change in plan.changes],
        "migration": migration_json(plan.lock.migration),
    }
    if plan.errors:
        return Outcome(plan.findings, f"{project.lock_path} was not written.", data=data)
    if not written:
        return Outcome(plan.findings, success=f"{project.lock_path} is up to date.", data=data)
    success = f"Wrote {project.lock_path} ({headline(plan)}). Commit it."
    if before is None or reset:
        success += "\nThe table is taken to be new. For one that exists, write the first lock with --adopt instead."
    return Outcome(plan.findings, _accepted(plan), success, data)


def _accepted(plan: Plan) -> str:
    sections = [f"Accepted:\n{change_list(plan.changes)}"] if plan.changes else []
    if plan.lock.migration:
        sections.append(f"The migration, one deployment a step:\n{step_list(plan.lock.migration)}")
        sections.append("`singletable migrate status` says what to do at each step.")
    return "\n\n".join(sections)
