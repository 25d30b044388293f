"""`Keys`, the key builder's public face."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from singletable.keys.entity import PreparedEntity
from singletable.keys.given import Given, has_clashing_names, has_table_key, sort_out, table_key_of
from singletable.keys.inspection import Examination, Inspection
from singletable.keys.query import Query
from singletable.keys.reading import Reader, Row
from singletable.keys.recognition import Fit, Recognizer
from singletable.keys.refusals import RefusedValueError, unknown_name
from singletable.keys.requests import QueryBuilder
from singletable.keys.selection import Bounds
from singletable.keys.update import update_arguments
from singletable.keys.values import typed
from singletable.lock import read_layout
from singletable.model.layout import Layout


class Keys:
    """Builds items, updates and queries that keep the proofs true. It makes no request of its own.

    Values are plain Python values, as boto3's Table takes them. What cannot be used raises ValueError.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._readers: dict[str, Reader] = {}
        self._by_name_alone: dict[str, PreparedEntity] = {}
        self._queries = QueryBuilder(layout, self._reader, self._entity_of)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Keys":
        """The key builder for a lock file, at its current step."""
        return cls(read_layout(path))

    def item(self, entity: str, values: Mapping[str, Any]) -> dict[str, Any]:
        """The item with all its key attributes, for put_item."""
        prepared = self._by_name_alone.get(entity)
        if prepared is not None and values.keys() <= prepared.field_of.keys():
            return prepared.item(values, {})
        reader = self._writable(entity)
        if not has_clashing_names(reader):
            self._by_name_alone[entity] = reader.entity
        given = sort_out(reader, values)
        self._check_no_unknown_names(reader, given)
        return reader.entity.item(given.named, _recovered(reader, given))

    def key(self, entity: str, values: Mapping[str, Any]) -> dict[str, Any]:
        """The table key, for get_item and delete_item. Other values are ignored."""
        reader = self._reader(entity)
        return table_key_of(reader, sort_out(reader, values))

    def update(
        self, entity: str, item: Mapping[str, Any], *, set: Mapping[str, Any] | None = None, remove: Iterable[str] = ()
    ) -> dict[str, Any]:
        """update_item's arguments. They keep every index right, and are conditional on what they take from `item`."""
        reader = self._writable(entity)
        removed = [remove] if isinstance(remove, str) else remove
        return update_arguments(reader, sort_out(reader, item), set or {}, removed)

    def query(
        self,
        name: str,
        values: Mapping[str, Any] | None = None,
        *,
        start: object = None,
        end: object = None,
        prefix: object = None,
        descending: bool = False,
    ) -> Query:
        """The query of a pattern or a collection. `start` and `end` are inclusive bounds on its first `order`."""
        return self._queries.query(name, values or {}, Bounds(start, end, prefix), descending)

    def parse(self, item: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        """An item's entity, and the values inside the keys that it carries."""
        reader = self._recognized(item)
        return reader.entity.name, _typed(reader, reader.read(item, reader.entity.deciding).key_texts)

    def values(self, item: Mapping[str, Any]) -> dict[str, Any]:
        """An item by attribute name and without its keys, but with the values that only they hold."""
        reader = self._recognized(item)
        entity = reader.entity
        texts = reader.read(item, entity.deciding).key_texts
        # A stored optional attribute speaks for itself, even by its absence: a key that says otherwise is stale.
        is_whole = all(field in item for field, name in entity.name_of.items() if name in entity.required)
        inside = {name: text for name, text in texts.items() if not is_whole or name in entity.key_only}
        return _typed(reader, inside) | {name: item[field] for field, name in entity.name_of.items() if field in item}

    def inspect(self, item: Mapping[str, Any]) -> Inspection:
        """How a whole stored item differs from what the layout says."""
        reader = self._recognizer.recognize(item, Fit.LOOSE)
        return Examination(reader, self.layout, item).inspection if reader else Inspection(None)

    def repair(self, item: Mapping[str, Any], *, keep_retired: bool = False) -> dict[str, Any] | None:
        """Conditional update_item arguments that put a stored item's keys right; None unless it is `repairable`."""
        reader = self._recognizer.recognize(item, Fit.LOOSE)
        return Examination(reader, self.layout, item).repair(keep_retired) if reader else None

    @cached_property
    def _recognizer(self) -> Recognizer:
        return Recognizer(self.layout, self._reader)

    def _reader(self, entity: str) -> Reader:
        if entity not in self._readers:
            if entity not in self.layout.entities:
                raise unknown_name("there is no entity", entity, self.layout.entities)
            self._readers[entity] = Reader(PreparedEntity(self.layout.entities[entity], self.layout), self.layout)
        return self._readers[entity]

    def _writable(self, entity: str) -> Reader:
        reader = self._reader(entity)
        if reader.entity.stored.removed:
            raise ValueError(
                f"{entity} was removed from the schema: its items can be read and deleted, but not written"
            )
        if any(key.opaque for key in reader.entity.stored.keys):
            raise ValueError(
                f"{entity} has an index key that a callback in {self.layout.settings.library} decides on, "
                "so only that library can write it"
            )
        return reader

    def _entity_of(self, row: Row) -> str | None:
        reader = self._recognizer.recognize(row, Fit.VOUCHED)
        return reader.entity.name if reader else None

    def _recognized(self, row: Row) -> Reader:
        if reader := self._recognizer.recognize(row, Fit.VOUCHED):
            return reader
        if missing := [field.name for field in self.layout.table.key_fields if field.name not in row]:
            raise ValueError(f"the item lacks its table key: {', '.join(missing)}")
        raise ValueError("the item's table key matches no entity, or several equally well")

    def _check_no_unknown_names(self, reader: Reader, given: Given) -> None:
        for name in given.unknown:
            # A stored item may have a key that only a newer deployment writes. The backfill after it puts that back.
            is_key = name in reader.entity.limits and has_table_key(reader, given.row)
            if not is_key or any(a.field == name for e in self.layout.entities.values() for a in e.attributes.values()):
                raise unknown_name(f"{reader.entity.name} has no attribute", name, reader.entity.attributes)


def _recovered(reader: Reader, given: Given) -> dict[str, str]:
    """The values that a stored item holds only inside its keys."""
    entity = reader.entity
    names = [name for name in entity.key_only if name not in given.named]
    if not names or not has_table_key(reader, given.row):
        return {}
    if reader.table_key(given.row, {}) is None:
        raise ValueError(f"the item's table key is not one of {entity.name}'s")
    reading = reader.read(given.row, entity.deciding)
    for name in names:
        if name in reading.broken:
            raise RefusedValueError(entity.name, name, reading.broken[name])
    return {name: reading.texts[name] for name in names if name in reading.texts}


def _typed(reader: Reader, texts: Mapping[str, str]) -> dict[str, Any]:
    attributes = reader.entity.attributes
    return {name: typed(text, attributes[name].domain) for name, text in texts.items() if name in attributes}
