from typing import Annotated

import typer

from singletable.base.errors import InputError
from singletable.base.wording import counted
from singletable.cli.options import CheckFormatOption, LockOption, SchemaArgument, StrictOption
from singletable.cli.outcome import Outcome
from singletable.cli.summaries import headline
from singletable.project import Project


def run(
    schema: SchemaArgument,
    strict: StrictOption = False,
    baseline: Annotated[
        bool, typer.Option("--baseline", help="Write waivers for today's findings, so that only new ones fail.")
    ] = False,
    lock: LockOption = None,
    format: CheckFormatOption = "text",
) -> Outcome:
    """Prove a schema's keys safe, and check it against its lock."""
    project = Project.open(schema, lock)
    notice = ""
    if baseline:
        notice = _write_baseline(project)
        project = Project.open(schema, lock)
    plan = project.check_with_outputs()
    return Outcome(plan.findings, notice, f"{headline(plan)}. No errors.", strict=strict, reviews=True)


def _write_baseline(project: Project) -> str:
    from singletable.adoption.baseline import write_baseline

    path = project.schema.path
    if path is None:
        raise InputError("--baseline edits a YAML or JSON schema; in a Python one, add the waivers yourself")
    waivers = write_baseline(path, project.check().findings)
    return f"Added {counted(len(waivers), 'waiver')} to {path}."
