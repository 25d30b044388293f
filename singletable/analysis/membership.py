"""An item is in every index whose key fields it carries, whether or not its entity says so."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from singletable.analysis.item_sets import Attributes, held_by, in_clause_order, item_set
from singletable.base.grouping import grouped
from singletable.model.access_pattern import TABLE
from singletable.model.attribute import Attribute, Condition, ValueType
from singletable.model.layout import AccessPath, Key, KeyPart, Layout, StoredEntity
from singletable.model.template import Slot, Template


class IndexMember(NamedTuple):
    """An entity's items in one index, under `key`. A `retired` key is no longer written, but may linger."""

    entity: str
    key: Key
    retired: bool = False


class StoredFields:
    """The fields that one entity's items carry, and what decides each."""

    def __init__(self, attributes: Attributes, table_key: Key, keys: Iterable[Key], delimiter: str) -> None:
        self._attributes = attributes
        self._delimiter = delimiter
        self._table_parts = {part.field: part for part in table_key.parts}
        self._plain = {attribute.field: attribute for attribute in attributes.values() if attribute.field}
        self._writers: dict[str, list[Key]] = {}
        for key in keys:
            for field in key.fields:
                self._writers.setdefault(field, []).append(key)

    def outlives_keys(self, field: str) -> bool:
        """Whether the field is stored whatever the entity's secondary keys are."""
        return field in self._table_parts or field in self._plain

    def part(self, field: str) -> KeyPart | None:
        if field in self._table_parts:
            return self._table_parts[field]
        if field in self._plain:
            return attribute_part(self._plain[field], self._delimiter)
        writers = self._writers.get(field)
        return writers[0].parts[writers[0].fields.index(field)] if writers else None

    def key_on(self, partition: Sequence[str], sort: Sequence[str]) -> Key | None:
        """The entity's key in an index on these fields, or None if its items are never in it."""
        fields = (*partition, *sort)
        if not all(field in self._writers or self.outlives_keys(field) for field in fields):
            return None
        deciding = [self._writers[field] for field in fields if not self.outlives_keys(field)]
        for writers in deciding:
            if len(writers) == 1 and writers[0].fields == fields and len(writers[0].partition) == len(partition):
                return writers[0]
        parts = [part for part in map(self.part, fields) if part]
        key = Key(tuple(parts[: len(partition)]), tuple(parts[len(partition) :]))
        keys = [writer for writers in deciding for writer in writers]
        return key._replace(
            when=self._clauses(key, deciding),
            shards=max([writer.shards for writer in keys if writer.partition == key.partition], default=1),
            opaque=any(writer.opaque for writer in keys),
            blank=any(writer.blank for writer in keys),
        )

    def _clauses(self, key: Key, deciding: list[list[Key]]) -> tuple[Condition, ...]:
        # A field is there when any of its writers is, so only the clauses that they all share are certain.
        clauses: set[Condition] = set()
        for writers in deciding:
            clauses |= frozenset.intersection(*(held_by(writer, self._attributes) for writer in writers))
        return in_clause_order(item_set(self._attributes, in_clause_order(clauses)) - held_by(key, self._attributes))


def attribute_part(attribute: Attribute, delimiter: str) -> KeyPart:
    """An attribute that is itself an index key: stored as it is, neither folded nor padded."""
    key_type = attribute.value_type.stored_type
    value_type = attribute.value_type._replace(case=None, width=None) if key_type else ValueType("string")
    template = Template.of([Slot(attribute.name, value_type)], None, delimiter)
    return KeyPart(attribute.field or attribute.name, key_type or "S", template)


def stored_fields(entity: StoredEntity, delimiter: str) -> StoredFields:
    return StoredFields(entity.attributes, entity.key, entity.keys, delimiter)


def paths_by_entity_and_index(layout: Layout) -> dict[tuple[str, str | None], list[AccessPath]]:
    return grouped(layout.access_paths.values(), lambda access: (access.pattern.entity, access.index))


def retired_table_keys(entity: StoredEntity) -> Iterator[Key]:
    return (key for key in entity.retired if key.fields == entity.key.fields)


def index_members(layout: Layout) -> dict[str, list[IndexMember]]:
    """The members of each index, with the table itself under TABLE."""
    delimiter = layout.settings.delimiter
    indexes = [
        (index.name, [field.name for field in index.partition], [field.name for field in index.sort])
        for index in layout.table.indexes
    ]
    found: dict[str, list[IndexMember]] = {TABLE: [], **{name: [] for name, _, _ in indexes}}
    for entity in layout.entities.values():
        found[TABLE].append(IndexMember(entity.name, entity.key, entity.removed))
        found[TABLE] += [IndexMember(entity.name, key, True) for key in retired_table_keys(entity)]
        current, older = stored_fields(entity, delimiter), _older_fields(entity, delimiter)
        for name, partition, sort in indexes:
            key = current.key_on(partition, sort)
            if key:
                found[name].append(IndexMember(entity.name, key, entity.removed))
            if older and (old_key := older.key_on(partition, sort)) and old_key != key:
                found[name].append(IndexMember(entity.name, old_key, True))
    return found


def _older_fields(entity: StoredEntity, delimiter: str) -> StoredFields | None:
    """What older items may still carry, where that is not what the entity writes now."""
    if not entity.retired and not entity.former:
        return None
    former = {f"former {one.name}": one._replace(name=f"former {one.name}") for one in entity.former}
    table_key = next(retired_table_keys(entity), entity.key)
    lingering = {key.fields for key in entity.retired}
    keys = [*entity.retired, *(key for key in entity.keys if key.fields not in lingering)]
    return StoredFields({**former, **entity.attributes}, table_key, keys, delimiter)
