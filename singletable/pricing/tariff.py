"""Dated prices, from prices.json or a user's file of the same shape, and what they make of a load in dollars."""

import json
from functools import cache
from math import ceil
from pathlib import Path
from typing import Literal, NamedTuple

from singletable.base.errors import InputError
from singletable.pricing.load import HOURS_A_MONTH, Load

LABELS = ("region", "as_of")
HIGHEST_PRICE = 1_000_000
GIGABYTE = 1 << 30


class Prices(NamedTuple):
    """One Region's prices in dollars, on a date."""

    region: str
    as_of: str
    million_writes: float
    million_reads: float
    wcu_hour: float
    rcu_hour: float
    gb_month: float

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.region, self.as_of)))


@cache
def list_prices() -> Prices:
    return Prices(**json.loads(Path(__file__).with_name("prices.json").read_text(encoding="utf-8")))


def read_prices(path: Path) -> Prices:
    """The list prices, with those that the file gives in their place."""
    try:
        given = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON in UTF-8: {error}") from None
    if not isinstance(given, dict):
        raise InputError(f'{path} must hold an object of prices, such as {{"million_writes": 0.75}}')
    for name, value in given.items():
        if name not in Prices._fields:
            raise InputError(f"{path}: {name!r} is not one of {', '.join(Prices._fields)}")
        if name in LABELS and not isinstance(value, str):
            raise InputError(f"{path}: {name} must be text")
        if name not in LABELS and not (type(value) in (int, float) and 0 <= value <= HIGHEST_PRICE):
            raise InputError(f"{path}: {name} must be a number of dollars from 0 to {HIGHEST_PRICE:,}")
    return list_prices()._replace(**{"region": path.name, "as_of": "", **given})


class Tariff(NamedTuple):
    """Prices and a billing mode. `replicas` are Regions beyond the first. Capacity is the rate over `utilization`."""

    prices: Prices
    billing: Literal["on-demand", "provisioned"] = "on-demand"
    replicas: int = 0
    utilization: float = 0.7

    @property
    def regions(self) -> int:
        return 1 + self.replicas

    def dollars(self, load: Load) -> float:
        """In proportion to the load, so that the parts of an index add up. Each Region stores and writes it all."""
        prices = self.prices
        if self.billing == "provisioned":
            writes = load.write_rate / self.utilization * prices.wcu_hour * HOURS_A_MONTH
            reads = load.read_rate / self.utilization * prices.rcu_hour * HOURS_A_MONTH
        else:
            writes = load.write_units * prices.million_writes / 1e6
            reads = load.read_units * prices.million_reads / 1e6
        return (writes + load.stored_bytes / GIGABYTE * prices.gb_month) * self.regions + reads

    def capacity(self, load: Load) -> tuple[int, int]:
        """The whole write and read units to provision in each Region. Reads are spread evenly over the Regions."""
        rates = (load.write_rate, load.read_rate / self.regions)
        writes, reads = (max(1, ceil(round(rate / self.utilization, 6))) for rate in rates)
        return writes, reads

    def billed(self, load: Load) -> float:
        """For all that a table or a GSI carries, whose capacity comes in whole units."""
        if self.billing == "on-demand":
            return self.dollars(load)
        writes, reads = self.capacity(load)
        hourly = writes * self.prices.wcu_hour + reads * self.prices.rcu_hour
        return hourly * HOURS_A_MONTH * self.regions + self.dollars(Load(stored_bytes=load.stored_bytes))


def money(dollars: float) -> str:
    return f"${dollars:,.2f}"
