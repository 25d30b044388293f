"""Turns a range of one attribute's values into a range of the sort keys that hold them."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any, NamedTuple

from singletable.keys.bounds import ValueRange
from singletable.keys.rendering import Texts, check_size
from singletable.keys.sizes import size_of
from singletable.keys.values import text_check, typed
from singletable.model.attribute import ValueType
from singletable.model.attribute_types import WIDEST_TYPES
from singletable.model.layout import KeyPart
from singletable.model.modifiers import modifier_named
from singletable.model.template import Slot, Template, escape, fold

# The greatest character of each length in UTF-8.
_GREATEST = ("", "\x7f", "\u07ff", "\uffff", "\U0010ffff")


class KeyRange(NamedTuple):
    """The sort keys from `low` to `high`, or that start with `prefix`. None leaves a side open."""

    low: Any = None
    high: Any = None
    prefix: Any = None

    @property
    def is_empty(self) -> bool:
        return self.low is not None and self.high is not None and self.low > self.high

    def holds(self, key: Any) -> bool:
        low, high, prefix = self.low, self.high, self.prefix
        return (not prefix or key.startswith(prefix)) and (low is None or low <= key) and (high is None or key <= high)


NOTHING = KeyRange(1, 0)


def key_range_of(
    wanted: ValueRange, part: KeyPart, position: int, texts: Texts, limit: int, *, ordered: bool = False
) -> KeyRange:
    """Bounds for the slot at `position` that lose no key, and stay among the keys that share the text before it.

    Where the key's order is proved (`ordered`) and the bounds match the attribute's type, they let no other key in.
    """
    if wanted.is_backwards:
        return NOTHING
    if part.type == "S":
        return _StringKey(wanted.slot, part.template, position, texts, limit, ordered).key_range(wanted)
    if part.type == "N" and wanted.prefix is not None:
        raise ValueError("is in a Number key, which has no prefix: give start and end")
    value_type = ValueType(WIDEST_TYPES[part.type])
    key_range = KeyRange(
        *(typed(text, value_type) if text else None for text in (wanted.start, wanted.end, wanted.prefix))
    )
    for bound in filter(None, key_range):
        check_size(part.field, size_of(bound), limit)
    return NOTHING if wanted.end == "" else key_range


def is_exact(wanted: ValueRange, part: KeyPart, position: int) -> bool:
    """Whether the key range is sure to hold only keys whose values are wanted, so that rows need no second look."""
    slot, rest = wanted.slot, part.template.parts[position + 1 :]
    if part.type != "S":
        return True
    if slot.optional or (slot.modifier and slot.modifier != "reversed"):
        return False
    definition = slot.value_type.definition
    is_fixed_width = slot.value_type.width is not None or bool(definition.time and definition.mask)
    return is_fixed_width and not slot.pad and not (wanted.prefix is not None and rest)


class _StringKey:
    """A String sort key, with the slots before the bounded one filled in."""

    def __init__(self, slot: Slot, template: Template, position: int, texts: Texts, limit: int, ordered: bool) -> None:
        rest = template.parts[position + 1 :]
        self._slot, self._template, self._limit, self._ordered = slot, template, limit, ordered
        self._before = template._replace(parts=template.parts[:position], case=None).render(texts)
        self._is_last = not rest
        self._after = rest[0] if rest and isinstance(rest[0], str) else ""
        self._fault = text_check(slot.value_type, template.delimiter)
        self._folded_fault = text_check(slot.value_type, template.delimiter, folded=True)

    def key_range(self, wanted: ValueRange) -> KeyRange:
        value_type = self._slot.value_type
        members = value_type.enum or value_type.definition.values
        if members is not None:
            chosen = [self._slot.render(text, self._template.delimiter) for text in members if wanted.admits(text)]
            if not chosen:
                return NOTHING
            return KeyRange(min(self._key(piece + self._after) for piece in chosen), max(map(self._last_key, chosen)))
        if wanted.prefix is not None:
            is_scattered = self._slot.pad or self._slot.units or (self._slot.modifier and self._template.case)
            return self._starting_with(("",) if is_scattered else wanted.prefixes)
        if self._slot.modifier and value_type.width is None:
            low, high = self._modified(wanted)
        else:
            low, high = self._numbers(wanted) if value_type.is_number else self._texts(wanted)
        if high == "":
            return NOTHING
        if self._before:
            low, high = low or self._key(""), high or _greatest(self._key(""), self._limit)
        if low and not (low := _least(low, self._limit)):
            return NOTHING
        return KeyRange(low, high)

    def _starting_with(self, prefixes: tuple[str, ...]) -> KeyRange:
        low, high = (self._key(self._piece(prefix)) for prefix in (prefixes[0], prefixes[-1]))
        if len(low.encode()) > self._limit:
            return NOTHING
        return KeyRange(prefix=low or None) if low == high else KeyRange(low, _greatest(high, self._limit))

    def _numbers(self, wanted: ValueRange) -> tuple[str | None, str | None]:
        start, end, width = wanted.start, wanted.end, self._slot.value_type.width
        if width is not None:
            least = max(0, int(Decimal(start or 0).to_integral_value(ROUND_CEILING)))
            most = 10**width - 1
            if end is not None:
                most = min(most, int(Decimal(end).to_integral_value(ROUND_FLOOR)))
            if least > most:
                return None, ""
            start, end = (str(most), str(least)) if self._slot.modifier else (str(least), str(most))
        return self._own_values(start, end)

    def _modified(self, wanted: ValueRange) -> tuple[str | None, str | None]:
        """A side is left open where the modifier keeps no order, or could not write the bound."""
        modifier, value_type = modifier_named(self._slot.modifier), self._slot.value_type

        def piece(bound: str | None) -> str | None:
            if bound is not None and modifier.direction:
                with suppress(ValueError, OverflowError):
                    modifier.read(modifier.write(bound, value_type), value_type)
                    return self._slot.render(bound, self._template.delimiter)
            return None

        low, high = piece(wanted.start), piece(wanted.end)
        return low and self._key(low), high and self._last_key(high)

    def _own_values(self, start: str | None, end: str | None) -> tuple[str | None, str | None]:
        """Padded text and numbers are in order only among the attribute's own values: any other bound is left open."""
        low, high = (
            self._slot.render(text, self._template.delimiter)
            if text is not None and (self._slot.value_type.width or not self._fault(text))
            else None
            for text in (start, end)
        )
        low, high = low and self._key(low), high and self._last_key(high)
        # Only a waived order turns two bounds round.
        return (None, None) if low and high and low > high else (low, high)

    def _texts(self, wanted: ValueRange) -> tuple[str | None, str | None]:
        if self._slot.pad:
            return self._own_values(wanted.start, wanted.end)
        low = min(self._lows(wanted.folded(wanted.start), self._may_be_crossed(wanted.start))) if wanted.start else None
        if not wanted.end:
            return low, wanted.end
        return low, max(self._highs(wanted.folded(wanted.end), self._may_be_crossed(wanted.end)))

    def _may_be_crossed(self, bound: str) -> bool:
        """Whether a key can lie across the bound's: escaped, a delimiter drops below the characters from `&`."""
        is_proved = self._ordered and self._slot.value_type.pattern is not None and not self._fault(bound)
        return self._slot.escaped and self._template.delimiter > "&" and not is_proved

    def _lows(self, start: str, may_be_crossed: bool) -> Iterator[str]:
        """The keys at which values from `start` on may begin."""
        yield self._key(self._piece(start))
        delimiter, definition = self._template.delimiter, self._slot.value_type.definition
        crossable = start[: self._limit] if may_be_crossed and not definition.excludes_delimiter else ""
        for place, char in enumerate(crossable):
            if "&" <= char < delimiter and (not definition.mask or self._always_has_delimiter(place)):
                yield self._key(self._piece(start[:place] + delimiter))

    def _highs(self, end: str, may_be_crossed: bool) -> Iterator[str]:
        """The keys at which values up to `end` may stop."""
        yield (high := self._last_key(self._piece(end)))
        for place, char in enumerate(end[: self._limit + 1]):
            piece = self._piece(end[:place])
            # A shorter value is in the range too, and what follows it in its key may sort above the rest of `end`.
            if piece and not self._is_last and self._last_key(piece) > high and self._may_be_a_value(end[:place]):
                yield self._last_key(piece)
            if may_be_crossed and char == self._template.delimiter and not self._always_has_delimiter(place):
                yield self._within_limit(self._key(piece + char))

    def _always_has_delimiter(self, place: int) -> bool:
        return self._slot.value_type.definition.mask[place : place + 1] == self._template.delimiter

    def _may_be_a_value(self, text: str) -> bool:
        if not (self._slot.value_type.case or self._template.case):
            return not self._fault(text)
        return any(not self._folded_fault(form) for form in (text, text.lower(), text.upper()))

    def _piece(self, folded: str) -> str:
        if folded and self._slot.modifier:
            folded = modifier_named(self._slot.modifier).write(folded, self._slot.value_type)
        return escape(folded, self._template.delimiter) if self._slot.escaped else folded

    def _key(self, piece: str) -> str:
        return fold(self._before + piece, self._template.case)

    def _last_key(self, piece: str) -> str:
        """The greatest key of this value. The literal after it is what keeps longer values out."""
        key = self._key(piece + self._after)
        return self._within_limit(key) if self._is_last else _greatest(key, self._limit)

    def _within_limit(self, high: str) -> str:
        return high if len(high.encode()) <= self._limit else _greatest(high, self._limit)


def _cut(text: str, limit: int) -> str:
    return text.encode()[:limit].decode(errors="ignore")


def _least(bound: str, limit: int) -> str | None:
    """The least key within the limit that is not below the bound, if there is one."""
    head = _cut(bound, limit)
    if head == bound:
        return bound
    # Whatever starts with `head` and fits is below the bound.
    while head := head.rstrip(_GREATEST[4]):
        head, last = head[:-1], head[-1]
        if len((key := head + ("\ue000" if last == "\ud7ff" else chr(ord(last) + 1))).encode()) <= limit:
            return key
    return None


def _greatest(start: str, limit: int) -> str:
    """The greatest key within the limit that starts so."""
    start = _cut(start, limit)
    whole, rest = divmod(limit - len(start.encode()), 4)
    return start + _GREATEST[4] * whole + _GREATEST[rest]
