"""A plan's estimated cost, for the command and the report."""

from typing import Any, NamedTuple

from singletable.advice.alternatives import Alternative, alternatives_for
from singletable.advice.assumptions import assumptions_of
from singletable.compiler import Plan
from singletable.model.limits import INCLUDED_PER_TABLE
from singletable.pricing.bill import Bill, bill_for
from singletable.pricing.load import Load, total
from singletable.pricing.tariff import Tariff

ON_OVERLOADING = (
    "An item is written only to the indexes whose keys it carries, so sharing a GSI saves no write units, and a shared"
    " projection can add some. Sharing saves quota, provisioned headroom and deployments. Fewer keys for each entity,"
    " sparse keys and narrow projections save writes."
)
WITHOUT_NUMBERS = (
    "The schema has no numbers to price. Give an entity a workload, such as"
    " {items: 1000000, item_size: 600, creates: 50000}, and a pattern its reads."
)


class Estimate(NamedTuple):
    """The cost of a plan that has `indexes` GSIs. Units and bytes are given for all Regions together."""

    bill: Bill
    indexes: int
    index_charge: float
    alternatives: tuple[Alternative, ...]
    assumptions: tuple[str, ...]

    @property
    def has_numbers(self) -> bool:
        return any(self.bill.load)

    def billed(self, load: Load) -> Load:
        regions = self.bill.tariff.regions
        return load._replace(write_units=load.write_units * regions, stored_bytes=load.stored_bytes * regions)

    def to_json(self) -> dict[str, Any]:
        bill, tariff = self.bill, self.bill.tariff
        table, indexes = self.billed(bill.indexes[0].load), self.billed(total(one.load for one in bill.indexes[1:]))
        return {
            **{name: {"table": on_table, "indexes": _units(indexes)[name]} for name, on_table in _units(table).items()},
            "monthly_usd": _dollars(bill.dollars),
            "alternatives": [
                {"indexes": one.indexes, "monthly_usd": _dollars(one.dollars), "within_max_indexes": one.allowed}
                for one in self.alternatives
            ],
            "by_index": [
                {
                    "index": one.index.name if one.index else None,
                    **self._figures(one.load, one.dollars),
                    "capacity": dict(zip(("write", "read"), one.capacity, strict=True)) if one.capacity else None,
                    "entities": {
                        line.entity: self._figures(line.load, tariff.dollars(line.load)) for line in one.lines
                    },
                }
                for one in bill.indexes
            ],
            "by_entity": {
                one.name: {
                    **self._figures(one.load, one.dollars),
                    "write_amplification": one.amplification and round(one.amplification, 4),
                }
                for one in bill.entities
            },
            "billing": tariff.billing,
            "replicas": tariff.replicas,
            "prices": tariff.prices._asdict(),
            "assumptions": list(self.assumptions),
        }

    def _figures(self, load: Load, dollars: float) -> dict[str, float]:
        return {**_units(self.billed(load)), "monthly_usd": _dollars(dollars)}


def estimate(plan: Plan, tariff: Tariff) -> Estimate:
    declaration = plan.declaration
    bill = bill_for(declaration, plan.layout, plan.members, tariff)
    alternatives = alternatives_for(declaration, tariff)
    assumptions = list(assumptions_of(bill))
    if plan.lock.migration:
        assumptions.append("The bill is for the migration's current step, and leaves backfills out.")
    returned = (pattern.returns for pattern in declaration.patterns)
    if len(alternatives) > 1 and sum(len(names) for names in returned if isinstance(names, tuple)) > INCLUDED_PER_TABLE:
        assumptions.append(
            f"A table can project {INCLUDED_PER_TABLE} attributes by name. Plans with many GSIs may pass that, and"
            " then cost more than is shown."
        )
    return Estimate(bill, len(plan.table.global_indexes), declaration.index_charge, alternatives, tuple(assumptions))


def _units(load: Load) -> dict[str, float]:
    figures = {"write_units": load.write_units, "read_units": load.read_units, "stored_bytes": load.stored_bytes}
    rounded = {name: round(figure, 2) for name, figure in figures.items()}
    return {name: int(figure) if figure == int(figure) else figure for name, figure in rounded.items()}


def _dollars(amount: float) -> float:
    return round(amount, 6)
