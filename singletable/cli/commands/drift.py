from singletable.cli.options import CheckFormatOption, LockOption, SchemaArgument, StrictOption
from singletable.cli.outcome import Outcome
from singletable.cli.table_options import TableOptions, table_outcome, title
from singletable.project import Project
from singletable.rules.table_checks import drift, stale_waivers


def run(
    schema: SchemaArgument,
    chosen: TableOptions,
    strict: StrictOption = False,
    lock: LockOption = None,
    format: CheckFormatOption = "text",
) -> Outcome:
    """Check that a table is what the schema's entities need."""
    plan = Project.open(schema, lock).check()
    observed = chosen.observe(malformed=True)
    findings = (*plan.findings, *drift(plan, observed), *stale_waivers(plan, observed))
    return table_outcome(observed, findings, f"The {title(observed)} is what {plan.name} needs.", strict)
