"""Everything that a client does on one table, as steps that either kind of client can run."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from singletable.client import commit, reads, writes
from singletable.client.entities import Entities
from singletable.client.queries import PlannedQuery
from singletable.client.records import Change
from singletable.client.steps import Steps
from singletable.client.streams import decode_record

_WRITES = {kind.verb: kind for kind in (writes.Create, writes.Put, writes.Update, writes.Delete, writes.Check)}


class Operations:
    """A module's entities on one table."""

    def __init__(self, entities: Entities, table: str) -> None:
        self._entities, self._table = entities, table

    def get(self, entity: str, key: Mapping[str, Any], consistent: bool) -> Steps[Any]:
        return reads.get(self._table, self._entities[entity], key, consistent)

    def get_many(self, entity: str, keys: Iterable[Any], consistent: bool) -> Steps[list[Any]]:
        return reads.get_many(self._table, self._entities[entity], keys, consistent)

    def prepare(self, entity: str, verb: str, *arguments: Any) -> writes.Write:
        return _WRITES[verb](self._entities[entity], *arguments)

    def write(self, entity: str, verb: str, *arguments: Any) -> Steps[Any]:
        return commit.write(self._table, self.prepare(entity, verb, *arguments))

    def transact(self, operations: Sequence[writes.Write]) -> Steps[None]:
        return commit.transact(self._table, operations)

    def query(
        self, name: str, classes: Mapping[str, type], values: Mapping[str, Any], options: Any, budget: int | None
    ) -> PlannedQuery:
        return PlannedQuery(self._table, self._entities, name, classes, values, budget, **options)

    def decode(self, record: Mapping[str, Any]) -> Change[Any] | None:
        return decode_record(self._entities, record)
