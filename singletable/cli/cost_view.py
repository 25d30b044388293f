"""An estimate, laid out for a person."""

from rich.console import RenderableType
from rich.table import Table

from singletable.advice.estimate import ON_OVERLOADING, WITHOUT_NUMBERS, Estimate
from singletable.advice.figures import Figures, by_count, by_entity, by_index
from singletable.advice.repack_preview import repack_preview
from singletable.cli.console import grid, rendered, styled
from singletable.cli.summaries import headline
from singletable.compiler import Plan
from singletable.pricing.tariff import money

HEADING = "bold magenta"


def cost_text(plan: Plan, estimate: Estimate) -> str:
    if not estimate.has_numbers:
        return rendered(styled(headline(plan), "bold"), styled(WITHOUT_NUMBERS), *_assumed(estimate))
    bill = estimate.bill
    parts: list[RenderableType] = [
        styled(f"{headline(plan)}. {money(bill.dollars)} a month, {bill.tariff.billing}.", "bold")
    ]
    for figures in (by_index(estimate), by_entity(estimate), by_count(estimate)):
        parts += ["", styled(figures.title, HEADING), _table(figures)]
    parts.append(styled(ON_OVERLOADING))
    if plan.locked and (repacked := repack_preview(plan)):
        parts += ["", styled("Repacking", HEADING), styled(str(repacked))]
    return rendered(*parts, *_assumed(estimate))


def _assumed(estimate: Estimate) -> list[RenderableType]:
    bullets = Table.grid(padding=(0, 1))
    for assumption in estimate.assumptions:
        bullets.add_row("-", styled(assumption))
    return ["", styled("Assumed", HEADING), bullets]


def _table(figures: Figures) -> Table:
    table = grid(*figures.headings, numbers=len(figures.headings) - figures.labels)
    for row in figures.rows:
        table.add_row(*map(styled, row))
    return table
