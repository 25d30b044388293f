"""Sorts out what a caller passes for an item: values by attribute name, an item read from the table, or a mix."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from singletable.keys.catalogue import Catalogue
from singletable.keys.folding import Folding
from singletable.keys.reading import Reader
from singletable.keys.refusals import RefusedValueError
from singletable.keys.rendering import Item
from singletable.keys.undeclared import StoredName, check_name, check_storable_name, undeclared_value


class Given:
    """`named` is by attribute name, and `undeclared` is what is neither an attribute nor one of the entity's keys.

    An attribute's name wins over its stored name, so that `{**row, "name": new}` means what it says.
    """

    def __init__(self, reader: Reader, values: Mapping[str, Any]) -> None:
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

    @cached_property
    def row(self) -> Item:
        """All that is known of the entity's own fields, under stored names."""
        row = dict(self._keys)
        for name, value in self.named.items():
            if field := self._entity.field_of[name]:
                row[field] = value
                with suppress(RefusedValueError):  # It is refused where it is needed.
                    row[field] = None if value is None else self._entity.convert(name, value)[0]
        return row


def table_key_of(reader: Reader, given: Given) -> Item:
    entity = reader.entity
    names = entity.stored.key.names
    texts = {name: entity.convert(name, given.named[name])[1] for name in names if given.named.get(name) is not None}
    if len(texts) < len(names) and _has_table_key(reader, given.row):
        found = reader.table_key(given.row, texts)
        if found is None:
            raise ValueError(f"the item's table key is not one of {entity.name}'s")
        texts = {name: value.text for name, value in found.items()} | texts
    return entity.key(texts)


def _has_table_key(reader: Reader, values: Mapping[str, Any]) -> bool:
    return all(field in values for field in reader.entity.stored.key.fields)


def item_of(catalogue: Catalogue, name: str, values: Mapping[str, Any]) -> Item:
    """The item for values that are more than attributes by name."""
    reader = catalogue.reader(name)
    entity, given = reader.entity, Given(reader, values)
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
        entity.size_limit.check(item)
    return item


def _may_stay_indexed(catalogue: Catalogue, reader: Reader, given: Given, field: str) -> bool:
    """Another entity's attribute would put the item among that entity's, in an index that is keyed on it."""
    was_stored = isinstance(field, StoredName) or _has_table_key(reader, given.row)
    return was_stored and field not in catalogue.attribute_fields


def _recovered(reader: Reader, given: Given) -> tuple[dict[str, str], dict[str, Folding]]:
    """The values that a stored item holds only inside its keys, and what those have forgotten of them."""
    entity = reader.entity
    names = [name for name in entity.key_only if name not in given.named]
    if not names or not _has_table_key(reader, given.row):
        return {}, {}
    if reader.table_key(given.row, {}) is None:
        raise ValueError(f"the item's table key is not one of {entity.name}'s")
    reading = reader.read(given.row, entity.deciding)
    for name in names:
        if name in reading.broken:
            raise RefusedValueError(entity.name, name, reading.broken[name])
    return {name: reading.texts[name] for name in names if name in reading.texts}, reading.foldings(names)


def _is_row(reader: Reader, values: Mapping[str, Any]) -> bool:
    """Decides the names that are one attribute's and also the stored name of something else."""
    entity = reader.entity
    if not entity.clashing_names or reader.table_key(values, {}) is None:
        return False
    keyed_on_attributes = all(entity.field_of.get(field) == field for field in entity.stored.key.fields)
    return not keyed_on_attributes or not values.keys() <= entity.attributes.keys()
