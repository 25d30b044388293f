"""Checks one entity's values and builds its items."""

from collections.abc import Callable, Container, Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from typing import Any

from singletable.keys.codegen import CompiledItem, compile_item
from singletable.keys.errors import InvalidValueError
from singletable.keys.members import Member, with_members
from singletable.keys.rendering import Item, PreparedKey, Texts, byte_limits, check_size
from singletable.keys.sizes import SizeLimit, size_of
from singletable.keys.ttl import ttl_converter
from singletable.keys.values import converter, default_of, typed, unwrapped
from singletable.model.attribute import Attribute
from singletable.model.layout import Key, Layout, StoredEntity
from singletable.model.limits import PARTITION_KEY_BYTES, SORT_KEY_BYTES
from singletable.model.table import KeyField, Table

_KEY_VALUES: dict[str, tuple[Any, str]] = {"S": (str, "text"), "N": (int | Decimal, "a number"), "B": (bytes, "bytes")}


class PreparedEntity:
    """An entity with its converters, keys and field names worked out once, so that each item is cheap to build."""

    def __init__(self, entity: StoredEntity, layout: Layout) -> None:
        self.stored, self.name, self.attributes = entity, entity.name, entity.attributes
        self.layout, self.delimiter = layout, layout.settings.delimiter
        self.limits = byte_limits(layout.table)
        self.table_key = PreparedKey(entity.key, entity, self.limits)
        self.keys = [PreparedKey(key, entity, self.limits) for key in entity.keys]

        attributes = entity.attributes.values()
        self.field_of = {attribute.name: attribute.field for attribute in attributes}
        self.name_of = {attribute.field: attribute.name for attribute in attributes if attribute.field is not None}
        self.consts = {one.name: one.value_type.const for one in attributes if one.value_type.const is not None}
        self.markers = {
            field: typed(self.consts[name], self.attributes[name].value_type)
            for field, name in self.name_of.items()
            if field and name in self.consts
        }
        """The stored value of each const, by field. They mark an item as this entity's."""
        self.required = frozenset(attribute.name for attribute in attributes if not attribute.optional)
        self.defaulted = [one for one in attributes if one.default is not None and not entity.removed]
        self.always_stored = self.required.difference(entity.unsettled)
        self.members = {
            one.name: Member(self.name_of[one.path[0]], one.path[0], one.path[1:]) for one in attributes if one.path
        }
        self.key_only = [one.name for one in attributes if not one.holding_field and one.name not in self.consts]

        # Only the fields that exist solely for an index key are removed with that key.
        lasting = {*self.name_of, *entity.key.fields}
        self.index_fields = _fields(entity.keys, but=lasting)
        self.retired_fields = _fields(entity.retired, but=lasting.union(self.index_fields))
        self.key_fields = frozenset([*entity.key.fields, *self.index_fields, *self.retired_fields])

        self.clashing_names = frozenset(
            name
            for name, field in self.field_of.items()
            if field != name and (name in self.name_of or name in self.key_fields)
        )
        """The attributes whose names are also the stored name of something else."""
        self.plain_names = frozenset(self.field_of).difference(self.clashing_names)
        self.stored_names = self.key_fields.union(self.name_of).difference(self.plain_names)
        """The names that only an item from the table has."""
        is_plain = not (self.key_only or self.clashing_names)
        self.direct_names = self.plain_names | self.key_fields if is_plain else self.plain_names
        """Names that item() accepts directly. Key fields are recomputed."""
        self.former = frozenset(attribute.name for attribute in entity.former)

        in_keys = self.table_key.names.union(*[key.names for key in self.keys])
        self.key_inputs = in_keys.union(*[key.depends_on for key in (*entity.keys, *entity.retired)])
        self.needed = (self.key_inputs | self.required).intersection(self.attributes).difference(self.consts)
        """The attributes whose absence is an error or changes a key."""
        self.converters = {
            attribute.name: converter(attribute.value_type, self.delimiter, in_key=attribute.name in in_keys)
            for attribute in attributes
        }
        self.ttl = layout.table.ttl
        # An older lock may declare it as text, which its writers must still be able to store.
        if (name := self.name_of.get(self.ttl or "")) and self.attributes[name].value_type.kind in ("number", "any"):
            self.converters[name] = ttl_converter(self.converters[name])
        self.size_limit = SizeLimit(self.name, layout.table)
        self._record_key = layout.record_key.items()
        self._roles = _roles(layout.table)
        # A key that is built in one field was checked as it was rendered.
        self._checked_roles = [role for role in self._roles if len(role[0]) > 1 or role[0][0].name in self.name_of]
        self.in_table_key = frozenset(name for template in entity.key.templates for name in template.whole_names)
        """The attributes that the table key gives back."""
        self.only_in_index_keys = [name for name in self.key_only if name not in self.in_table_key]
        self.is_compilable = not self.only_in_index_keys and not any(key.blank for key in entity.keys)
        """Whether generated code can build its items."""

    @cached_property
    def queried_keys(self) -> list[Key]:
        paths = self.layout.access_paths.values()
        return [path.key for path in paths if path.ready and path.pattern.entity == self.name]

    def is_whole(self, row: Mapping[str, Any]) -> bool:
        """Whether it has every required field. That is only a guess at a whole item: an index may project as much."""
        return not self.count_missing(row)

    def is_partial(self, row: Mapping[str, Any]) -> bool:
        """Whether it lacks an attribute that every item stores, and looks like a row of an index that omits some.

        A row that lacks only optional attributes or index keys may be a whole item, so it is never taken as partial.
        """
        table = self.layout.table
        if table.partition.name not in row or table.partition.name in self.attributes:
            return False
        if all(field in row or name in row for field, name in self.name_of.items() if name in self.always_stored):
            return False
        losable = self.name_of.keys() - self.markers.keys()
        for index in table.indexes:
            fields = table.projected_fields(index)
            if index.projection.type != "ALL" and losable - fields and set(index.field_names) <= row.keys() <= fields:
                return True
        return False

    def count_missing(self, row: Mapping[str, Any]) -> int:
        return sum(1 for field, name in self.name_of.items() if name in self.required and field not in row)

    def fits_markers(self, row: Mapping[str, Any]) -> bool:
        """Whether each const that the row has is this entity's."""
        return not self.markers or all(row.get(field) in (None, value) for field, value in self.markers.items())

    def attribute_named(self, name: str) -> str | None:
        """The attribute that has this name, or else is stored under it."""
        return name if name in self.attributes else self.name_of.get(name)

    def value_if_absent(self, attribute: Attribute) -> Any:
        return 0 if attribute.name == self.stored.version else default_of(attribute)

    def stored_value(self, row: Mapping[str, Any], name: str) -> Any:
        """An attribute's value in a row, or None."""
        if field := self.field_of.get(name):
            return row.get(field)
        member = self.members.get(name)
        return member and member.value_in(row.get(member.field))

    def convert(self, name: str, value: object) -> tuple[Any, str]:
        """An attribute's stored value and canonical text."""
        try:
            return self.converters[name](value)
        except ValueError as error:
            if isinstance(value, str) and not value and self._takes_empty_text(name):
                return "", ""
            raise InvalidValueError(self.name, name, str(error)) from None

    def _takes_empty_text(self, name: str) -> bool:
        from singletable.keys.empty_text import takes_empty_text  # Most programs do without it, for short cold starts.

        attribute = self.attributes[name]
        try:
            stored = converter(attribute.value_type, self.delimiter, in_key=False)("")
        except ValueError:
            return False
        return stored == ("", "") and attribute.field is not None and takes_empty_text(name, self.stored, self.layout)

    def item(self, values: Mapping[str, Any]) -> Item:
        if self.members:
            values = with_members(self, values)
        try:
            item = self._compiled_item(values)
        except ValueError:
            item = None
        if item is None or self._record_key <= item.items():
            return self.checked_item(values, {})
        if self._checked_roles:
            self.check_index_values(item)
        self.size_limit.check(item)
        return item

    @cached_property
    def _compiled_item(self) -> CompiledItem:
        return compile_item(self) if self.is_compilable else lambda _: None

    def checked_item(
        self, values: Mapping[str, Any], recovered: Texts, check_key: Callable[[PreparedKey, Texts], None] | None = None
    ) -> Item:
        """The slow path of `item`. `recovered` was read out of a stored item's keys, and `check_key` may reject it."""
        if self.members:
            values = with_members(self, values)
        item, texts = self.markers.copy(), {**self.consts, **recovered}
        values = {**values, **{one.name: default_of(one) for one in self.defaulted if values.get(one.name) is None}}
        for name, value in values.items():
            if value is not None and name in self.attributes:
                stored, texts[name] = self.convert(name, value)
                if field := self.field_of[name]:
                    item[field] = stored
        if missing := self.required.difference(texts):
            raise self._lacks(missing)
        for key in (self.table_key, *self.keys):
            if check_key and key is not self.table_key:
                check_key(key, texts)
            if key.holds(texts):
                key.write(texts, item)
        self.check_index_values(item)
        self.size_limit.check(item)
        for name in self.only_in_index_keys:
            if name in texts and not any(name in key.names and key.holds(texts) for key in self.keys):
                raise self.would_lose(name)
        self._check_is_not_the_record(item)
        return item

    def key(self, texts: Texts) -> Item:
        if missing := self.table_key.required_names.difference(texts):
            raise self._lacks(missing)
        key: Item = {}
        self.table_key.write(texts, key)
        self._check_is_not_the_record(key)
        return key

    def _lacks(self, names: Iterable[str]) -> ValueError:
        return ValueError(f"{self.name} lacks a value for {', '.join(sorted(names))}")

    def check_index_values(self, item: Mapping[str, Any], only: Container[str] | None = None) -> None:
        """Checks the values of index key fields, whether or not this entity is meant to be in those indexes.

        With `only`, it checks the partition and sort keys that have one of those fields, declared or not.
        """
        roles = self._checked_roles if only is None else [r for r in self._roles if any(f.name in only for f in r[0])]
        for fields, limit in roles:
            total = 0
            for field, key_type in fields:
                if (value := item.get(field)) is None:
                    continue
                value = value if type(value) is str else unwrapped(value)
                kind, what = _KEY_VALUES[key_type]
                try:
                    if not isinstance(value, kind) or isinstance(value, bool):
                        raise ValueError(f"must be {what}, since an index is keyed on it")
                    size = size_of(value)
                    total += size
                    check_size(field, size and total, limit)
                except ValueError as error:
                    raise InvalidValueError(self.name, self.name_of.get(field, field), str(error)) from None

    def _check_is_not_the_record(self, item: Item) -> None:
        if self._record_key <= item.items():
            raise ValueError(f"this {self.name} would have the table key that is reserved for the table's record")

    def would_lose(self, name: str) -> InvalidValueError:
        return InvalidValueError(self.name, name, "would be lost: it lives only in keys that this item is not to have")


def _fields(keys: Iterable[Key], but: Container[str]) -> list[str]:
    return list(dict.fromkeys(field for key in keys for field in key.fields if field not in but))


def _roles(table: Table) -> list[tuple[tuple[KeyField, ...], int]]:
    """The fields of each index's partition and sort key, and their shared limit in bytes."""
    roles = [
        role
        for index in table.indexes
        for role in ((index.partition, PARTITION_KEY_BYTES), (index.sort, SORT_KEY_BYTES))
    ]
    return [role for role in dict.fromkeys(roles) if role[0]]
