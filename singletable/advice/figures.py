"""An estimate as tables of text, which the terminal and both kinds of report show alike."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from singletable.advice.estimate import Estimate
from singletable.pricing.load import Load
from singletable.pricing.tariff import money

_LOAD = ("Write units", "Read units", "Stored")


class Figures(NamedTuple):
    """A table of text. The first `labels` columns are words, and the rest numbers."""

    title: str
    headings: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    labels: int = 1


def by_index(estimate: Estimate) -> Figures:
    bill = estimate.bill
    provisioned = bill.tariff.billing == "provisioned"

    def row(name: str, projects: str, load: Load, capacity: tuple[int, int] | None, dollars: float) -> tuple[str, ...]:
        units = ["{:,} / {:,}".format(*capacity) if capacity else ""] if provisioned else []
        return name, projects, *_load(estimate.billed(load)), *units, money(dollars)

    rows = [
        row(one.name, one.index.projection.type if one.index else "", one.load, one.capacity, one.dollars)
        for one in bill.indexes
    ]
    headings = ("Index", "Projects", *_LOAD, *(["WCU / RCU"] if provisioned else []), "A month")
    return Figures("By index", headings, [*rows, row("Total", "", bill.load, None, bill.dollars)], labels=2)


def by_entity(estimate: Estimate) -> Figures:
    rows = [
        (
            one.name,
            f"{one.amplification:.2f}x" if one.amplification else "",
            *_load(estimate.billed(one.load)),
            money(one.dollars),
        )
        for one in sorted(estimate.bill.entities, key=lambda one: -one.dollars)
    ]
    return Figures("By entity", ("Entity", "Amplification", *_LOAD, "A month"), rows)


def by_count(estimate: Estimate) -> Figures:
    charge = estimate.index_charge
    headings = ("GSIs", "", "A month", f"With {money(charge)} a GSI")
    return Figures("The best plan for each number of GSIs", headings, list(_counts(estimate)), labels=2)


def _counts(estimate: Estimate) -> Iterator[tuple[str, ...]]:
    """Neighbours that cost the same share a row."""
    alike = groupby(
        estimate.alternatives, lambda one: (money(one.dollars), one.allowed, one.indexes == estimate.indexes)
    )
    for (dollars, allowed, planned), run in alike:
        first, *rest = run
        remarks = ["as many as now"] * planned + ["past max_indexes"] * (not allowed)
        charged = money(first.dollars + estimate.index_charge * first.indexes)
        if rest:
            yield f"{first.indexes} to {rest[-1].indexes}", ", ".join(remarks), dollars, f"from {charged}"
        else:
            yield str(first.indexes), ", ".join(remarks), dollars, charged


def _load(load: Load) -> tuple[str, str, str]:
    return f"{load.write_units:,.0f}", f"{load.read_units:,.0f}", _size(load.stored_bytes)


def _size(size: float) -> str:
    for unit in ("B", "KB", "MB", "GB"):
        if size < 1024:
            return f"{size:,.0f} B" if unit == "B" else f"{size:,.1f} {unit}"
        size /= 1024
    return f"{size:,.1f} TB"
