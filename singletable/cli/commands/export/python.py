from singletable import project
from singletable.cli.options import ExportFormatOption, LockOption, SchemaArgument
from singletable.cli.outcome import Outcome
from singletable.generator.module import python_module


def run(schema: SchemaArgument, lock: LockOption = None, format: ExportFormatOption = "raw") -> Outcome:
    """The module of the typed client, which `generate` in the schema keeps up to date."""
    plan = project.plan(schema, lock=lock)
    return Outcome(plan.findings, document=python_module(plan.declaration, plan.lock))
