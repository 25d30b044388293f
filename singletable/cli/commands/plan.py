from singletable.cli.options import FormatOption, LockOption, SchemaArgument, StrictOption
from singletable.cli.outcome import Outcome
from singletable.project import Project


def run(
    schema: SchemaArgument, strict: StrictOption = False, lock: LockOption = None, format: FormatOption = "text"
) -> Outcome:
    """Show the table and its GSIs, who is on each and why, and each pattern's key condition."""
    plan = Project.open(schema, lock).check()
    advice = None
    if plan.layout.settings.library:
        from singletable.advice.overloading import advise

        advice = advise(plan)
    if format == "json":
        extra = {"overloading": advice.to_json()} if advice else {}
        return Outcome(plan.findings, data=plan.to_json() | extra, strict=strict)
    from singletable.cli.plan_view import plan_text

    return Outcome(plan.findings, lambda: plan_text(plan, advice), strict=strict)
