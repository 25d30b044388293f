"""Turns a load into dollars a month."""

from math import ceil
from typing import Literal, NamedTuple

from singletable.pricing.load import HOURS_A_MONTH, Load
from singletable.pricing.prices import Prices

GIGABYTE = 1 << 30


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
