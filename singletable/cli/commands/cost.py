from singletable.advice.estimate import Estimate, estimate
from singletable.cli.options import FormatOption, LockOption, SchemaArgument, TariffOptions
from singletable.cli.outcome import Outcome
from singletable.compiler import Plan
from singletable.project import Project


def run(
    schema: SchemaArgument,
    tariff: TariffOptions,
    lock: LockOption = None,
    format: FormatOption = "text",
) -> Outcome:
    """Estimate a month's bill for each index and entity, and for each number of GSIs."""
    plan = Project.open(schema, lock).check()
    estimated = estimate(plan, tariff)
    return Outcome(plan.findings, lambda: _text(plan, estimated), data=estimated.to_json())


def _text(plan: Plan, estimated: Estimate) -> str:
    from singletable.cli.cost_view import cost_text

    return cost_text(plan, estimated)
