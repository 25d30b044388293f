"""Arguments and options that several commands share. The format's parameter must be named `format`."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NamedTuple

import typer


class OptionGroup(NamedTuple):
    """The mark of a parameter that stands for several options: those of `build`, which makes its value."""

    build: Callable[..., object]


class Format(StrEnum):
    text = "text"
    json = "json"


class CheckFormat(StrEnum):
    text = "text"
    json = "json"
    sarif = "sarif"
    github = "github"


class ExportFormat(StrEnum):
    raw = "raw"
    json = "json"


LOCK_HELP = "The lock file, if it is not `NAME.lock.json` beside the schema."

SchemaArgument = Annotated[
    str, typer.Argument(metavar="SCHEMA", help="A YAML or JSON schema, or `module.py:NAME`.", show_default=False)
]
LockOption = Annotated[
    Path | None,
    # A mistyped path must not pass for a schema that has no lock.
    typer.Option("--lock", metavar="PATH", exists=True, dir_okay=False, help=LOCK_HELP),
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]
CheckFormatOption = Annotated[CheckFormat, typer.Option("--format", help="How to print the result.")]
ExportTableOption = Annotated[
    str | None, typer.Option("--table", metavar="NAME", help="The table's name, if it is not the schema's.")
]
ExportFormatOption = Annotated[
    ExportFormat, typer.Option("--format", help="The export alone, or an object of `document` and `findings`.")
]
StrictOption = Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")]
