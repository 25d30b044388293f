"""A query's `start`, `end` and `prefix`: which value they apply to, and which values they admit."""

from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any, NamedTuple

from singletable.keys.numbers import number
from singletable.keys.values import any_text, type_converter, typed
from singletable.model.attribute import ValueType
from singletable.model.key_condition import KeyCondition, key_condition
from singletable.model.layout import AccessPath, KeyPart, StoredEntity
from singletable.model.modifiers import modifier_named
from singletable.model.template import Slot, fold


class Bounds(NamedTuple):
    """The `start`, `end` and `prefix` of a query, as the caller passed them."""

    start: object = None
    end: object = None
    prefix: object = None

    @property
    def given(self) -> bool:
        return any(bound is not None for bound in self)


class BoundedSlot(NamedTuple):
    """The value that bounds apply to, and its place in the sort key. It has no `part` if the key condition fixes it."""

    slot: Slot
    part: KeyPart | None = None
    position: int = 0


def bounded_slot(
    access: AccessPath, entity: StoredEntity, condition: KeyCondition | None = None, *, for_prefix: bool = True
) -> BoundedSlot | None:
    """The slot that a query's bounds apply to, or None if the pattern takes none.

    By default, `condition` is that of a query which gives all of `by`.
    """
    pattern, condition = access.pattern, condition or key_condition(access.key, access.pattern.by)
    if condition.open:
        part, position = access.key.parts[len(condition.equal)], len(condition.open.template.parts)
        slot = part.template.parts[position]
        is_designed = pattern.key or pattern.index or access.index is None
        if isinstance(slot, Slot) and (
            slot.name == pattern.order[0]
            if pattern.order
            else is_designed and (_keeps_order(slot, part) or (for_prefix and slot.modifier == "quoted"))
        ):
            return BoundedSlot(slot, part, position)
    if pattern.order and pattern.order[0] in entity.attributes:
        return BoundedSlot(Slot(pattern.order[0], entity.attributes[pattern.order[0]].value_type))
    return None


def _keeps_order(slot: Slot, part: KeyPart) -> bool:
    """Whether bounds on the slot's text lose no value, with no proof of the key's order to rest on."""
    if part.type != "S" or slot.value_type.enum is not None:
        return True
    if slot.modifier:
        return modifier_named(slot.modifier).direction != 0
    return not (slot.pad or slot.value_type.is_unpadded_number)


class ValueRange:
    """The values that a query's bounds admit. Bounds are only compared, so they need not match the attribute's type."""

    def __init__(self, bounded: BoundedSlot, start: object, end: object, prefix: object = None) -> None:
        self.slot, value_type = bounded.slot, bounded.slot.value_type
        self._is_number, self._key_case = value_type.is_number, bounded.part.template.case if bounded.part else None
        self.start = None if start is None else _bound_text(start, value_type, time.min)
        self.end = None if end is None else _bound_text(end, value_type, time.max)
        self.prefix = None if prefix is None else _prefix(prefix, value_type)

    def folded(self, text: str) -> str:
        return fold(fold(text, self.slot.value_type.case), self._key_case)

    def admits(self, text: str) -> bool:
        if self.prefix is not None:
            return self.folded(text).startswith(self.prefixes)
        rank = self._rank(text)
        return (self.start is None or self._rank(self.start) <= rank) and (
            self.end is None or rank <= self._rank(self.end)
        )

    def _rank(self, text: str) -> Any:
        return Decimal(text) if self._is_number else self.folded(text)

    @property
    def prefixes(self) -> tuple[str, ...]:
        """The prefix, folded. A sigma at its end has two small forms, as the word stops there or goes on."""
        prefix = self.prefix or ""
        return tuple(sorted({self.folded(prefix), self.folded(prefix + "a")[:-1]}))

    @property
    def is_backwards(self) -> bool:
        return self.start is not None and self.end is not None and self._rank(self.start) > self._rank(self.end)


def _bound_text(value: object, value_type: ValueType, time_of_day: time) -> str:
    """The text of a value that is only compared. A day stands for the time at one end of it."""
    definition = value_type.definition
    if definition.ticks and isinstance(value, int | float | Decimal):
        return number(value)[1]
    if definition.time == "instant":
        if isinstance(value, str):
            with suppress(ValueError):
                value = date.fromisoformat(value) if len(value) <= 10 else datetime.fromisoformat(value)
        if isinstance(value, date) and not isinstance(value, datetime):
            value = datetime.combine(value, time_of_day, UTC)
    elif definition.kind == "number":
        return number(value)[1]
    elif definition.kind == "text" and not definition.time:
        return any_text(value)
    return type_converter(value_type, in_key=False)(value)[1]


def bucket_text(value: object, slots: list[Slot]) -> str:
    """The text of a time that lies in the same buckets as the time or date that a query gives."""
    value_type = slots[0].value_type
    if value_type.definition.time == "day" and isinstance(value, datetime):
        value = _bound_text(value, ValueType("timestamp"), time.min)[:10]
    first, last = (_bound_text(value, value_type, time_of_day) for time_of_day in (time.min, time.max))
    type_converter(value_type, in_key=False)(typed(first, value_type))
    if any(slot.render(first, "#") != slot.render(last, "#") for slot in slots):
        raise ValueError("is a whole day, but its bucket is shorter than that: give a datetime")
    return first


def _prefix(value: object, value_type: ValueType) -> str:
    if value_type.stored_type == "B":
        return type_converter(value_type)(value)[1]
    if not value_type.is_text:
        raise ValueError(f"is a {value_type.type}, which has no prefix: give start and end")
    return value.isoformat() if value_type.definition.time and type(value) is date else any_text(value)
