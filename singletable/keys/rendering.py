"""Renders keys from canonical texts, within DynamoDB's limits."""

import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any
from zlib import crc32

from singletable.keys.errors import InvalidValueError
from singletable.keys.folding import FoldedCondition, Folding, effective_condition
from singletable.keys.numbers import number_of
from singletable.keys.sizes import size_of
from singletable.keys.values import text_check, text_of
from singletable.model.attribute import Condition
from singletable.model.key_condition import optional_names
from singletable.model.layout import Key, KeyPart, StoredEntity
from singletable.model.limits import PARTITION_KEY_BYTES, SORT_KEY_BYTES
from singletable.model.modifiers import modifier_named
from singletable.model.table import Table
from singletable.model.template import SHARD, Slot

Item = dict[str, Any]
Texts = Mapping[str, str]
"""Canonical texts, by attribute name."""

# A CRC is linear, so its low bits alone can put a whole run of numbered ids into one shard.
_SHARD_PRIME = 1_000_003


def shard_of(table_key: Sequence[Any], shards: int) -> int:
    """Stored keys depend on this, so it must never change. docs/keys.md defines it for other languages."""
    try:
        text = "\0".join(table_key)
    except TypeError:
        text = "\0".join([text_of(value) or "" for value in table_key])
    return crc32(text.encode()) % _SHARD_PRIME % shards


def byte_limits(table: Table) -> dict[str, int]:
    """The most bytes that each key field may hold: the least that any of its roles allows."""
    sort_fields = [*table.key_fields[1:], *(field for index in table.indexes for field in index.sort)]
    limits = {field.name: PARTITION_KEY_BYTES for field in table.attribute_definitions}
    return limits | {field.name: SORT_KEY_BYTES for field in sort_fields}


class PreparedPart:
    """One field of a key, ready to render."""

    def __init__(self, part: KeyPart, entity: StoredEntity, limit: int) -> None:
        self.field, self.type, self.template = part
        self.names = part.template.names
        self.limit = limit
        self._entity = entity.name
        slots = part.template.slots
        # During a migration, a key may still rely on a constraint that its attribute no longer has.
        self.slot_checks = [
            (slot.name, text_check(slot.value_type, part.template.delimiter))
            for slot in slots
            if slot.name in entity.attributes and slot.value_type != entity.attributes[slot.name].value_type
        ]
        self._writers = [(slot.name, checked_writer(slot)) for slot in slots if slot.units]

    def value(self, texts: Texts) -> str | Decimal | bytes:
        for name, check in self.slot_checks:
            if name in texts and (reason := check(texts[name])):
                raise InvalidValueError(self._entity, name, f"{reason}, as the key in {self.field} still needs")
        for name, write in self._writers:
            try:
                if name in texts:
                    write(texts[name])
            except ValueError as error:
                raise InvalidValueError(self._entity, name, str(error)) from None
        return self._checked(self.template.render(texts), texts)

    def cut(self, texts: Texts) -> str | Decimal | bytes | None:
        """The value up to the first missing attribute, as ElectroDB writes it."""
        if all(name in texts for name in self.template.required_names):
            return self.value(texts)
        known = self.template.up_to(texts)
        return self._checked(known.render(texts), texts) if known.parts and self.type == "S" else None

    def _checked(self, text: str, texts: Texts) -> str | Decimal | bytes:
        try:
            if self.type == "N":
                return number_of(text)
            value = bytes.fromhex(text) if self.type == "B" else text
            check_size(self.field, size_of(value), self.limit)
        except ValueError as error:
            longest = max(self.names, key=lambda name: len(texts.get(name, "").encode()), default=self.field)
            raise InvalidValueError(self._entity, longest, str(error)) from None
        return value


def checked_writer(slot: Slot) -> Callable[[str], str]:
    """Writes a value with the slot's modifier, or raises a ValueError that reads on from the attribute's name."""
    modifier, value_type = modifier_named(slot.modifier), slot.value_type
    write, matches = modifier.write, re.compile(modifier.pattern).fullmatch
    if not modifier.mismatch:
        return lambda text: write(text, value_type)

    def checked(text: str) -> str:
        if not matches(written := write(text, value_type)):
            raise ValueError(modifier.mismatch)
        return written

    return checked


def check_size(field: str, size: int, limit: int) -> None:
    if size == 0:
        raise ValueError(f"is empty, which the key field {field} may not be")
    if size > limit:
        raise ValueError(f"is too long: the key in {field} would be {size:,} bytes, and the limit is {limit:,}")


class PreparedKey:
    """A key, ready to render. `needs` are the attributes whose values or presence decide it."""

    def __init__(self, key: Key, entity: StoredEntity, limits: Mapping[str, int]) -> None:
        self.key = key
        roles = [(key.partition, PARTITION_KEY_BYTES), (key.sort, SORT_KEY_BYTES)]
        self.parts = [
            PreparedPart(part, entity, limits.get(part.field, limit)) for parts, limit in roles for part in parts
        ]
        self.names = frozenset(key.names)
        self.required_names = self.names - optional_names(key)
        self.needs = frozenset(key.depends_on)
        self.when = [effective_condition(condition, entity) for condition in key.when]
        self._entity, self._table_fields = entity.name, entity.key.fields

    def holds(self, texts: Texts) -> bool:
        return self._has_values(texts) and all(clause.holds(texts.get(clause.attribute)) for clause in self.when)

    def conditions(self) -> list[Condition | FoldedCondition]:
        """What `holds` tests, clause by clause, of a key that is not `blank`."""
        return [*self.when, *(Condition(name) for name in self.key.names if name in self.required_names)]

    def check_derivable(self, texts: Texts, foldings: Mapping[str, Folding], row: Mapping[str, Any]) -> None:
        """Raises if this key depends on the original form of a text that was read out of a folded key.

        A field of `row` that already agrees with the texts is accepted.
        """
        if not foldings:
            return
        undecided = [
            clause
            for clause in self.when
            if isinstance(clause, Condition)
            and (folding := foldings.get(clause.attribute))
            and folding.may_be_among(texts[clause.attribute], clause.values or ())
        ]
        may_hold = all(clause in undecided or clause.holds(texts.get(clause.attribute)) for clause in self.when)
        if may_hold and self._has_values(texts):
            parts = [part for part in self.parts if not self._has(row, part, texts)]
            for name, folding in foldings.items():
                is_undecided = any(clause.attribute == name for clause in undecided)
                if is_undecided or not all(folding.suffices_for(name, part.template) for part in parts):
                    reason = f"survives only folded or padded, and the key in {self.parts[0].field} needs it as it was"
                    raise InvalidValueError(self._entity, name, reason)

    def _has(self, row: Mapping[str, Any], part: PreparedPart, texts: Texts) -> bool:
        return part.field in row and row[part.field] == part.cut(self.with_shard(texts, row))

    def _has_values(self, texts: Texts) -> bool:
        return texts.keys() >= self.required_names or (self.key.blank and not self.names.isdisjoint(texts))

    def write(self, texts: Texts, item: Item) -> None:
        """Adds its fields to an item that has its table key and for which it holds."""
        texts = self.with_shard(texts, item)
        for part in self.parts:
            if (value := part.cut(texts) if self.key.blank else part.value(texts)) is not None:
                item[part.field] = value

    def with_shard(self, texts: Texts, item: Mapping[str, Any]) -> Texts:
        if self.key.shards == 1:
            return texts
        return {**texts, SHARD: str(shard_of([item[field] for field in self._table_fields], self.key.shards))}
