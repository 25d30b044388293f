"""The record: the one reserved item in which a table says which keys it holds."""

import json
import zlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from singletable.model.revision import Revision

FORMAT_VERSION = 1
_BODY, _SERIAL = "singletable:record", "singletable:serial"
_ATTEMPTS = 5

RecordKey = Mapping[str, Mapping[str, Any]]
"""The record's table key, as the low-level client takes it."""


class RecordError(ValueError):
    """The item at the record's key is not a record that this release can read."""


class Record(NamedTuple):
    """The revision that `migrate run` last saw deployed, and each of its entities' complete keys.

    `idle` says, of each GSI that the idle gate has looked at, whether it passed. `serial` counts the writes.
    """

    revision: Revision
    complete: Mapping[str, tuple[str, ...]]
    idle: Mapping[str, bool] = {}
    serial: int = 0

    def complete_keys(self, revision: Revision) -> dict[str, set[str]]:
        """By that revision's names. An entity that the record does not know is left out."""
        return {name: set(self.complete.get(own, ())) for name, own in revision.counterparts(self.revision).items()}

    def withdrawn(self, revision: Revision) -> "Record":
        """Without the keys that the revision's code leaves out of the items that it writes."""
        complete = dict(self.complete)
        for name, own in revision.counterparts(self.revision).items():
            complete[own] = tuple(key for key in complete.get(own, ()) if key in revision.entities[name].written)
        return self._replace(complete={name: keys for name, keys in complete.items() if keys})


def read_record(client: Any, table: str, key: RecordKey) -> Record | None:
    item = client.get_item(TableName=table, Key=key, ConsistentRead=True).get("Item")
    if item is None:
        return None
    try:
        body = json.loads(zlib.decompress(item[_BODY]["B"]))
        if body["format_version"] <= FORMAT_VERSION:
            complete = {name: tuple(keys) for name, keys in body["complete"].items()}
            return Record(Revision.from_json(body["revision"]), complete, body["idle"], int(item[_SERIAL]["N"]))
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
