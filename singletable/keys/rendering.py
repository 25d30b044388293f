"""Keys, prepared to be rendered quickly and within DynamoDB's limits."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any
from zlib import crc32

from singletable.keys.numbers import number_of
from singletable.keys.refusals import RefusedValueError
from singletable.keys.values import text_check, text_of
from singletable.model.attribute import Condition
from singletable.model.layout import Key, KeyPart, StoredEntity
from singletable.model.limits import PARTITION_KEY_BYTES, SORT_KEY_BYTES
from singletable.model.table import Table
from singletable.model.template import SHARD, Slot, Template, fold

Item = dict[str, Any]
Texts = Mapping[str, str]
"""Canonical texts, by attribute name."""


def shard_of(table_key: Sequence[Any], shards: int) -> int:
    """Stored keys depend on this, so it must never change. docs/keys.md defines it for other languages."""
    try:
        text = "\0".join(table_key)
    except TypeError:
        text = "\0".join([text_of(value) or "" for value in table_key])
    return crc32(text.encode()) % shards


def byte_limits(table: Table) -> dict[str, int]:
    """The most bytes that each key field may hold: the least that any of its roles allows."""
    sort_fields = [*table.key_fields[1:], *(field for index in table.indexes for field in index.sort)]
    limits = {field.name: PARTITION_KEY_BYTES for field in table.attribute_definitions}
    return limits | {field.name: SORT_KEY_BYTES for field in sort_fields}


class Part:
    """One field of a key."""

    def __init__(self, part: KeyPart, entity: StoredEntity, limit: int) -> None:
        self.field, self.type, self.template = part
        self.names = part.template.names
        self.limit = limit
        self._entity = entity.name
        slots = part.template.slots
        # During a migration, a key may still rely on a promise that its attribute no longer makes.
        self._own_promises = [
            (slot.name, text_check(slot.domain, part.template.delimiter))
            for slot in slots
            if slot.name in entity.attributes and slot.domain != entity.attributes[slot.name].domain
        ]
        self.format, self._shaped = _format_of(part.template)
        self.is_plain = part.type == "S" and not (self._shaped or self._own_promises or part.template.case)

    def value(self, texts: Texts) -> str | Decimal | bytes:
        for name, fault in self._own_promises:
            if name in texts and (reason := fault(texts[name])):
                raise RefusedValueError(self._entity, name, f"{reason}, as the key in {self.field} still needs")
        _, case, delimiter = self.template
        pieces = {**texts}
        for label, slot in self._shaped:
            pieces[label] = slot.render(texts[slot.name], delimiter)
        text = fold(self.format % pieces, case) if case else self.format % pieces
        return text if self.type == "S" and 0 < len(text) * 4 <= self.limit else self._checked(text, texts)

    def cut(self, texts: Texts) -> str | Decimal | bytes | None:
        """The value up to the first missing attribute, as ElectroDB writes it."""
        known = self.template.up_to(texts)
        if known == self.template:
            return self.value(texts)
        return self._checked(known.render(texts), texts) if known.parts and self.type == "S" else None

    def _checked(self, text: str, texts: Texts) -> str | Decimal | bytes:
        longest = max(self.names, key=lambda name: len(texts.get(name, "").encode()), default=self.field)
        try:
            if self.type == "N":
                return number_of(text)
            value = bytes.fromhex(text) if self.type == "B" else text
            check_size(self.field, size_of(value), self.limit)
        except ValueError as error:
            raise RefusedValueError(self._entity, longest, str(error)) from None
        return value


def size_of(value: object) -> int:
    return len(value.encode()) if isinstance(value, str) else len(value) if isinstance(value, bytes) else 1


def check_size(field: str, size: int, limit: int) -> None:
    if size == 0:
        raise ValueError(f"is empty, which the key field {field} may not be")
    if size > limit:
        raise ValueError(f"is too long: the key in {field} would be {size:,} bytes, and the limit is {limit:,}")


def _format_of(template: Template) -> tuple[str, list[tuple[str, Slot]]]:
    """A %-format, which is faster than `Template.render`, and the label in it of each slot that shapes its value."""
    pieces, shaped = [], []
    for position, part in enumerate(template.parts):
        if isinstance(part, str):
            pieces.append(part.replace("%", "%%"))
        elif part.escaped or part.pad or part.domain.case or part.domain.width or {"(", ")"} & set(part.name):
            # No attribute has a brace in its name.
            shaped.append((f"{{{position}", part))
            pieces.append(f"%({{{position})s")
        else:
            pieces.append(f"%({part.name})s")
    return "".join(pieces), shaped


class PreparedKey:
    """`needs` are the attributes whose values or presence decide it."""

    def __init__(self, key: Key, entity: StoredEntity, limits: Mapping[str, int]) -> None:
        self.key, self._when = key, key.when
        roles = [(key.partition, PARTITION_KEY_BYTES), (key.sort, SORT_KEY_BYTES)]
        self.parts = [Part(part, entity, limits.get(part.field, limit)) for parts, limit in roles for part in parts]
        self.names = frozenset(key.names)
        self.needs = self.names.union(condition.attribute for condition in key.when)
        self._table_fields, self._is_usual = entity.key.fields, key.shards == 1 and not key.blank
        # No text of this many characters can pass the limit in bytes.
        self._quick = [(part.field, part.is_plain and part.format, part.limit // 4, part) for part in self.parts]

    def holds(self, texts: Texts) -> bool:
        if not texts.keys() >= self.names and (not self.key.blank or self.names.isdisjoint(texts)):
            return False
        for condition in self._when:  # noqa: SIM110 (a generator costs more than the rest of this)
            if not condition.holds(texts.get(condition.attribute)):
                return False
        return True

    def conditions(self) -> list[Condition]:
        """What `holds` asks, clause by clause, of a key that is not `blank`."""
        return [*self.key.when, *map(Condition, self.key.names)]

    def write(self, texts: Texts, item: Item) -> None:
        """Adds its fields to an item that has its table key and for which it holds."""
        if not self._is_usual:
            texts = self.with_shard(texts, item)
            if self.key.blank:
                item.update({part.field: value for part in self.parts if (value := part.cut(texts)) is not None})
                return
        for field, form, short, part in self._quick:
            item[field] = text if form and len(text := form % texts) <= short else part.value(texts)

    def with_shard(self, texts: Texts, item: Mapping[str, Any]) -> Texts:
        if (shards := self.key.shards) == 1:
            return texts
        return {**texts, SHARD: str(shard_of(list(map(item.__getitem__, self._table_fields)), shards))}
