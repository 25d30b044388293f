"""A Terraform plan or a Pulumi preview: each table before and after it, and what it takes away."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from singletable.tables.observed import Loss, ObservedTable, Unresolved
from singletable.tables.provider.features import FEATURES, replica_losses
from singletable.tables.provider.properties import block_of, field, pulumi_name
from singletable.tables.provider.resource import Resource, differ, may_belong, read_resources
from singletable.tables.reading.cursor import Cursor, Unresolvable, known


class Change(NamedTuple):
    """A planned change to one resource. Without `after` it is deleted, unless it is `forgotten`: left as it is on AWS.

    `differing` names the properties that change, where the tool says so. One that it lacks is as it was.
    """

    before: Resource | None
    after: Resource | None
    replaced: bool = False
    forgotten: bool = False
    differing: Collection[str] | None = None

    @property
    def deleted(self) -> Resource | None:
        return self.before if self.replaced or not (self.after or self.forgotten) else None


def read_changes(changes: Sequence[Change]) -> list[ObservedTable]:
    """The tables as the plan would leave them, each with what is deployed now."""
    before = [change.before for change in changes if change.before]
    after = [one.after._replace(updated=bool(one.before) and not one.replaced) for one in changes if one.after]
    after += [change.before for change in changes if change.before and change.forgotten]
    removed = [change.deleted for change in changes if change.deleted and not change.after]
    deployed = {table.label: table for table in read_resources(before)}
    planned = {table.label: table for table in read_resources(after, removed)}
    tables = []
    for change in changes:
        resource = change.after or change.before
        if resource is None or resource.kind != "table":
            continue
        old, new = deployed.get(resource.id), planned.get(resource.id)
        if new is None:
            loss = Loss("table", "delete the table with its items", resource.at)
            tables.append(replace(deployed[resource.id], losses=(loss,), leaving="deleted"))
        elif change.forgotten:
            tables.append(replace(new, before=old, leaving="forgotten"))
        else:
            others = [(gone, deployed[gone.id]) for gone in removed if gone.kind == "table"]
            table = replace(new, before=old, losses=tuple(_predecessors(resource, new, bool(old), others)))
            tables.append(_changed(table, change, changes))
    return tables


def _changed(table: ObservedTable, change: Change, changes: Sequence[Change]) -> ObservedTable:
    old, losses, unresolved = table.before, list(table.losses), list(table.unresolved)
    if old is None or change.replaced or not (change.before and change.after):
        losses += [Loss("table", "replace the table with an empty one", table.at)] if change.replaced else []
        return replace(table, losses=tuple(losses), ttl_disabled=None)
    if table.ttl_disabled == "":
        # The provider leaves a TTL that is not written as it is.
        table = replace(table, ttl=old.ttl, shows_ttl=old.shows_ttl, ttl_disabled=None)
    if old.ttl and table.ttl not in (None, old.ttl):
        losses.append(Loss("TTL", f"move TTL from {old.ttl} to {table.ttl}", table.ttl_at or table.at))
    if _lowers_warm_throughput(change.before.values, change.after.values):
        losses.append(Loss("table", "replace the table, as its warm throughput is declared lower than it is", table.at))
    attached = [other for other in changes if other.before and _is_attached(other.before, change.before)]
    losses += _index_losses(old, table, change, attached)
    settings = partial(field, change.before.values), partial(_setting, change)
    reads = [partial(read, *settings) for read in FEATURES]
    reads += [partial(_attachment_losses, one, changes) for one in attached]
    for read in reads:
        try:
            losses += read()
        except Unresolvable as error:
            unresolved.append(Unresolved("features", error.reason, error.at, help=error.help))
    return replace(table, losses=tuple(losses), unresolved=tuple(unresolved))


def _attachment_losses(change: Change, changes: Sequence[Change]) -> Iterator[Loss]:
    """What a replica or a Kinesis destination that is a resource of its own loses."""
    assert change.before
    old, name = change.before, change.before.id.rpartition("::")[2]
    if old.kind == "replica" and change.deleted:
        yield Loss("feature", f"delete the replica {name}", old.at, "replicas")
    elif old.kind == "replica" and change.after:
        yield from replica_losses(partial(field, old.values), partial(_setting, change), name)
    elif old.kind == "destination" and change.deleted:
        staying = [one.after for one in changes if one.after and one.after.kind == "destination"]
        if all(differ(old, other, "stream_arn") or differ(old, other, "table_name") for other in staying):
            yield Loss("feature", f"stop streaming to Kinesis through {name}", old.at, "stream")


def _predecessors(
    resource: Resource, table: ObservedTable, exists: bool, deleted: Sequence[tuple[Resource, ObservedTable]]
) -> Iterator[Loss]:
    """A resource that is renamed without `moved` or an alias is one deletion and one creation."""
    for gone, old in deleted:
        if differ(resource, gone, "region") or (exists and differ(resource, gone, "arn")):
            continue
        label = old.label.split("::", 3)[-1]
        if table.name and table.name == old.name:
            yield Loss("table", f"delete the table {old.name} with its items, as {label}", gone.at)
        elif not exists and table.key and old.key and not table.key.differs(old.key):
            yield Loss("table", f"create this table empty, and delete {label}, which has the same key", gone.at, label)
        elif not exists:
            yield Loss("other table", f"create this table empty, and delete {label} with its items", gone.at, label)


def _is_attached(resource: Resource, table: Resource) -> bool:
    """Whether it is one of the table's GSIs, replicas or Kinesis destinations."""
    if resource.kind != "replica":
        return resource.kind != "table" and may_belong(resource, table)
    arn = known(field(resource.values, "global_table_arn").text) or ""
    return arn.rpartition(":table/")[2] == known(table.values["name"].text)


def _index_losses(old: ObservedTable, new: ObservedTable, change: Change, attached: Sequence[Change]) -> Iterator[Loss]:
    assert change.before and change.after
    separate = {known(field(one.before.values, "index_name").text): one for one in attached if one.before}
    inline = field(change.after.values, "global_secondary_index")
    for index in old.indexes:
        name, own_change, coming = index.name, separate.get(index.name), new.index_named(index.name)
        if index.local:
            continue
        if coming is None:
            # The provider keeps the GSIs of a table that lists none.
            if not new.unresolved_in("GSIs") and (own_change or not inline.surely_absent):
                yield Loss("dropped index", f"drop {name}", index.at, name)
            continue
        if own_change and own_change.deleted:
            cause = "its resource is replaced"
        elif index.key and coming.key and index.key.differs(coming.key):
            cause = f"its key changes to {coming.key}"
        elif index.projection and coming.projection not in (None, index.projection):
            cause = f"its projection changes to {coming.projection}"
        elif known(partial(_index_lowers_warm_throughput, own_change or change, name)):
            cause = "its warm throughput is declared lower than it is"
        else:
            continue
        yield Loss("rebuilt index", f"drop and rebuild {name}, as {cause}", coming.at, name)


def _index_lowers_warm_throughput(change: Change, name: str) -> bool:
    def entry(resource: Resource | None) -> Cursor | None:
        if resource is None or resource.kind == "index":
            return resource and resource.values
        listed = field(resource.values, "global_secondary_index").items()
        return next((one for one in listed if one["name"].text() == name), None)

    old, new = entry(change.before), entry(change.after)
    return bool(old and new and _lowers_warm_throughput(old, new))


def _lowers_warm_throughput(old: Cursor, new: Cursor) -> bool:
    """DynamoDB raises warm throughput by itself and cannot lower it, so the provider starts afresh."""

    def units(owner: Cursor, name: str) -> float:
        text = known(lambda: field(block_of(owner, "warm_throughput"), name).text()) or ""
        return float(text) if text.replace(".", "", 1).isdecimal() else 0

    return any(0 < units(new, name) < units(old, name) for name in ("read_units_per_second", "write_units_per_second"))


def _setting(change: Change, name: str) -> Cursor:
    """As it will be. Pulumi's inputs leave out what the program does not set, such as a replica of its own."""
    assert change.before and change.after
    written = field(change.after.values, name)
    unchanged = change.differing is not None and pulumi_name(name) not in change.differing
    return field(change.before.values, name) if unchanged and written.surely_absent else written
