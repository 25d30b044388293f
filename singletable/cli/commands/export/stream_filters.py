from typing import Annotated

import typer

from singletable import project
from singletable.access import stream_filters
from singletable.cli.options import ExportFormatOption, LockOption, SchemaArgument
from singletable.cli.outcome import Outcome, json_text


def run(
    schema: SchemaArgument,
    entities: Annotated[list[str], typer.Argument(metavar="ENTITY...", help="Whose changes.", show_default=False)],
    lock: LockOption = None,
    format: ExportFormatOption = "raw",
) -> Outcome:
    """Lambda's `FilterCriteria` for the changes to these entities."""
    plan = project.plan(schema, lock=lock)
    made = stream_filters(plan, entities)
    return Outcome([*plan.findings, *made.findings], document=json_text(made.criteria()))
