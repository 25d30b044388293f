"""The record: the one reserved item in which a table says which keys it holds."""

import json
import zlib
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from singletable.model.revision import Revision

FORMAT_VERSION = 1
_BODY, _SERIAL = "singletable:record", "singletable:serial"
_ATTEMPTS = 5

RecordKey = Mapping[str, Mapping[str, Any]]
"""The record's table key, as the low-level client takes it."""


class RecordError(ValueError):
    """The item at the record's key is not a record that this release can read."""


class Departed(NamedTuple):
    """An entity whose items may be on the table although the record's revision lacks it, as after a rollback."""

    name: str
    complete: tuple[str, ...]


class Record(NamedTuple):
    """The revision that `migrate run` last saw deployed, and each of its entities' complete keys.

    `idle` says, of each GSI that the idle gate has looked at, whether it passed. `serial` counts the writes.
    `departed` is by table key. `begun` is the serial at which `migrate run` began on this revision: a pass counts only
    while it stays the same. `finished` has its other tasks on this revision, with the seconds that each drained.

    `untagged` is the table's identity if that run found no revision tag, and so took its caller's word for what is
    deployed. The keys that it then earned are `provisional`: it may have come before the code that writes them.

    With `has_unknown_items`, a run found items of no entity that it knew, so a new entity may not begin empty.
    """

    revision: Revision
    complete: Mapping[str, tuple[str, ...]]
    idle: Mapping[str, bool] = {}
    serial: int = 0
    departed: Mapping[str, Departed] = {}
    begun: int = 0
    finished: Mapping[str, int] = {}
    untagged: str | None = None
    provisional: tuple[str, ...] = ()
    has_unknown_items: bool = False

    @property
    def held(self) -> dict[str, Departed]:
        """By table key, every entity whose items may be on the table."""
        held = dict(self.departed)
        for name, entity in self.revision.entities.items():
            held[entity.table_key] = Departed(name, self.complete.get(name, ()))
        return held

    def complete_keys(self, revision: Revision) -> dict[str, set[str]]:
        """By that revision's names. An entity that the record does not know is left out."""
        keys = {name: one.table_key for name, one in revision.entities.items()}
        back = {name: set(self.departed[key].complete) for name, key in keys.items() if key in self.departed}
        same = revision.counterparts(self.revision)
        return back | {name: set(self.complete.get(own, ())) for name, own in same.items()}

    def withdrawn(self, revision: Revision) -> "Record":
        """Without the keys that the revision's code leaves out of its items, or the work done for another revision."""
        complete, departed = dict(self.complete), dict(self.departed)
        for name, own in revision.counterparts(self.revision).items():
            if own in complete:
                complete[own] = tuple(key for key in complete[own] if key in revision.entities[name].written)
        for entity in revision.entities.values():
            if old := departed.get(entity.table_key):
                departed[entity.table_key] = Departed(old.name, tuple(k for k in old.complete if k in entity.written))
        record = self._replace(complete=complete, departed=departed)
        if revision == self.revision or revision.id == self.revision.id:
            return record
        busy = {index: False for index, passed in self.idle.items() if not passed}
        return record._replace(idle=busy, begun=0, finished={})

    def confirmed(self, deployed: Revision) -> "Record":
        """Without the provisional keys, except those that the deployed code has gone on to read."""
        doubted = set(self.provisional).difference(*(one.read_keys for one in deployed.entities.values()))
        complete = {name: tuple(key for key in keys if key not in doubted) for name, keys in self.complete.items()}
        return self._replace(complete=complete, provisional=())

    def with_departures(self, deployed: Revision, new: Revision) -> "Record":
        """Also knows the entities that leave the code before `migrate run` has seen them."""
        known = {*self.held, *new.table_keys}
        leaving = {
            one.table_key: Departed(name, tuple(sorted(one.trusted_keys)))
            for name, one in deployed.entities.items()
            if one.table_key not in known and not (self.has_unknown_items and one.written)
        }
        return self._replace(departed={**self.departed, **leaving})

    def moved_to(self, revision: Revision, emptied: Collection[str] = ()) -> "Record":
        """The record as it stands once that revision is deployed. `emptied` are table keys that no item has any more.

        An entity that is new to the record has the keys that no migration added, or none if unknown items may be its.
        """
        known = self.complete_keys(revision)
        if self.has_unknown_items:
            known = {name: known.get(name, set()) for name in revision.entities}
        complete = {
            name: tuple(sorted(one.written.keys() & known.get(name, one.written.keys() - one.added)))
            for name, one in revision.entities.items()
        }
        accounted = {*emptied, *revision.table_keys}
        departed = {key: one for key, one in self.held.items() if key not in accounted}
        record = self.withdrawn(revision)
        unread = revision.indexes.keys() - revision.read_indexes
        idle = {index: passed for index, passed in record.idle.items() if index in unread}
        return record._replace(revision=revision, complete=complete, idle=idle, departed=departed)


NO_RECORD = Record(Revision({}, {}), {})


def table_identity(table: Mapping[str, Any]) -> str:
    """Of a table as DescribeTable gives it. A backup is restored to a table with another."""
    return f"{table.get('TableId', '')} {table['CreationDateTime'].timestamp()}"


def read_record(client: Any, table: str, key: RecordKey) -> Record | None:
    item = client.get_item(TableName=table, Key=key, ConsistentRead=True).get("Item")
    if item is None:
        return None
    try:
        body = json.loads(zlib.decompress(item[_BODY]["B"]))
        if body["format_version"] <= FORMAT_VERSION:
            return Record(
                revision=Revision.from_json(body["revision"]),
                complete={name: tuple(keys) for name, keys in body["complete"].items()},
                idle=body["idle"],
                serial=int(item[_SERIAL]["N"]),
                departed={key: Departed(name, tuple(keys)) for key, (name, keys) in body["departed"].items()},
                begun=body["begun"],
                finished=body["finished"],
                untagged=body["untagged"],
                provisional=tuple(body["provisional"]),
                has_unknown_items=body["has_unknown_items"],
            )
    except (LookupError, TypeError, ValueError, AttributeError, zlib.error):
        raise RecordError(f"the item at the record's key in {table} is not singletable's record") from None
    raise RecordError(f"the record of {table} is from a newer release: upgrade singletable")


def write_record(client: Any, table: str, key: RecordKey, record: Record) -> Record | None:
    """Writes over exactly the record with this serial, or none at 0. Gives None if another writer came first."""
    body = {
        "format_version": FORMAT_VERSION,
        "revision": record.revision.to_json(),
        "complete": dict(record.complete),
        "idle": dict(record.idle),
        "departed": dict(record.departed),
        "begun": record.begun,
        "finished": dict(record.finished),
        "untagged": record.untagged,
        "provisional": record.provisional,
        "has_unknown_items": record.has_unknown_items,
    }
    condition: dict[str, Any] = {
        "ConditionExpression": "#name = :serial" if record.serial else "attribute_not_exists(#name)",
        "ExpressionAttributeNames": {"#name": _SERIAL if record.serial else next(iter(key))},
        **({"ExpressionAttributeValues": {":serial": {"N": str(record.serial)}}} if record.serial else {}),
    }
    item = {**key, _BODY: {"B": zlib.compress(json.dumps(body).encode())}, _SERIAL: {"N": str(record.serial + 1)}}
    try:
        client.put_item(TableName=table, Item=item, **condition)
    except client.exceptions.ConditionalCheckFailedException:
        return None
    return record._replace(serial=record.serial + 1)


def amend_record(client: Any, table: str, key: RecordKey, change: Callable[[Record], Record]) -> Record | None:
    """Changes the record if there is one, and writes only if that makes a difference."""
    for _ in range(_ATTEMPTS):
        record = read_record(client, table, key)
        if record is None or change(record) == record:
            return record
        if written := write_record(client, table, key, change(record)):
            return written
    raise RecordError(f"the record of {table} keeps changing: wait for `singletable migrate run` to end")
