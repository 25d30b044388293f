"""What a lock leaves out because the rest implies it. The writer and the reader both ask here."""

from collections.abc import Mapping
from typing import NamedTuple

from singletable.model.attribute import Attribute, ValueType
from singletable.model.layout import Key, StoredEntity
from singletable.model.table import Table
from singletable.model.template import SHARD, shard_slot


class Scope(NamedTuple):
    """What a template's text is read against."""

    attributes: Mapping[str, Attribute]
    delimiter: str
    shards: int = 1

    def type_of(self, name: str) -> ValueType | None:
        if name == SHARD:
            return shard_slot(self.shards).value_type
        return self.attributes[name].value_type if name in self.attributes else None


def implied_entity(pattern: str) -> str:
    return pattern.partition(".")[0]


def implied_key(entity: StoredEntity | None, table: Table, index_name: str | None) -> Key | None:
    """The table key or, on an index, the entity's first key that has exactly the index's fields."""
    if entity is None:
        return None
    if index_name is None:
        return entity.key
    index = table.index_named(index_name)
    fields = index.field_names if index else None
    return next((key for key in (*entity.keys, entity.key) if key.fields == fields), None)
