from typing import Annotated

import typer

from singletable.cli.options import ExportFormatOption
from singletable.cli.outcome import Outcome, json_text
from singletable.schema import json_schema


def run(
    schema: Annotated[str | None, typer.Argument(hidden=True)] = None, format: ExportFormatOption = "raw"
) -> Outcome:
    """The JSON Schema of schema files, for an editor. It is the same for every schema."""
    return Outcome(document=json_text(json_schema()))
