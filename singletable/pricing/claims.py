"""What an entity's claims on unique values add to its load. Every item is taken to have each value."""

from math import ceil

from singletable.model.claims import OWNER
from singletable.model.layout import Claim, Layout
from singletable.model.limits import READ_UNIT_BYTES, WRITE_UNIT_BYTES
from singletable.model.table import Index
from singletable.pricing.load import STORAGE_OVERHEAD_BYTES, KeyLoad, Load, total

_TRANSACTIONAL = 2


def claims_load(source: KeyLoad, layout: Layout, index: Index | None) -> Load:
    """On the table, or on an index. DynamoDB bills an index's writes once, also in a transaction."""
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
    units = ceil(size / WRITE_UNIT_BYTES) * (1 if index else _TRANSACTIONAL)
    return Load(writes * units, stored_bytes=(workload.items or 0) * (size + STORAGE_OVERHEAD_BYTES))
