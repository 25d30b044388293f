"""The options by which `cost` and `report` are told how the table is billed."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from singletable.pricing.prices import list_prices, read_prices
from singletable.pricing.tariff import Tariff


class Billing(StrEnum):
    on_demand = "on-demand"
    provisioned = "provisioned"


BillingOption = Annotated[Billing, typer.Option("--billing", help="How the table's capacity is paid for.")]
ReplicasOption = Annotated[
    int, typer.Option("--replicas", metavar="N", min=0, max=50, help="Regions beyond the first that hold the table.")
]
UtilizationOption = Annotated[
    int,
    typer.Option("--utilization", metavar="PERCENT", min=1, max=100, help="Of provisioned capacity, at the peak."),
]
PricesOption = Annotated[
    Path | None, typer.Option("--prices", metavar="FILE", help="A JSON object of prices to use for the list prices.")
]


def tariff_from(billing: Billing, replicas: int, utilization: int, prices: Path | None) -> Tariff:
    return Tariff(read_prices(prices) if prices else list_prices(), billing.value, replicas, utilization / 100)
