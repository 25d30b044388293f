"""Arguments and options that several commands share. The format's parameter must be named `format`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import typer

from singletable.pricing.tariff import Tariff, list_prices, read_prices


class OptionGroup(NamedTuple):
    """The mark of a parameter that stands for several options: those of `build`, which makes its value."""

    build: Callable[..., object]


LOCK_HELP = "The lock file, if it is not `NAME.lock.json` beside the schema."

SchemaArgument = Annotated[
    str, typer.Argument(metavar="SCHEMA", help="A YAML or JSON schema, or `module.py:NAME`.", show_default=False)
]
LockOption = Annotated[
    Path | None,
    # A mistyped path must not pass for a schema that has no lock.
    typer.Option("--lock", metavar="PATH", exists=True, dir_okay=False, help=LOCK_HELP),
]
OutputOption = Annotated[
    Path,
    typer.Option("--output", "-o", metavar="SCHEMA", help="The schema to write, in YAML or JSON.", show_default=False),
]
FormatOption = Annotated[Literal["text", "json"], typer.Option("--format", help="How to print the result.")]
CheckFormatOption = Annotated[
    Literal["text", "json", "sarif", "github"], typer.Option("--format", help="How to print the result.")
]
ExportTableOption = Annotated[
    str | None, typer.Option("--table", metavar="NAME", help="The table's name, if it is not the schema's.")
]
ExportFormatOption = Annotated[
    Literal["raw", "json"],
    typer.Option("--format", help="The export alone, or an object of `document` and `findings`."),
]
StrictOption = Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")]


def _tariff(
    billing: Annotated[
        Literal["on-demand", "provisioned"], typer.Option(help="How the table's capacity is paid for.")
    ] = "on-demand",
    replicas: Annotated[
        int, typer.Option(metavar="N", min=0, max=50, help="Regions beyond the first that hold the table.")
    ] = 0,
    utilization: Annotated[
        int, typer.Option(metavar="PERCENT", min=1, max=100, help="Of provisioned capacity, at the peak.")
    ] = 70,
    prices: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A JSON object of prices to use for the list prices.")
    ] = None,
) -> Tariff:
    return Tariff(read_prices(prices) if prices else list_prices(), billing, replicas, utilization / 100)


TariffOptions = Annotated[Tariff, OptionGroup(_tariff)]
