"""A plan's estimated cost, with what it assumes where the schema gives no number."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from singletable.advice.alternatives import Alternative, alternatives_for
from singletable.base.wording import listed
from singletable.compiler import Plan
from singletable.model.limits import INCLUDED_PER_TABLE
from singletable.pricing.bill import Bill, Line, bill_for
from singletable.pricing.load import HOURS_A_MONTH, USUAL_PAGE, Load, has_numbers, items_a_read, total, writes_a_month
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


def estimate(plan: Plan, tariff: Tariff, *, brief: bool = False) -> Estimate:
    declaration, fresh = plan.declaration, plan.fresh
    bill = bill_for(declaration, plan.layout, tariff)
    fresh_bill = bill if fresh.layout == plan.layout else bill_for(declaration, fresh.layout, tariff)
    alternatives = alternatives_for(declaration, fresh, fresh_bill.dollars, tariff, brief=brief)
    assumptions = [*_terms(bill), *_missing_numbers(bill)]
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


def _missing_numbers(bill: Bill) -> list[str]:
    lines = [line for index in bill.indexes for line in index.lines]
    missing: dict[str, set[str]] = {}
    for line in lines:
        for assumption, name in (*_of_entity(line, bill), *_of_key(line), *_of_reads(line)):
            missing.setdefault(assumption, set()).add(name)
    return [f"{assumption}: {listed(sorted(names))}." for assumption, names in missing.items()]


def _terms(bill: Bill) -> Iterator[str]:
    tariff = bill.tariff
    yield f"Prices: {tariff.prices}, with no free tier, backups, streams or data transfer."
    yield "Reads are eventually consistent, and no write is in a transaction."
    if tariff.billing == "provisioned":
        yield (
            f"Capacity covers the peak at {tariff.utilization:.0%} utilization for all {HOURS_A_MONTH} hours, in whole"
            " units for the table and for each GSI. Entities' dollars leave that rounding out."
        )
    if tariff.replicas:
        yield f"Each of {tariff.regions} Regions stores and writes everything at these prices. They share the reads."


def _of_entity(line: Line, bill: Bill) -> Iterator[tuple[str, str]]:
    entity, workload = line.source.entity, line.source.workload
    if line.index:
        return
    if entity.workload is None:
        yield "No workload, so no writes or storage are counted", entity.name
    else:
        if not writes_a_month(workload):
            yield "No creates, updates or deletes, so no write units are counted", entity.name
        elif bill.tariff.billing == "provisioned" and workload.peak_writes is None:
            yield "No peak_writes, so writes come at an even rate", entity.name
        if workload.items is None:
            yield "No items, so no storage is counted", entity.name
        if entity.unique:
            yield "Every item has a claim for each unique value, written in a transaction", entity.name
    if workload.item_size is None and has_numbers(entity):
        yield "No item_size, so it is estimated from the attributes", f"{entity.name} ({line.source.sizes.item:,.0f} B)"


def _of_key(line: Line) -> Iterator[tuple[str, str]]:
    source, entity = line.source, line.source.entity
    if line.index is None or entity.workload is None:
        return
    place = f"{entity.name} on {line.index.name}"
    if source.stated_share is None and source.is_sparse:
        yield "No share, so every item is taken to be in the sparse key", place
    elif source.stated_share not in (None, source.share):
        yield "The key is not sparse, so share is ignored", place
    elif source.share < 1:
        yield "Writes reach a sparse key in proportion to its share", place
    for name, attribute in entity.attributes.items():
        if attribute.field in line.index.projection.fields and not source.sizes.is_known(name):
            yield "No size, so a projected attribute has the usual size of its type", f"{entity.name}.{name}"


def _of_reads(line: Line) -> Iterator[tuple[str, str]]:
    entity = line.source.entity
    for pattern in line.source.patterns:
        usage = entity.usage[pattern.name]
        if usage.reads is None:
            yield "No reads, so none are counted", pattern.name
        elif usage.page is None and usage.max_items is None and items_a_read(entity, pattern) == USUAL_PAGE:
            yield f"No page, so a read takes {USUAL_PAGE} items", pattern.name
