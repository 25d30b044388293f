"""Says what a bill takes for granted, and what it assumed where the schema gives no number."""

from collections.abc import Iterator

from singletable.base.wording import listed
from singletable.model.table import ALL
from singletable.pricing.bill import Bill, Line
from singletable.pricing.load import HOURS_A_MONTH, USUAL_PAGE, has_numbers, items_a_read, writes_a_month


def assumptions_of(bill: Bill) -> tuple[str, ...]:
    lines = [line for index in bill.indexes for line in index.lines]
    missing: dict[str, set[str]] = {}
    for line in lines:
        for assumption, name in (*_of_entity(line, bill), *_of_key(line), *_of_reads(line)):
            missing.setdefault(assumption, set()).add(name)
    return (*_terms(bill), *(f"{assumption}: {listed(sorted(names))}." for assumption, names in missing.items()))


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
    if workload.item_size is None and has_numbers(entity):
        yield "No item_size, so it is estimated from the attributes", f"{entity.name} ({line.source.sizes.item:,.0f} B)"


def _of_key(line: Line) -> Iterator[tuple[str, str]]:
    source, entity = line.source, line.source.entity
    if line.index is None or entity.workload is None:
        return
    if source.stated_share is None and source.is_sparse:
        yield "No share, so every item is taken to be in the sparse key", f"{entity.name} on {line.index.name}"
    elif source.stated_share not in (None, source.share):
        yield "The key is not sparse, so share is ignored", f"{entity.name} on {line.index.name}"
    elif source.share < 1:
        yield "Writes reach a sparse key in proportion to its share", f"{entity.name} on {line.index.name}"
    if line.index.projection != ALL:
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
