"""The geometry of the chart of cost against the number of GSIs."""

from math import ceil, floor, log10
from typing import NamedTuple

from singletable.advice.estimate import Estimate
from singletable.pricing.tariff import money

LEFT, RIGHT, TOP, BASE = 64, 712, 28, 228
MOST_BARS = 30
MOST_LABELS = 10
WIDEST_BAR = 56


class Bar(NamedTuple):
    """The bill rises from the base to `bill_top`, and the index charges from there to `top`. `share` is of the
    dearest bill."""

    indexes: int
    dollars: str
    charged: str
    share: float
    planned: bool
    allowed: bool
    middle: float
    bill_top: float
    top: float


class Chart(NamedTuple):
    """The cost for each number of GSIs, as bars."""

    bars: list[Bar]
    bar_width: float
    ticks: list[tuple[float, str]]
    labelled: bool
    left: int = LEFT
    right: int = RIGHT
    base: int = BASE


def chart_of(estimate: Estimate) -> Chart:
    last = max(estimate.alternatives[0].indexes + MOST_BARS - 1, estimate.indexes)
    shown = [one for one in estimate.alternatives if one.indexes <= last]
    charged = [one.dollars + estimate.index_charge * one.indexes for one in shown]
    step = _round_step(max(*charged, 0.04) / 4)
    steps = max(1, ceil(max(charged) / step))
    slot, dearest = (RIGHT - LEFT) / len(shown), max(one.dollars for one in shown)

    def height(dollars: float) -> float:
        return round(BASE - (BASE - TOP) * dollars / (step * steps), 1)

    bars = [
        Bar(
            one.indexes,
            money(one.dollars),
            money(total),
            share=one.dollars / dearest if dearest else 0,
            planned=one.indexes == estimate.indexes,
            allowed=one.allowed,
            middle=round(LEFT + slot * (place + 0.5), 1),
            bill_top=height(one.dollars),
            top=height(total),
        )
        for place, (one, total) in enumerate(zip(shown, charged, strict=True))
    ]
    ticks = [(height(step * n), money(step * n).removesuffix(".00" if step >= 1 else "")) for n in range(steps + 1)]
    return Chart(bars, round(min(WIDEST_BAR, slot * 0.7), 1), ticks, len(bars) <= MOST_LABELS)


def _round_step(least: float) -> float:
    power = 10.0 ** floor(log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
