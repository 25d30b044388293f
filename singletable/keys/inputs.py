"""Sorts the values that a caller passes for an item into attributes, key fields and undeclared attributes.

Undeclared attributes are stored as they are, unless that could corrupt an index.
"""

from collections.abc import Container, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

from singletable.keys.catalogue import Catalogue
from singletable.keys.entity import PreparedEntity
from singletable.keys.errors import InvalidValueError
from singletable.keys.folding import Folding
from singletable.keys.identity import check_identity, identity_tests
from singletable.keys.item_reader import ItemReader
from singletable.keys.rendering import Item
from singletable.keys.ttl import ttl_converter
from singletable.keys.values import is_name, storable

_SHORTEST_GUARDED = 5
_ttl = ttl_converter()


class ItemInput:
    """A caller's values for one item: by attribute name, as read from the table, or a mix.

    `named` is by attribute name, and `undeclared` is what is neither an attribute nor one of the entity's keys.

    An attribute's name wins over its stored name, so that `{**row, "name": new}` means what it says.
    """

    def __init__(self, reader: ItemReader, values: Mapping[str, Any]) -> None:
        self._entity = entity = reader.entity
        self.named: dict[str, Any] = {}
        self.undeclared: Item = {}
        self._keys: Item = {}
        names = entity.plain_names if _is_row(reader, values) else entity.attributes
        for name, value in values.items():
            if name in names:
                self.named[name] = value
            elif name in entity.name_of:
                self.named.setdefault(entity.name_of[name], value)
            elif name in entity.key_fields:
                self._keys[name] = value
            else:
                self.undeclared[name] = value
        for name, member in entity.members.items():
            if (value := member.value_in(self.named.get(member.map))) is not None:
                self.named.setdefault(name, value)

    @cached_property
    def row(self) -> Item:
        """All that is known of the entity's own fields, under stored names."""
        row = dict(self._keys)
        for name, value in self.named.items():
            if field := self._entity.field_of[name]:
                row[field] = value
                with suppress(InvalidValueError):  # It is refused where it is needed.
                    row[field] = None if value is None else self._entity.convert(name, value)[0]
        return row


def table_key_of(reader: ItemReader, given: ItemInput) -> Item:
    entity = reader.entity
    names = entity.stored.key.names
    texts = {name: entity.convert(name, given.named[name])[1] for name in names if given.named.get(name) is not None}
    if len(texts) < len(names) and _has_table_key(reader, given.row):
        found = reader.table_key(given.row, texts)
        if found is None:
            raise ValueError(f"the item's table key is not one of {entity.name}'s")
        texts = {name: value.text for name, value in found.items()} | texts
        if any(name not in texts and name not in entity.in_table_key for name in names):
            # A bucket does not give its time back, so the key cannot be built again.
            return {field: given.row[field] for field in entity.stored.key.fields}
    return entity.key(texts)


def _has_table_key(reader: ItemReader, values: Mapping[str, Any]) -> bool:
    return all(field in values for field in reader.entity.stored.key.fields)


def item_of(catalogue: Catalogue, name: str, values: Mapping[str, Any]) -> Item:
    """The slow path of `Keys.item`, for values that include stored names or undeclared attributes."""
    reader = catalogue.reader(name)
    entity, given = reader.entity, ItemInput(reader, values)
    was_read = not entity.stored_names.isdisjoint(values)
    extras = {}
    for field, value in given.undeclared.items():
        check_storable_name(entity, field)
        is_indexed = field in entity.limits and field not in entity.former
        is_known = _may_stay_indexed(catalogue, reader, given, field) if is_indexed else was_read
        if not is_known and not (isinstance(field, StoredName) and not is_indexed):
            check_name(entity, field, given.named)
        # A key that only other entities have may be a newer deployment's. The backfill after it puts that back.
        if not (is_indexed and field in catalogue.key_fields) and not (value is None and field in entity.limits):
            extras[str(field)] = undeclared_value(entity, field, value)
    recovered, foldings = _recovered(reader, given) if entity.key_only and was_read else ({}, {})
    if recovered:
        item = entity.checked_item(
            given.named, recovered, lambda key, texts: key.check_derivable(texts, foldings, given.row)
        )
    else:
        item = entity.item(given.named)
    if extras:
        item |= extras
        if not entity.limits.keys().isdisjoint(extras):
            entity.check_index_values(item, extras)
        if not catalogue.attribute_fields.isdisjoint(extras):
            check_identity(entity, identity_tests(catalogue, entity, item), extras)
        entity.size_limit.check(item)
    return item


def _may_stay_indexed(catalogue: Catalogue, reader: ItemReader, given: ItemInput, field: str) -> bool:
    """Another entity's attribute would put the item among that entity's, in an index that is keyed on it."""
    was_stored = isinstance(field, StoredName) or _has_table_key(reader, given.row)
    return was_stored and field not in catalogue.attribute_fields


def _recovered(reader: ItemReader, given: ItemInput) -> tuple[dict[str, str], dict[str, Folding]]:
    """The values that a stored item holds only inside its keys, and how those keys fold them."""
    entity = reader.entity
    names = [name for name in entity.key_only if name not in given.named]
    if not names or not _has_table_key(reader, given.row):
        return {}, {}
    if reader.table_key(given.row, {}) is None:
        raise ValueError(f"the item's table key is not one of {entity.name}'s")
    parsed = reader.read(given.row, entity.key_inputs)
    for name in names:
        if name in parsed.broken:
            raise InvalidValueError(entity.name, name, parsed.broken[name])
    return {name: parsed.texts[name] for name in names if name in parsed.texts}, parsed.foldings(names)


def _is_row(reader: ItemReader, values: Mapping[str, Any]) -> bool:
    """Decides the names that are one attribute's and also the stored name of something else."""
    entity = reader.entity
    if not entity.clashing_names or reader.table_key(values, {}) is None:
        return False
    keyed_on_attributes = all(entity.field_of.get(field) == field for field in entity.stored.key.fields)
    return not keyed_on_attributes or not values.keys() <= entity.attributes.keys()


class StoredName(str):
    """A name that `check_name` would refuse, but that `values` found in a stored item, so that it may go back."""

    __slots__ = ()


def name_as_stored(entity: PreparedEntity, name: str) -> str:
    return StoredName(name) if name in entity.limits or _misspelt(name, entity.needed) else name


def undeclared_value(entity: PreparedEntity, name: str, value: object) -> Any:
    try:
        return _ttl(value)[0] if name == entity.ttl and value is not None else storable(value)
    except ValueError as error:
        raise InvalidValueError(entity.name, name, str(error)) from None


def check_storable_name(entity: PreparedEntity, name: object) -> None:
    if not is_name(name):
        shown = repr(name)[:40]
        raise ValueError(f"{entity.name} has no attribute {shown}: a name must be text, and not empty or over 64 KB")


def check_name(entity: PreparedEntity, name: str, given: Container[str]) -> None:
    """Refuses a key field, and a misspelling of a `needed` attribute that is not `given`."""
    if name in entity.limits or name in entity.key_fields:
        raise ValueError(f"{entity.name} has no attribute {name!r}, and that field is a key of the table or an index")
    for meant in _misspelt(name, entity.needed):
        if meant not in given:
            raise ValueError(f"{entity.name} has no attribute {name!r}; did you mean {meant!r}? If not, declare it")


@lru_cache(maxsize=1024)
def _misspelt(name: str, known: frozenset[str]) -> list[str]:
    # Short names are often a letter apart on purpose: `date` and `data`.
    return sorted(
        meant for meant in known if len(meant) >= _SHORTEST_GUARDED and _typo_forms(name) & _typo_forms(meant)
    )


def _typo_forms(name: str) -> set[str]:
    """Two names share one of these where they differ in case, in underscores, or by one letter."""
    bare = name.lower().replace("_", "")
    return {bare[:position] + bare[position + 1 :] for position in range(len(bare) + 1)}
