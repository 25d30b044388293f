"""The options by which `cost` and `report` are told how the table is billed."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from singletable.cli.options import OptionGroup
from singletable.pricing.prices import list_prices, read_prices
from singletable.pricing.tariff import Tariff


class Billing(StrEnum):
    on_demand = "on-demand"
    provisioned = "provisioned"


def _tariff(
    billing: Annotated[Billing, typer.Option(help="How the table's capacity is paid for.")] = Billing.on_demand,
    replicas: Annotated[
        int, typer.Option(metavar="N", min=0, max=50, help="Regions beyond the first that hold the table.")
    ] = 0,
    utilization: Annotated[
        int, typer.Option(metavar="PERCENT", min=1, max=100, help="Of provisioned capacity, at the peak.")
    ] = 70,
    prices: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A JSON object of prices to use for the list prices.")
    ] = None,
) -> Tariff:
    return Tariff(read_prices(prices) if prices else list_prices(), billing.value, replicas, utilization / 100)


TariffOptions = Annotated[Tariff, OptionGroup(_tariff)]
