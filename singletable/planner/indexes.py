"""The indexes that keys can go to: declared, pinned, locked, or made by the planner."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

from singletable.model.access_pattern import TABLE
from singletable.model.attribute import KeyType
from singletable.model.declaration import Declaration
from singletable.model.layout import Key, KeyPart, Layout
from singletable.model.settings import DeclaredField
from singletable.model.table import KeyField, Projection

_KEY_LIKE = re.compile(r"^gsi|[ps]k\d*$", re.IGNORECASE)


class KeyTypes(NamedTuple):
    """The DynamoDB types of a key's fields."""

    partition: tuple[KeyType, ...]
    sort: tuple[KeyType, ...]


def key_types(key: Key) -> KeyTypes:
    return KeyTypes(tuple(part.type for part in key.partition), tuple(part.type for part in key.sort))


@dataclass(frozen=True, eq=False)
class PlannedIndex:
    """A secondary index, or the table's own key. `projection` is None while the planner is free to choose it.

    A `named` one is declared or pinned by the schema, so the planner never replaces it.
    """

    name: str
    partition: tuple[str, ...]
    sort: tuple[str, ...]
    projection: Projection | None = None
    local: bool = False
    declared: bool = False
    named: bool = False

    @property
    def fields(self) -> tuple[str, ...]:
        return self.partition + self.sort

    def in_own_fields(self, key: Key) -> Key:
        """A key with another number of parts keeps its fields, and the rules report it."""
        if (len(key.partition), len(key.sort)) != (len(self.partition), len(self.sort)):
            return key
        parts = tuple([KeyPart(field, *part[1:]) for part, field in zip(key.parts, self.fields, strict=True)])
        return key._replace(partition=parts[: len(self.partition)], sort=parts[len(self.partition) :])


UNPLACED = PlannedIndex("", ("gsi0pk",), ("gsi0sk",))
"""Lends its field names, which are as long as real ones, to keys that have no index yet."""


@dataclass(frozen=True)
class Indexes:
    """The indexes so far, with the types of their fields and the names that a new GSI must avoid."""

    table: PlannedIndex
    secondary: Mapping[str, PlannedIndex]
    field_types: Mapping[str, KeyType]
    attribute_types: Mapping[str | None, KeyType | None]
    taken_names: frozenset[str]
    taken_fields: frozenset[str | None]

    def __iter__(self) -> Iterator[PlannedIndex]:
        return iter(self.secondary.values())

    def named(self, name: str | None) -> PlannedIndex | None:
        return self.table if name == TABLE else self.secondary.get(name or "")

    def accepts(self, index: PlannedIndex, types: KeyTypes) -> bool:
        if (len(index.partition), len(index.sort)) != (len(types.partition), len(types.sort)):
            return False
        wanted = zip(index.fields, types.partition + types.sort, strict=True)
        return all(self.field_types.get(field, type_) == type_ for field, type_ in wanted)

    def overloadable(self, in_use: Collection[PlannedIndex | None]) -> list[PlannedIndex]:
        """The GSIs whose fields serve nothing else, so that any key can be written into them.

        A declared one that holds no key yet may be on attributes that the schema does not know, unless its fields
        are named like keys.
        """
        uses = Counter(field for index in (self.table, *self) for field in index.fields)
        return [
            index
            for index in self
            if all(uses[field] == 1 and field not in self.attribute_types for field in index.fields)
            and (index in in_use or not index.declared or all(map(_KEY_LIKE.search, index.fields)))
        ]

    def new_gsi(
        self, pin: str | None = None, partition: str | None = None, sort: str | None = None, *, has_sort: bool
    ) -> PlannedIndex:
        """What is not given follows from its name, which is the pin or else the first free gsiN."""
        name = pin or self._free_name()
        sort_fields = (sort or f"{name}sk",) if has_sort else ()
        return PlannedIndex(name, (partition or f"{name}pk",), sort_fields, named=bool(pin))

    def with_index(self, index: PlannedIndex) -> "Indexes":
        return replace(
            self,
            secondary={**self.secondary, index.name: index},
            taken_names=self.taken_names | {index.name},
            taken_fields=self.taken_fields.union(index.fields),
        )

    def with_types_of(self, keys: Iterable[Key]) -> "Indexes":
        """The first key in a field decides its type, unless the schema or the lock has."""
        types = {part.field: part.type for part in reversed([part for key in keys for part in key.parts])}
        return replace(self, field_types={**types, **self.field_types})

    def replacing(self, outgrown: Iterable[PlannedIndex]) -> tuple["Indexes", dict[PlannedIndex, PlannedIndex]]:
        """A GSI is never edited: each makes way for a new one on the same fields, with its projection left open."""
        indexes, successors = self, {}
        for old in outgrown:
            successors[old] = replace(old, name=indexes._free_name(), projection=None)
            others = {index.name: index for index in indexes if index is not old}
            indexes = replace(indexes, secondary=others).with_index(successors[old])
        return indexes, successors

    def _free_name(self) -> str:
        names = (name for number in count(1) if (name := f"gsi{number}") not in self.taken_names)
        return next(name for name in names if self.taken_fields.isdisjoint((f"{name}pk", f"{name}sk")))


def initial_indexes(declaration: Declaration, locked: Layout | None, dropped: Iterable[str]) -> Indexes:
    settings = declaration.settings
    table_fields = [field for field in (settings.partition_key, settings.sort_key) if field]
    table = PlannedIndex(TABLE, _names(table_fields[:1]), _names(table_fields[1:]), named=True)
    pins = {pattern.index for pattern in declaration.patterns if pattern.index}
    written = [part.field for pattern in declaration.patterns if pattern.key for part in pattern.key.parts]
    attribute_types = {
        attribute.field: attribute.value_type.stored_type
        for entity in reversed(list(declaration.entities.values()))
        for attribute in entity.attributes.values()
    }
    taken_fields = frozenset({*table.fields, *written, *attribute_types})
    indexes = Indexes(table, {}, {}, attribute_types, frozenset({*dropped, *pins}), taken_fields)
    types: dict[str, KeyType] = {}
    if locked:
        for old in locked.table.indexes:
            fields = _names(old.partition), _names(old.sort)
            index = PlannedIndex(old.name, *fields, old.projection, old.local, named=old.name in pins)
            indexes = indexes.with_index(index)
            types |= {field.name: field.type for field in old.key_fields if field.name not in locked.table.field_names}
    for new in settings.indexes:
        before = indexes.secondary.get(new.name)
        projection = new.projection or (before.projection if before else None)
        fields = _names(new.partition), _names(new.sort)
        indexes = indexes.with_index(PlannedIndex(new.name, *fields, projection, new.local, declared=True, named=True))
    declared = (*table_fields, *(field for new in settings.indexes for field in new.partition + new.sort))
    return replace(indexes, field_types=types | {field.name: field.type for field in declared if field.type})


def _names(fields: Iterable[DeclaredField | KeyField]) -> tuple[str, ...]:
    return tuple(field.name for field in fields)
