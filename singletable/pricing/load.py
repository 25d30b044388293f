"""What a month of an entity's workload puts on the table and on each index, by DynamoDB's billing rules."""

from collections.abc import Iterable, Sequence
from math import ceil
from typing import NamedTuple

from singletable.analysis.item_sets import asked_by, held_by
from singletable.model.access_pattern import AccessPattern
from singletable.model.bookkeeping import OWNER
from singletable.model.declaration import Declaration, DeclaredEntity, Workload
from singletable.model.layout import Claim, Key, Layout
from singletable.model.limits import READ_UNIT_BYTES, WRITE_UNIT_BYTES
from singletable.model.table import ALL, Index, Projection
from singletable.pricing.sizes import sizes_of

EVENTUALLY_CONSISTENT = 0.5
STORAGE_OVERHEAD_BYTES = 100
HOURS_A_MONTH = 730
SECONDS_A_MONTH = HOURS_A_MONTH * 3600
USUAL_PAGE = 20
_TRANSACTIONAL = 2


class Load(NamedTuple):
    """Units a month in one Region. `write_rate` is units a second: at the peak if one is stated, else on average."""

    write_units: float = 0
    read_units: float = 0
    stored_bytes: float = 0
    write_rate: float = 0

    @property
    def read_rate(self) -> float:
        return self.read_units / SECONDS_A_MONTH


def total(loads: Iterable[Load]) -> Load:
    return Load(*map(sum, zip(*loads, strict=True)))


def writes_a_month(workload: Workload) -> float:
    return (workload.creates or 0) + (workload.deletes or 0) + sum(update.count for update in workload.updates)


def has_numbers(entity: DeclaredEntity) -> bool:
    return entity.workload is not None or any(usage.reads for usage in entity.usage.values())


def states_writes(entity: DeclaredEntity) -> bool:
    if (workload := entity.workload) is None:
        return False
    return bool(workload.updates) or (workload.creates, workload.deletes, workload.peak_writes) != (None, None, None)


def table_key_names(entity: DeclaredEntity) -> set[str]:
    return {name for part in entity.key.parts for name in part.template.names}


def items_a_read(entity: DeclaredEntity, pattern: AccessPattern) -> float:
    usage = entity.usage[pattern.name]
    if usage.page is not None:
        return usage.page
    return 1 if table_key_names(entity) <= set(pattern.by) else usage.max_items or USUAL_PAGE


def query_units(size: float, shards: int = 1) -> float:
    """Of reading `size` bytes in all. Each shard is a Query of its own, and even an empty one is billed."""
    return shards * max(1, ceil(size / shards / READ_UNIT_BYTES)) * EVENTUALLY_CONSISTENT


class KeyLoad:
    """One entity's items under one key, and the patterns that read them there.

    `requests` are the entity's writes a month, and `request_rate` those a second, at the peak if one is stated.
    """

    def __init__(self, declaration: Declaration, entity: str, key: Key, patterns: Sequence[AccessPattern]) -> None:
        self.entity = declaration.entities[entity]
        self.key = key
        usage = self.entity.usage
        self.workload = self.entity.workload or Workload()
        self.patterns = [pattern for pattern in patterns if pattern.name in usage]
        self.sizes = sizes_of(declaration, entity)
        held = held_by(key, self.entity.attributes)
        # A key that nothing reads here, as in a migration, is as sparse as a pattern that asks for the same items.
        alike = self.patterns or [
            each for each in self.entity.patterns if held and asked_by(each, self.entity.attributes) == held
        ]
        shares = (usage[pattern.name].share for pattern in alike)
        self.stated_share = max((share for share in shares if share is not None), default=None)
        self.is_sparse = key.opaque or bool(held)
        self.share = self.stated_share if self.is_sparse and self.stated_share is not None else 1
        self._keys = self.sizes.keys_of(key)
        self._identity = table_key_names(self.entity)
        self.requests = writes_a_month(self.workload)
        self.request_rate = max(self.workload.peak_writes or 0, self.requests / SECONDS_A_MONTH)
        self._queries = [(usage[one.name].reads or 0, items_a_read(self.entity, one)) for one in self.patterns]

    def updates_of(self, names: Iterable[str]) -> float:
        """How many updates a month change any of these attributes."""
        changed = set(names)
        return sum(update.count for update in self.workload.updates if not changed.isdisjoint(update.attributes))

    def on_table(self) -> Load:
        # A table key cannot be updated: the item is deleted, and put again.
        return self._load(self.requests + self.updates_of(self._identity), self.sizes.item, share=1)

    def on_index(self, projection: Projection, *, local: bool = False) -> Load:
        workload = self.workload
        writes = ((workload.creates or 0) + (workload.deletes or 0)) * self.share
        if workload.updates:
            writes += sum([one.count * self._writes_an_update(one.attributes, projection) for one in workload.updates])
        load = self._load(writes, self.entry_bytes(projection), self.share)
        return load._replace(read_units=load.read_units + self._fetches(projection)) if local else load

    def entry_bytes(self, projection: Projection) -> float:
        return self.sizes.entry(self._keys, projection)

    def _load(self, writes: float, size: float, share: float) -> Load:
        units = ceil(size / WRITE_UNIT_BYTES)
        # The peak has the month's mix of writes. Without a mix, it is all creates.
        rate = self.request_rate * (writes / self.requests if self.requests else share)
        reads = sum([count * query_units(items * size, self.key.shards) for count, items in self._queries])
        stored = (self.workload.items or 0) * share * (size + STORAGE_OVERHEAD_BYTES)
        return Load(writes * units, reads, stored, rate * units)

    def _writes_an_update(self, attributes: Sequence[str], projection: Projection) -> float:
        changed = set(attributes)
        if changed.intersection(self.key.names) or changed & self._identity:
            return 2 * self.share
        if any(condition.attribute in changed for condition in self.key.when):
            # It takes out the items that are in the index, and in a steady state brings as many in.
            return min(1, 2 * self.share)
        projected = projection == ALL or not self._fields_of(changed).isdisjoint(projection.fields)
        return self.share if projected else 0

    def _fetches(self, projection: Projection) -> float:
        """An LSI reads what it does not project from the table, item by item."""
        return sum(
            count * items * query_units(self.sizes.item)
            for pattern, (count, items) in zip(self.patterns, self._queries, strict=True)
            if not projection.covers(self._need(pattern))
        )

    def _need(self, pattern: AccessPattern) -> Projection:
        if pattern.returns == "all":
            return ALL
        returned = () if pattern.returns == "keys" else pattern.returns
        return Projection.of(self._fields_of((*returned, *pattern.filter))).without(self._keys)

    def _fields_of(self, names: Iterable[str]) -> set[str]:
        attributes = self.entity.attributes
        return {field for name in names if name in attributes and (field := attributes[name].field)}


def claims_load(source: KeyLoad, layout: Layout, index: Index | None) -> Load:
    """What an entity's claims add to its load on the table or an index, if every item has each unique value."""
    claims, workload = layout.entities[source.entity.name].claims, source.workload
    if not claims or (index and not set(index.field_names) <= set(layout.table.field_names)):
        return Load()
    load = total(_of_claim(source, claim, index) for claim in claims)
    if index is None:
        # The client reads an item before it changes or deletes a claim, and writes it in the claim's transaction.
        ttl = [one.name for one in source.entity.attributes.values() if one.field and one.field == layout.table.ttl]
        read_first = (workload.deletes or 0) + source.updates_of([*ttl, *(n for one in claims for n in one.attributes)])
        writes = ((workload.creates or 0) + read_first) * ceil(source.sizes.item / WRITE_UNIT_BYTES)
        load = total([load, Load(writes, read_first * ceil(source.sizes.item / READ_UNIT_BYTES))])
    units_a_create = 1 + _TRANSACTIONAL * len(claims) if index is None else len(claims)
    units_a_request = load.write_units / source.requests if source.requests else units_a_create
    return load._replace(write_rate=source.request_rate * units_a_request)


def _of_claim(source: KeyLoad, claim: Claim, index: Index | None) -> Load:
    workload, size = source.workload, sum(source.sizes.parts_of(claim.key).values())
    if index is None or index.projection.type == "ALL":
        size += len(OWNER) + sum(source.sizes.table_key.values())
    writes = (workload.creates or 0) + (workload.deletes or 0) + 2 * source.updates_of(claim.attributes)
    # DynamoDB bills an index's writes once, also in a transaction.
    units = ceil(size / WRITE_UNIT_BYTES) * (1 if index else _TRANSACTIONAL)
    return Load(writes * units, stored_bytes=(workload.items or 0) * (size + STORAGE_OVERHEAD_BYTES))
