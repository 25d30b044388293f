"""Arguments and options that several commands share. The format's parameter must be named `format`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    text = "text"
    json = "json"


class CheckFormat(StrEnum):
    text = "text"
    json = "json"
    sarif = "sarif"
    github = "github"


SchemaArgument = Annotated[
    str, typer.Argument(metavar="SCHEMA", help="A YAML or JSON schema, or `module.py:NAME`.", show_default=False)
]
LockOption = Annotated[
    Path | None,
    typer.Option("--lock", metavar="PATH", help="The lock file, if it is not `NAME.lock.json` beside the schema."),
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]
CheckFormatOption = Annotated[CheckFormat, typer.Option("--format", help="How to print the result.")]
StrictOption = Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")]
