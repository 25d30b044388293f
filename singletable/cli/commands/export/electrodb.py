"""`singletable export electrodb`."""

from typing import Annotated

import typer

from singletable.cli.options import ExportFormat, ExportFormatOption, LockOption, SchemaArgument
from singletable.cli.outcome import Outcome
from singletable.project import Project


def run(
    schema: SchemaArgument,
    table: Annotated[
        str | None, typer.Option("--table", metavar="NAME", help="The table's name, if it is not the schema's.")
    ] = None,
    lock: LockOption = None,
    format: ExportFormatOption = ExportFormat.raw,
) -> Outcome:
    """Typed ElectroDB entities, in TypeScript, that write the planned keys."""
    from singletable.exporters.electrodb import typescript

    plan = Project.open(schema, lock).check()
    if plan.errors:
        return Outcome(plan.findings)
    return Outcome(plan.findings, document=typescript(plan, table or plan.name))
