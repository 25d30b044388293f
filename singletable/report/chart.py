"""The bars of the chart of cost against the number of GSIs."""

from typing import NamedTuple

from singletable.advice.estimate import Estimate
from singletable.base.wording import counted
from singletable.pricing.tariff import money

MOST_BARS = 12


class Bar(NamedTuple):
    """One plan's cost. `share` is of the longest bar, and `charged_share` is the same with the index charges.

    One bar `is_bill`. The others are the best plans for a new table.
    """

    indexes: int
    label: str
    dollars: str
    charged: str
    share: float
    charged_share: float
    is_bill: bool
    allowed: bool


def bars_of(estimate: Estimate) -> list[Bar]:
    """A lock can make the bill differ from the best plan with as many GSIs, and then each has a bar."""
    bill = (estimate.indexes, money(estimate.bill.dollars))
    others = [one for one in estimate.alternatives[:MOST_BARS] if (one.indexes, money(one.dollars)) != bill]
    plans = [(one.indexes, False, one.dollars, one.allowed) for one in others]
    plans = sorted([*plans, (estimate.indexes, True, estimate.bill.dollars, True)])
    longest = max(dollars + estimate.index_charge * indexes for indexes, _, dollars, _ in plans) or 1
    bars = []
    for indexes, is_bill, dollars, allowed in plans:
        charged = dollars + estimate.index_charge * indexes
        if is_bill:
            remark = ", this design"
        else:
            remark = ", past max_indexes" if not allowed else ", planned afresh" * (indexes == estimate.indexes)
        label, shares = counted(indexes, "GSI") + remark, (dollars / longest, charged / longest)
        bars.append(Bar(indexes, label, money(dollars), money(charged), *shares, is_bill, allowed))
    return bars
