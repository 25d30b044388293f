from singletable import project
from singletable.cli.options import ExportFormatOption, ExportTableOption, LockOption, SchemaArgument
from singletable.cli.outcome import Outcome
from singletable.exporters.electrodb.module import typescript


def run(
    schema: SchemaArgument,
    table: ExportTableOption = None,
    lock: LockOption = None,
    format: ExportFormatOption = "raw",
) -> Outcome:
    """Typed ElectroDB entities, in TypeScript, that write the planned keys."""
    plan = project.plan(schema, lock=lock)
    return Outcome(plan.findings, document=typescript(plan, table or plan.name))
