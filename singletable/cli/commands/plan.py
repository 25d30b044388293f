"""`singletable plan`."""

from singletable.cli.options import Format, FormatOption, LockOption, SchemaArgument, StrictOption
from singletable.cli.outcome import Outcome
from singletable.compiler import Plan
from singletable.project import Project


def run(
    schema: SchemaArgument, strict: StrictOption = False, lock: LockOption = None, format: FormatOption = Format.text
) -> Outcome:
    """Show the table and its GSIs, who is on each and why, and each pattern's key condition."""
    plan = Project.open(schema, lock).check()
    return Outcome(plan.findings, lambda: _text(plan), data=plan.to_json(), strict=strict)


def _text(plan: Plan) -> str:
    from singletable.cli.plan_view import plan_text

    return plan_text(plan)
