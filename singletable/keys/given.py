"""Sorts out what a caller passes for an item: values by attribute name, an item read from the table, or a mix."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from singletable.keys.reading import Reader
from singletable.keys.refusals import RefusedValueError
from singletable.keys.rendering import Item


class Given(NamedTuple):
    """`named` is by attribute name, and `row` is all that is known under stored names. `unknown` fits neither."""

    named: dict[str, Any]
    row: Item
    unknown: list[str]


def sort_out(reader: Reader, values: Mapping[str, Any]) -> Given:
    """An attribute's name wins over its stored name, so that `{**row, "name": new}` means what it says."""
    entity = reader.entity
    is_row = _is_row(reader, values)
    by_name, by_field, keys, unknown = {}, {}, {}, []
    for name, value in values.items():
        if name in entity.attributes and not (is_row and _names_another_field(reader, name)):
            by_name[name] = value
        elif name in entity.name_of:
            by_field[entity.name_of[name]] = value
        elif name in entity.key_fields:
            keys[name] = value
        else:
            unknown.append(name)
    named = by_field | by_name
    for name, value in named.items():
        if field := entity.field_of[name]:
            keys[field] = value
            with suppress(RefusedValueError):  # It is refused where it is needed.
                keys[field] = None if value is None else entity.convert(name, value)[0]
    return Given(named, keys, unknown)


def table_key_of(reader: Reader, given: Given) -> Item:
    entity = reader.entity
    names = entity.stored.key.names
    texts = {name: entity.convert(name, given.named[name])[1] for name in names if given.named.get(name) is not None}
    if len(texts) < len(names) and has_table_key(reader, given.row):
        found = reader.table_key(given.row, texts)
        if found is None:
            raise ValueError(f"the item's table key is not one of {entity.name}'s")
        texts = {name: value.text for name, value in found.items()} | texts
    return entity.key(texts)


def has_table_key(reader: Reader, values: Mapping[str, Any]) -> bool:
    return all(field in values for field in reader.entity.stored.key.fields)


def has_clashing_names(reader: Reader) -> bool:
    return any(_names_another_field(reader, name) for name in reader.entity.attributes)


def _names_another_field(reader: Reader, name: str) -> bool:
    entity = reader.entity
    return entity.field_of[name] != name and (name in entity.name_of or name in entity.key_fields)


def _is_row(reader: Reader, values: Mapping[str, Any]) -> bool:
    """Decides the names that are one attribute's and also the stored name of something else."""
    entity = reader.entity
    if not has_clashing_names(reader) or reader.table_key(values, {}) is None:
        return False
    keyed_on_attributes = all(entity.field_of.get(field) == field for field in entity.stored.key.fields)
    return not keyed_on_attributes or not values.keys() <= entity.attributes.keys()
