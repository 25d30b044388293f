"""Sorts out what a caller passes for an item: values by attribute name, an item read from the table, or a mix."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from singletable.keys.reading import Reader
from singletable.keys.refusals import RefusedValueError, unknown_name
from singletable.keys.rendering import Item
from singletable.model.layout import Layout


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
        if name in entity.attributes and not (is_row and name in entity.clashing_names):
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


def recovered(reader: Reader, given: Given) -> dict[str, str]:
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


def check_no_unknown_names(reader: Reader, given: Given, layout: Layout) -> None:
    entity = reader.entity
    for name in given.unknown:
        # A stored item may have a key that only a newer deployment writes. The backfill after it puts that back.
        is_key = name in entity.limits and has_table_key(reader, given.row)
        if not is_key or any(a.field == name for other in layout.entities.values() for a in other.attributes.values()):
            raise unknown_name(f"{entity.name} has no attribute", name, entity.attributes)


def _is_row(reader: Reader, values: Mapping[str, Any]) -> bool:
    """Decides the names that are one attribute's and also the stored name of something else."""
    entity = reader.entity
    if not entity.clashing_names or reader.table_key(values, {}) is None:
        return False
    keyed_on_attributes = all(entity.field_of.get(field) == field for field in entity.stored.key.fields)
    return not keyed_on_attributes or not values.keys() <= entity.attributes.keys()
