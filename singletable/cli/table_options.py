"""Options that name a physical table or its items, in files or on AWS."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from singletable.base.aws import Connection
from singletable.base.errors import InputError
from singletable.base.findings import Finding
from singletable.cli.options import OptionGroup
from singletable.cli.outcome import Outcome

if TYPE_CHECKING:
    from singletable.tables.observed import ObservedTable

SourceArgument = Annotated[
    Path | None,
    typer.Argument(
        metavar="[SOURCE]",
        help="A template, `cdk.out`, a Terraform state or plan, a Pulumi export or preview, or a table's description.",
        show_default=False,
    ),
]
TableOption = Annotated[str | None, typer.Option("--table", metavar="NAME", help="A live table's name or ARN.")]
ResourceOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Picks one of several tables: a logical id, path, address or table name."),
]
ParameterOption = Annotated[
    list[str] | None,
    typer.Option("--parameter", metavar="KEY=VALUE", help="The value of a template's parameter. Repeatable."),
]
ItemsOption = Annotated[
    Path | None,
    typer.Option(
        "--items",
        metavar="PATH",
        help="The output of `aws dynamodb scan`, JSON Lines, or the folder of an export to S3.",
    ),
]


def _connection(
    profile: Annotated[str | None, typer.Option("--profile", metavar="NAME", help="The AWS profile.")] = None,
    region: Annotated[str | None, typer.Option("--region", metavar="NAME", help="The AWS Region.")] = None,
    endpoint_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Another endpoint than AWS's, such as an emulator.")
    ] = None,
) -> Connection:
    return Connection(profile, region, endpoint_url)


ConnectionOptions = Annotated[Connection, OptionGroup(_connection)]


class TableChoice(NamedTuple):
    """The options that name one table."""

    source: SourceArgument = None
    table: TableOption = None
    resource: ResourceOption = None
    parameter: ParameterOption = None
    connection: ConnectionOptions = Connection()

    def observe(self, *, deleted: bool = False, malformed: bool = False) -> "ObservedTable":
        """`deleted` and `malformed` are `select_table`'s."""
        from singletable.tables.live import describe_live
        from singletable.tables.selection import select_table
        from singletable.tables.sources import read_tables

        if self.source is not None and self.table is not None:
            raise InputError("give a source or --table, not both; --resource picks a table within a source")
        if self.source is not None:
            tables = read_tables(self.source, _pairs(self.parameter or ()))
            return select_table(tables, self.resource, deleted=deleted, malformed=malformed)
        if not self.table:
            raise InputError("name the table: give a template, a state file or cdk.out, or --table NAME for a live one")
        if self.resource or self.parameter:
            raise InputError("--resource and --parameter apply to a source file, not to --table")
        return describe_live(self.table, self.connection)


TableOptions = Annotated[TableChoice, OptionGroup(TableChoice)]


def title(observed: "ObservedTable") -> str:
    """It reads after "the". A description without a name is labelled "the table" already."""
    return "table" if observed.label == "the table" else f"table {observed.label}"


def table_outcome(observed: "ObservedTable", findings: Sequence[Finding], success: str, strict: bool) -> Outcome:
    """The result of checking a table. It names the template's defaults that it rests on."""
    taken = ", ".join(f'{name}="{value}"' for name, value in observed.assumed.items())
    text = taken and f"Defaults were taken for {taken}. Pass --parameter where a deployment sets another value."
    return Outcome(findings, text, success, {"resource": observed.label, "defaults": observed.assumed}, strict=strict)


def _pairs(parameters: Sequence[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for parameter in parameters:
        name, equals, value = parameter.partition("=")
        if not (name and equals):
            raise InputError(f'--parameter takes KEY=VALUE, not "{parameter}"')
        if pairs.setdefault(name, value) != value:
            raise InputError(f"--parameter gives {name} two values")
    return pairs
