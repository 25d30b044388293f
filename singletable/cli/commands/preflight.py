"""`singletable preflight`."""

from enum import StrEnum
from typing import Annotated

import typer

from singletable.cli.options import CheckFormat, CheckFormatOption, LockOption, SchemaArgument, StrictOption
from singletable.cli.outcome import Outcome
from singletable.cli.table_options import (
    ConnectionOptions,
    ParameterOption,
    ResourceOption,
    SourceArgument,
    TableOption,
    observe,
    title,
    verdict,
)
from singletable.project import Project
from singletable.rules.table_checks import preflight
from singletable.tables.observed import CFN_GLOBAL_TABLE, CFN_TABLE


class Construct(StrEnum):
    SingleTable = "SingleTable"
    SingleTableV1 = "SingleTableV1"


_RESOURCE_TYPES = {Construct.SingleTable: CFN_GLOBAL_TABLE, Construct.SingleTableV1: CFN_TABLE}


def run(
    schema: SchemaArgument,
    source: SourceArgument = None,
    table: TableOption = None,
    resource: ResourceOption = None,
    parameter: ParameterOption = None,
    *,
    connection: ConnectionOptions,
    construct: Annotated[
        Construct | None, typer.Option(help="The CDK construct that will be deployed, to check its resource type.")
    ] = None,
    strict: StrictOption = False,
    lock: LockOption = None,
    format: CheckFormatOption = CheckFormat.text,
) -> Outcome:
    """Check that the plan can be deployed over what one environment has now."""
    plan = Project.open(schema, lock).check()
    observed = observe(source, table, resource, parameter, connection, deleted=True)
    findings = (*plan.findings, *preflight(plan, observed, _RESOURCE_TYPES[construct] if construct else None))
    return verdict(observed, findings, f"{plan.name} can be deployed over the {title(observed)}.", strict)
