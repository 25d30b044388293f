"""`singletable check`."""

from singletable.cli.options import CheckFormat, CheckFormatOption, LockOption, SchemaArgument, StrictOption
from singletable.cli.outcome import Outcome
from singletable.cli.wording import headline
from singletable.project import Project


def run(
    schema: SchemaArgument,
    strict: StrictOption = False,
    lock: LockOption = None,
    format: CheckFormatOption = CheckFormat.text,
) -> Outcome:
    """Prove a schema's keys safe, and check it against its lock."""
    plan = Project.open(schema, lock).check()
    return Outcome(plan.findings, success=f"{headline(plan)}. No errors.", strict=strict)
