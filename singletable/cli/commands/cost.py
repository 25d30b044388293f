from singletable.advice.estimate import estimate
from singletable.cli.options import FormatOption, LockOption, SchemaArgument, TariffOptions
from singletable.cli.outcome import Outcome
from singletable.project import Project


def run(
    schema: SchemaArgument, tariff: TariffOptions, lock: LockOption = None, format: FormatOption = "text"
) -> Outcome:
    """Estimate a month's bill for each index and entity, and for each number of GSIs."""
    plan = Project.open(schema, lock).check()
    estimated = estimate(plan, tariff)
    if format == "json":
        return Outcome(plan.findings, data=estimated.to_json())
    from singletable.cli.cost_view import cost_text

    return Outcome(plan.findings, lambda: cost_text(plan, estimated))
