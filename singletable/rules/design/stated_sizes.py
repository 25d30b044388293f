"""Stated sizes and counts that pass one of DynamoDB's limits. A size is an average, so some items are larger still."""

from collections.abc import Iterator
from typing import NamedTuple

from singletable.analysis.overlaps import current_partition, narrowed, partition_shape, partition_templates
from singletable.analysis.times import is_current_period, is_surely_current, period_seconds
from singletable.base.findings import Location
from singletable.base.wording import listed
from singletable.model import limits
from singletable.model.declaration import DeclaredEntity
from singletable.model.layout import Key
from singletable.model.template import Slot, Template
from singletable.pricing.load import SECONDS_A_MONTH, KeyLoad
from singletable.proof import count_keys, shortest_bytes
from singletable.rules.design.context import DesignContext

_GB = 2**30
_MOST_COUNTED = 10_000
_SPLIT = "split the item, or keep its large attribute in S3"


class Breach(NamedTuple):
    """A limit that the stated sizes pass. It is not `certain` where it rests on a guess from a name."""

    message: str
    at: list[Location]
    help: str
    certain: bool = True


def breaches(context: DesignContext) -> Iterator[Breach]:
    for entity in context.declaration.entities.values():
        yield from list(_large_item(context, entity))[:1]
    if context.layout.table.local_indexes:
        yield from _large_collections(context)


def stated_bytes(template: Template, entity: DeclaredEntity) -> float:
    """The template's shortest text, but with each text value at its stated size."""

    def size(part: str | Slot) -> float:
        is_text = isinstance(part, Slot) and part.value_type.stored_type == "S" and not part.units
        stated = entity.sizes.get(part.name, 0) if isinstance(part, Slot) and is_text else 0
        return max(stated, shortest_bytes(template._replace(parts=(part,))))

    return sum(map(size, template.parts))


def _large_item(context: DesignContext, entity: DeclaredEntity) -> Iterator[Breach]:
    name, limit = entity.name, limits.ITEM_BYTES
    at_size = context.at("entities", name, "workload", "item_size")
    stated = (entity.workload.item_size if entity.workload else None) or 0
    if stated > limit:
        yield Breach(
            f"DynamoDB would refuse {name} items of {stated:,.0f} bytes; the limit is {limit:,}", [at_size], _SPLIT
        )
    sizes = _stored_together(entity)
    at_sizes = [context.at("entities", name, "attributes", attribute, "size") for attribute in sizes]
    summed = sum(sizes.values())
    if summed > limit:
        message = f"DynamoDB would refuse {name} items with {summed:,.0f} bytes in {listed(list(sizes))}"
        yield Breach(f"{message}; the limit is {limit:,}", at_sizes, _SPLIT)
    size = max(stated, summed)
    for index in context.layout.table.local_indexes if size else ():
        if any(one.entity == name and not one.retired for one in context.members[index.name]):
            projected = (
                bytes for one, bytes in sizes.items() if entity.attributes[one].field in index.projection.fields
            )
            both = size + (size if index.projection.type == "ALL" else sum(projected))
            if both > limit:
                yield Breach(
                    f"DynamoDB would refuse {name} items: with its entry in the LSI {index.name}, one has {both:,.0f}"
                    f" bytes; the limit for the two is {limit:,}",
                    [at_size] if stated >= summed else at_sizes,
                    f"project less into {index.name}, or make it a GSI; or {_SPLIT}",
                )


def _stored_together(entity: DeclaredEntity) -> dict[str, float]:
    """Stated bytes with the field's name, largest first. Optional attributes may exclude each other, so one counts."""
    stored = {name: entity.attributes[name] for name in entity.sizes if name in entity.attributes}
    sizes = {name: entity.sizes[name] + len(one.field.encode()) for name, one in stored.items() if one.field}
    ranked = sorted(sizes, key=lambda name: -sizes[name])
    uncertain = [name for name in ranked if stored[name].optional][1:]
    return {name: sizes[name] for name in ranked if name not in uncertain}


def _large_collections(context: DesignContext) -> Iterator[Breach]:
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
            yield Breach(
                (f"if {guessed} is a period of time and writes go to the current one, " if guessed else "")
                + f"DynamoDB would refuse writes of {listed(list(sizes))}: one partition value would hold"
                f" {size / _GB:,.1f} GB, and in a table with an LSI the limit is {limit // _GB} GB",
                [context.at("entities", name, "key", "partition") for name in sizes],
                "put an attribute with more values in the partition, or make every LSI a GSI",
                certain=not guessed,
            )


def _guessed_periods(context: DesignContext, entity: str) -> list[str]:
    partition = partition_templates(narrowed(context.layout.entities[entity].key))
    workload = context.declaration.entities[entity].workload
    if workload and workload.items and count_keys(partition, _MOST_COUNTED):
        return []
    slots = [slot for template in partition for slot in template.slots if is_current_period(slot)]
    return [slot.name for slot in slots if not is_surely_current(slot, entity)]


def _collection_bytes(context: DesignContext, entity: str, key: Key) -> float:
    """What one partition value holds of the entity, or 0 where the values cannot be counted."""
    load = KeyLoad(context.declaration, entity, key, ())
    each = load.sizes.item
    for index in context.layout.table.local_indexes:
        for member in context.members[index.name]:
            if member.entity == entity and not member.retired:
                entry = context.load_of(entity, index.name, member.key)
                each += entry.entry_bytes(index.projection) * entry.share
    items, partition = load.workload.items, partition_templates(key)
    if items and (values := count_keys(partition, _MOST_COUNTED)):
        return items * each / values
    periods = [period_seconds(slot) or 0 for one in partition for slot in one.slots if is_current_period(slot)]
    if not periods or not (values := count_keys(current_partition(key), _MOST_COUNTED)):
        return 0
    created = (load.workload.creates or 0) * min(periods) / SECONDS_A_MONTH
    return min(created, items or created) * each / values
