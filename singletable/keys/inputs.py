"""Sorts the values that a caller passes for an item into attributes, key fields and undeclared attributes."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from singletable.keys.catalogue import Catalogue
from singletable.keys.errors import InvalidValueError
from singletable.keys.folding import Folding
from singletable.keys.item_reader import ItemReader, ValueInKey
from singletable.keys.rendering import Item, Texts
from singletable.keys.undeclared import StoredName, check_name, check_storable_name, undeclared_value


class ItemInput:
    """A caller's values for one item: by attribute name, as read from the table, or a mix.

    `named` is by attribute name, and `undeclared` is what is neither an attribute nor one of the entity's keys.

    An attribute's name wins over its stored name, so that `{**row, "name": new}` means what it says.
    """

    def __init__(self, reader: ItemReader, values: Mapping[str, Any]) -> None:
        self._reader = reader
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

    @property
    def has_table_key(self) -> bool:
        return all(field in self.row for field in self._entity.stored.key.fields)

    def table_key(self) -> Item:
        entity, named, names = self._entity, self.named, self._entity.stored.key.names
        texts = {name: entity.convert(name, named[name])[1] for name in names if named.get(name) is not None}
        if len(texts) < len(names) and self.has_table_key:
            texts = {name: value.text for name, value in self._parse_table_key(texts).items()} | texts
            if any(name not in texts and name not in entity.in_table_key for name in names):
                # A bucket does not give its time back, so the key cannot be built again.
                return {field: self.row[field] for field in entity.stored.key.fields}
        return entity.key(texts)

    def recovered(self) -> tuple[dict[str, str], dict[str, Folding]]:
        """The values that a stored item holds only inside its keys, and how those keys fold them."""
        names = [name for name in self._entity.key_only if name not in self.named]
        if not names or not self.has_table_key:
            return {}, {}
        self._parse_table_key({})
        parsed = self._reader.read(self.row, self._entity.key_inputs)
        for name in names:
            if name in parsed.broken:
                raise InvalidValueError(self._entity.name, name, parsed.broken[name])
        return {name: parsed.texts[name] for name in names if name in parsed.texts}, parsed.foldings(names)

    def _parse_table_key(self, hints: Texts) -> dict[str, ValueInKey]:
        if (found := self._reader.table_key(self.row, hints)) is None:
            raise ValueError(f"the item's table key is not one of {self._entity.name}'s")
        return found


def item_of(catalogue: Catalogue, name: str, values: Mapping[str, Any]) -> Item:
    """The slow path of `Keys.item`, for values that include stored names or undeclared attributes."""
    reader = catalogue.reader(name)
    entity, given = reader.entity, ItemInput(reader, values)
    was_read = not entity.stored_names.isdisjoint(values)
    extras = {}
    for field, value in given.undeclared.items():
        check_storable_name(entity, field)
        is_indexed = field in entity.limits and field not in entity.former
        is_known = _may_stay_indexed(catalogue, given, field) if is_indexed else was_read
        if not is_known and not (isinstance(field, StoredName) and not is_indexed):
            check_name(entity, field, given.named)
        # A key that only other entities have may be a newer deployment's. The backfill after it puts that back.
        if not (is_indexed and field in catalogue.key_fields) and not (value is None and field in entity.limits):
            extras[str(field)] = undeclared_value(entity, field, value)
    recovered, foldings = given.recovered() if entity.key_only and was_read else ({}, {})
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
            from singletable.keys.identity import check_identity, identity_tests  # Seldom needed, and slow to load.

            check_identity(entity, identity_tests(catalogue, entity, item), extras)
        entity.size_limit.check(item)
    return item


def _may_stay_indexed(catalogue: Catalogue, given: ItemInput, field: str) -> bool:
    """Whether a stored item may keep an undeclared index field. Another entity's would put it among that one's rows."""
    was_stored = isinstance(field, StoredName) or given.has_table_key
    return was_stored and field not in catalogue.attribute_fields


def _is_row(reader: ItemReader, values: Mapping[str, Any]) -> bool:
    """Whether the values came from the table. It matters where an attribute's name is another's stored name."""
    entity = reader.entity
    if not entity.clashing_names or reader.table_key(values, {}) is None:
        return False
    keyed_on_attributes = all(entity.field_of.get(field) == field for field in entity.stored.key.fields)
    return not keyed_on_attributes or not values.keys() <= entity.attributes.keys()
