from typing import Annotated, Literal

import typer

from singletable.base.aws import reporting_errors
from singletable.base.findings import Finding, Location
from singletable.cli.options import CheckFormatOption, LockOption, SchemaArgument, StrictOption
from singletable.cli.outcome import Outcome
from singletable.cli.table_options import TableOptions, table_outcome, title
from singletable.guard.verdict import Verdict
from singletable.project import Project
from singletable.rules.change.missing_lock import RULE as MISSING_LOCK
from singletable.rules.preflight.checks import judge_file, judge_live, preflight
from singletable.tables.observed import CFN_GLOBAL_TABLE, CFN_TABLE

_RESOURCE_TYPES = {"SingleTable": CFN_GLOBAL_TABLE, "SingleTableV1": CFN_TABLE}


def run(
    schema: SchemaArgument,
    chosen: TableOptions,
    construct: Annotated[
        Literal["SingleTable", "SingleTableV1"] | None,
        typer.Option(help="The CDK construct that will be deployed, to check its resource type."),
    ] = None,
    force_revision: Annotated[
        str | None, typer.Option(metavar="ID", help="Go past the guard, if this is the lock's revision.")
    ] = None,
    strict: StrictOption = False,
    lock: LockOption = None,
    format: CheckFormatOption = "text",
) -> Outcome:
    """Check that the plan can be deployed over what one environment has now."""
    project = Project.open(schema, lock)
    plan = project.check()
    observed = chosen.observe(deleted=True)
    findings = list(plan.findings)
    if project.lock is None:
        findings.append(_missing_lock(project))
        verdict = Verdict()
    elif table := chosen.table:
        client = chosen.connection.for_table(table).client("dynamodb")
        with reporting_errors(client, table):
            verdict = judge_live(plan, observed, client, table, force_revision)
    else:
        verdict = judge_file(plan, observed)
    findings += preflight(plan, observed, verdict, _RESOURCE_TYPES[construct] if construct else None, force_revision)
    return table_outcome(observed, findings, f"{plan.name} can be deployed over the {title(observed)}.", strict)


def _missing_lock(project: Project) -> Finding:
    return MISSING_LOCK.finding(
        f"{project.lock_path} does not exist, so nothing says which keys the table's items have",
        at=[Location(str(project.lock_path), None, "")],
        help="restore the lock that was deployed; if there never was one, run `singletable lock --adopt` and commit it",
    )
