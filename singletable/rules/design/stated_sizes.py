"""More checks of `limit-exceeded`: stated sizes and counts. A size is an average, so some items are larger still."""

from itertools import islice

from singletable.analysis.overlaps import current_partition, narrowed, partition_shape, partition_templates
from singletable.analysis.times import is_surely_current, period_seconds
from singletable.base.findings import Findings
from singletable.base.wording import listed
from singletable.model import limits
from singletable.model.declaration import DeclaredEntity
from singletable.model.layout import Key
from singletable.pricing.load import SECONDS_A_MONTH, KeyLoad
from singletable.proof import count_keys
from singletable.rules.design.context import DESIGN, DesignContext
from singletable.rules.design.hot_partition import MOST_COUNTED, current_periods
from singletable.rules.design.limit_exceeded import RULE

_GB = 2**30
_SPLIT = "split the item, or keep its large attribute in S3"


@DESIGN.register(RULE)
def check(context: DesignContext) -> Findings:
    for entity in context.declaration.entities.values():
        yield from islice(_large_item(context, entity), 1)
    if context.layout.table.local_indexes:
        yield from _large_collections(context)


def _large_item(context: DesignContext, entity: DeclaredEntity) -> Findings:
    name, limit = entity.name, limits.ITEM_BYTES
    at_size = context.at("entities", name, "workload", "item_size")
    stated = (entity.workload.item_size if entity.workload else None) or 0
    if stated > limit:
        message = f"DynamoDB would refuse {name} items of {stated:,.0f} bytes"
        yield RULE.finding(f"{message}; the limit is {limit:,}", at=[at_size], help=_SPLIT)
    sizes = _stored_together(entity)
    at_sizes = [context.at("entities", name, "attributes", attribute, "size") for attribute in sizes]
    summed = sum(sizes.values())
    if summed > limit:
        message = f"DynamoDB would refuse {name} items with {summed:,.0f} bytes in {listed(list(sizes))}"
        yield RULE.finding(f"{message}; the limit is {limit:,}", at=at_sizes, help=_SPLIT)
    size = max(stated, summed)
    for index in context.layout.table.local_indexes if size else ():
        if any(one.entity == name and not one.retired for one in context.members[index.name]):
            projected = (
                bytes for one, bytes in sizes.items() if entity.attributes[one].field in index.projection.fields
            )
            both = size + (size if index.projection.type == "ALL" else sum(projected))
            if both > limit:
                yield RULE.finding(
                    f"DynamoDB would refuse {name} items: with its entry in the LSI {index.name}, one has {both:,.0f}"
                    f" bytes; the limit for the two is {limit:,}",
                    at=[at_size] if stated >= summed else at_sizes,
                    help=f"project less into {index.name}, or make it a GSI; or {_SPLIT}",
                )


def _stored_together(entity: DeclaredEntity) -> dict[str, float]:
    """Stated bytes with the field's name, largest first. Optional attributes may exclude each other, so one counts."""
    stored = {name: entity.attributes[name] for name in entity.sizes if name in entity.attributes}
    sizes = {name: entity.sizes[name] + len(one.field.encode()) for name, one in stored.items() if one.field}
    ranked = sorted(sizes, key=lambda name: -sizes[name])
    uncertain = [name for name in ranked if stored[name].optional][1:]
    return {name: sizes[name] for name in ranked if name not in uncertain}


def _large_collections(context: DesignContext) -> Findings:
    """With an LSI, the limit binds every partition value of the table, also of entities that are in no LSI."""
    sharing: dict[object, dict[str, float]] = {}
    for name, entity in context.declaration.entities.items():
        if entity.workload and name in context.layout.entities:
            key = narrowed(context.layout.entities[name].key)
            if size := _collection_bytes(context, name, key):
                sharing.setdefault(partition_shape(key), {})[name] = size
    limit = limits.ITEM_COLLECTION_BYTES
    for sizes in sharing.values():
        if (size := sum(sizes.values())) > limit:
            guessed = listed(sorted({slot for name in sizes for slot in _guessed_periods(context, name)}))
            yield RULE.finding(
                (f"if {guessed} is a period of time and writes go to the current one, " if guessed else "")
                + f"DynamoDB would refuse writes of {listed(list(sizes))}: one partition value would hold"
                f" {size / _GB:,.1f} GB, and in a table with an LSI the limit is {limit // _GB} GB",
                at=[context.at("entities", name, "key", "partition") for name in sizes],
                help="put an attribute with more values in the partition, or make every LSI a GSI",
                severity="warning" if guessed else None,
            )


def _guessed_periods(context: DesignContext, entity: str) -> list[str]:
    key = narrowed(context.layout.entities[entity].key)
    workload = context.declaration.entities[entity].workload
    if workload and workload.items and count_keys(partition_templates(key), MOST_COUNTED):
        return []
    return [slot.name for slot in current_periods(key) if not is_surely_current(slot, entity)]


def _collection_bytes(context: DesignContext, entity: str, key: Key) -> float:
    """What one partition value holds of the entity, or 0 where the values cannot be counted."""
    load = KeyLoad(context.declaration, entity, key, ())
    each = load.sizes.item
    for index in context.layout.table.local_indexes:
        for member in context.members[index.name]:
            if member.entity == entity and not member.retired:
                entry = context.load_of(entity, index.name, member.key)
                each += entry.entry_bytes(index.projection) * entry.share
    items = load.workload.items
    if items and (values := count_keys(partition_templates(key), MOST_COUNTED)):
        return items * each / values
    periods = [period_seconds(slot) or 0 for slot in current_periods(key)]
    if not periods or not (values := count_keys(current_partition(key), MOST_COUNTED)):
        return 0
    created = (load.workload.creates or 0) * min(periods) / SECONDS_A_MONTH
    return min(created, items or created) * each / values
