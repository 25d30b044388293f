from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from singletable.base.findings import Finding
from singletable.cli.options import LOCK_HELP, FormatOption, SchemaArgument
from singletable.cli.outcome import Outcome
from singletable.cli.summaries import change_list, headline, migration_json, step_list
from singletable.cli.table_options import ConnectionOptions, ParameterOption, ResourceOption, TableChoice
from singletable.compiler import Plan
from singletable.model.table import Table
from singletable.project import Project

if TYPE_CHECKING:
    from singletable.tables.observed import ObservedTable


def run(
    schema: SchemaArgument,
    reset: Annotated[bool, typer.Option("--reset", help="Plan afresh. Only while nothing is deployed.")] = False,
    repack: Annotated[bool, typer.Option("--repack", help="Migrate the keys onto the fewest GSIs.")] = False,
    allow_breaking: Annotated[
        list[str] | None,
        typer.Option(metavar="ENTITY", help="Accept this entity's new table key: its items were moved. Repeatable."),
    ] = None,
    adopt: Annotated[
        Path | None,
        typer.Option(metavar="SOURCE", help="Write the first lock for the table that this file shows. Fails on drift."),
    ] = None,
    table: Annotated[
        str | None, typer.Option("--table", metavar="NAME", help="As --adopt, for a live table's name or ARN.")
    ] = None,
    resource: ResourceOption = None,
    parameter: ParameterOption = None,
    *,
    connection: ConnectionOptions,
    lock: Annotated[Path | None, typer.Option("--lock", metavar="PATH", help=LOCK_HELP)] = None,
    format: FormatOption = "text",
) -> Outcome:
    """Accept the schema's changes: write its lock, with a migration if stored items or the table need one."""
    project = Project.open(schema, lock, verify=not reset)
    before, module = project.lock, project.module_path
    module_before = _content(module)
    observed = None
    if adopt or table or resource or parameter:
        observed = TableChoice(adopt, table, resource, parameter, connection).observe()
    adopter = partial(_adopted, observed) if observed else None
    step = observed.step if observed else None
    plan = project.accept(
        reset=reset, repack=repack, allow_breaking=allow_breaking or (), adopt=adopter, adopted_step=step or 0
    )
    written = not plan.errors and (plan.lock != before or project.is_edited)
    data = {
        "lock": str(project.lock_path),
        "written": written,
        "changes": [change.to_json() for change in plan.changes],
        "migration": migration_json(plan.lock.migration),
    }
    if plan.errors:
        return Outcome(plan.findings, f"{project.lock_path} was not written.", data=data)
    generated = f"\nWrote {module}. Commit it." if _content(module) != module_before else ""
    if not written:
        return Outcome(plan.findings, success=f"{project.lock_path} is up to date.{generated}", data=data)
    success = f"Wrote {project.lock_path} ({headline(plan)}). Commit it.{generated}"
    if observed:
        from singletable.adoption.existing_table import construct_for

        state = "at step 1 of a migration" if plan.lock.migration else "as it is"
        success += f"\nIt describes {observed.label} {state}. {construct_for(observed)}"
    elif before is None or reset:
        success += "\nThe table is taken to be new. For one that exists, write the first lock with --adopt instead."
    return Outcome(plan.findings, _accepted(plan), success, data)


def _content(path: Path | None) -> bytes | None:
    return path.read_bytes() if path and path.is_file() else None


def _adopted(observed: "ObservedTable", plan: Plan) -> tuple[Table, tuple[Finding, ...]]:
    from singletable.rules.table_checks import drift

    return observed.table, drift(plan, observed)


def _accepted(plan: Plan) -> str:
    sections = [f"Accepted:\n{change_list(plan.changes)}"] if plan.changes else []
    if plan.lock.migration:
        sections.append(f"The migration, one deployment a step:\n{step_list(plan.lock.migration)}")
        sections.append("`singletable migrate status` says what to do at each step.")
    return "\n\n".join(sections)
