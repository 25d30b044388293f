"""`singletable import mcp`."""

from pathlib import Path
from typing import Annotated

import typer

from singletable.adoption.mcp_model import convert
from singletable.cli.drafting import import_once
from singletable.cli.importing import AdoptOption, ModelsOfOption, OutputOption, table_to_adopt
from singletable.cli.options import Format, FormatOption
from singletable.cli.outcome import Outcome
from singletable.cli.table_options import ParameterOption, ResourceOption


def run(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The modeller's schema.json.", show_default=False)],
    output: OutputOption,
    adopt: AdoptOption = None,
    models_of: ModelsOfOption = None,
    resource: ResourceOption = None,
    parameter: ParameterOption = None,
    format: FormatOption = Format.text,
) -> Outcome:
    """Convert the schema.json of AWS's DynamoDB MCP server into a schema, once."""
    observed = table_to_adopt(adopt, resource, parameter)
    return import_once(convert(file, models_of), output, observed)
