"""Everything that a client does on one table, as steps that either kind of client can run."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from singletable.client import commit
from singletable.client.entities import Entities
from singletable.client.keyed_writes import Check, Delete, Update
from singletable.client.puts import Create, Put
from singletable.client.queries import PlannedQuery
from singletable.client.reads import read_item, read_items
from singletable.client.records import Change
from singletable.client.steps import Steps
from singletable.client.writes import Write

_WRITES = {kind.verb: kind for kind in (Create, Put, Update, Delete, Check)}


class Operations:
    """A module's entities on one table."""

    def __init__(self, entities: Entities, table: str) -> None:
        self._entities, self._table = entities, table

    def get(self, name: str, key: Mapping[str, Any], consistent: bool) -> Steps[Any | None]:
        entity = self._entities[name]
        item = yield from read_item(self._table, entity.key(key), consistent)
        return entity.decode(item) if item and entity.is_live(item) else None

    def get_many(self, name: str, keys: Iterable[Any], consistent: bool) -> Steps[list[Any]]:
        entity = self._entities[name]
        distinct = {self._entities.key_of(key): key for key in map(entity.key, keys)}
        found = yield from read_items(self._table, self._entities, list(distinct.values()), ConsistentRead=consistent)
        return [entity.decode(found[key]) for key in distinct if key in found and entity.is_live(found[key])]

    def prepare(self, entity: str, verb: str, *arguments: Any) -> Write:
        return _WRITES[verb](self._entities[entity], *arguments)

    def write(self, entity: str, verb: str, *arguments: Any) -> Steps[Any]:
        return commit.write(self._table, self.prepare(entity, verb, *arguments))

    def transact(self, operations: Sequence[Write]) -> Steps[None]:
        return commit.transact(self._table, operations)

    def query(
        self, name: str, classes: Mapping[str, type], values: Mapping[str, Any], options: Any, budget: int | None
    ) -> PlannedQuery:
        return PlannedQuery(self._table, self._entities, name, classes, values, budget, **options)

    def decode(self, record: Mapping[str, Any]) -> Change[Any] | None:
        """Reads a record of the table's stream, as Lambda or the Streams API gives it."""
        body = record.get("dynamodb")
        if not isinstance(body, Mapping):
            raise ValueError('decode takes one record of a stream, such as event["Records"][0]')
        images = body.get("OldImage"), body.get("NewImage")
        # With one image missing, an update would pass for a create or a delete.
        if not (all if record.get("eventName") == "MODIFY" else any)(images):
            if self._entities.of(images[0] or images[1] or body.get("Keys", {})) is None:
                return None
            raise ValueError(
                "the record lacks the old or the new item: the stream's view type must be NEW_AND_OLD_IMAGES"
            )
        before, after = (self._entities.of(image) if image else None for image in images)
        old, new = (
            entity.decode(image) if entity and image else None
            for entity, image in zip((before, after), images, strict=True)
        )
        # A backfill changes only keys. An application's class may hold those, or have no `==`.
        is_same = before is after and (before is None or before.values_of(old) == before.values_of(new))
        return None if is_same else Change(old, new)
