"""Turns a range or a prefix of one attribute into bounds on the sort key that holds it."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any, NamedTuple

from singletable.keys.numbers import number
from singletable.keys.rendering import Texts
from singletable.keys.values import any_text, converter, text_check, typed
from singletable.model.attribute import NUMERIC_TYPES, TEXT_TYPES, Domain
from singletable.model.layout import KeyPart
from singletable.model.template import Slot, Template, escape, fold

# The greatest character of each length in UTF-8.
_GREATEST = ("", "\x7f", "\u07ff", "\uffff", "\U0010ffff")


class Span(NamedTuple):
    """The sort keys from `low` to `high`, or that start with `prefix`. None leaves a side open."""

    low: Any = None
    high: Any = None
    prefix: Any = None

    @property
    def is_empty(self) -> bool:
        return self.low is not None and self.high is not None and self.low > self.high

    def holds(self, key: Any) -> bool:
        low, high, prefix = self
        return (not prefix or key.startswith(prefix)) and (low is None or low <= key) and (high is None or key <= high)


NOTHING = Span(1, 0)


class Range:
    """The values asked for. Its bounds are only compared, so they need not keep the attribute's promise."""

    def __init__(self, domain: Domain, case: Callable[[str], str], start: object, end: object, prefix: object) -> None:
        self._domain, self._case = domain, case
        self.start = None if start is None else _bound(start, domain, time.min)
        self.end = None if end is None else _bound(end, domain, time.max)
        self.prefix = None if prefix is None else _prefix(prefix, domain)

    def admits(self, text: str) -> bool:
        if self.prefix is not None:
            return self._case(text).startswith(self._case(self.prefix))
        rank = self.rank(text)
        return (self.start is None or self.rank(self.start) <= rank) and (
            self.end is None or rank <= self.rank(self.end)
        )

    def rank(self, text: str) -> Any:
        return Decimal(text) if self._domain.type in NUMERIC_TYPES else self._case(text)

    @property
    def is_backwards(self) -> bool:
        return self.start is not None and self.end is not None and self.rank(self.start) > self.rank(self.end)


def _bound(value: object, domain: Domain, time_of_day: time) -> str:
    if domain.type in NUMERIC_TYPES:
        return number(value)[1]
    if domain.type == "timestamp":
        if isinstance(value, str):
            with suppress(ValueError):
                value = date.fromisoformat(value) if len(value) <= 10 else datetime.fromisoformat(value)
        if isinstance(value, date) and not isinstance(value, datetime):
            value = datetime.combine(value, time_of_day, UTC)
    elif domain.type in TEXT_TYPES and domain.type != "date":
        return any_text(value)
    return converter(Domain(domain.type), "")(value)[1]


def _prefix(value: object, domain: Domain) -> str:
    if domain.type == "binary":
        return converter(Domain("binary"), "")(value)[1]
    if domain.type not in TEXT_TYPES:
        raise ValueError(f"is a {domain.type}, which has no prefix: give start and end")
    if domain.type in ("date", "timestamp") and type(value) is date:
        return value.isoformat()
    return any_text(value)


def keeps_order(slot: Slot, part: KeyPart) -> bool:
    """Whether bounds on the slot's text lose no value, with no proof of the key's order to rest on."""
    if part.type != "S" or slot.domain.enum is not None:
        return True
    return not (slot.pad or slot.domain.is_unpadded_number or (slot.escaped and part.template.delimiter > "&"))


def span_of(wanted: Range, part: KeyPart, position: int, texts: Texts, limit: int) -> Span:
    """Bounds for the slot at `position` that lose no key, and stay among the keys that share the text before it.

    Where the key's order is proved and the bounds keep the attribute's promise, they let no other key in either.
    """
    if wanted.is_backwards:
        return NOTHING
    if part.type == "S":
        return _TextKey(part.template, position, texts, limit).span(wanted)
    domain = Domain("number" if part.type == "N" else "binary")
    low, high, prefix = (typed(text, domain) if text else None for text in (wanted.start, wanted.end, wanted.prefix))
    return NOTHING if wanted.end == "" else Span(low, high, prefix)


class _TextKey:
    def __init__(self, template: Template, position: int, texts: Texts, limit: int) -> None:
        slot, *rest = template.parts[position:]
        assert isinstance(slot, Slot)
        self._slot, self._template, self._limit = slot, template, limit
        self._before = template._replace(parts=template.parts[:position], case=None).render(texts)
        self._is_last = not rest
        self._after = rest[0] if rest and isinstance(rest[0], str) else ""
        self._fault = text_check(slot.domain._replace(pattern=None) if self._folds else slot.domain, template.delimiter)

    @property
    def _folds(self) -> bool:
        return bool(self._slot.domain.case or self._template.case)

    def span(self, wanted: Range) -> Span:
        domain = self._slot.domain
        members = ("false", "true") if domain.type == "boolean" and not domain.enum else domain.enum
        if members is not None:
            chosen = [self._slot.render(text, self._template.delimiter) for text in members if wanted.admits(text)]
            if not chosen:
                return NOTHING
            return Span(min(self._key(piece + self._after) for piece in chosen), max(map(self._last_key, chosen)))
        if wanted.prefix is not None:
            prefix = self._key("" if self._slot.pad else self._slot.render(wanted.prefix, self._template.delimiter))
            return Span(prefix=prefix or None) if len(prefix.encode()) <= self._limit else NOTHING
        low, high = self._numbers(wanted) if domain.type in NUMERIC_TYPES else self._texts(wanted)
        if high == "":
            return NOTHING
        if self._before:
            low, high = low or self._key(""), high or _greatest(self._key(""), self._limit)
        if low and not (low := _least(low, self._limit)):
            return NOTHING
        return Span(low, high)

    def _numbers(self, wanted: Range) -> tuple[str | None, str | None]:
        start, end, width = wanted.start, wanted.end, self._slot.domain.width
        if width is not None:
            least = max(0, int(Decimal(start or 0).to_integral_value(ROUND_CEILING)))
            most = 10**width - 1
            if end is not None:
                most = min(most, int(Decimal(end).to_integral_value(ROUND_FLOOR)))
            if least > most:
                return None, ""
            start, end = str(least), str(most)
        return self._own_values(start, end)

    def _own_values(self, start: str | None, end: str | None) -> tuple[str | None, str | None]:
        """Padded text and numbers are in order only among the attribute's own values: any other bound is left open."""
        low, high = (
            self._slot.render(text, self._template.delimiter)
            if text is not None and (self._slot.domain.width or not self._fault(text))
            else None
            for text in (start, end)
        )
        return low and self._key(low), high and self._last_key(high)

    def _texts(self, wanted: Range) -> tuple[str | None, str | None]:
        start, end = wanted.start, wanted.end
        if self._slot.pad:
            return self._own_values(start, end)
        low = self._key(self._piece(start)) if start else None
        if not end:
            return low, end
        # A shorter value is in the range too, and what follows it in its key may sort above the rest of `end`.
        shorter = [end[:length] for length in range(1, min(len(end), self._limit + 1))] if not self._is_last else []
        high = self._last_key(self._piece(end))
        for text in shorter:
            if (key := self._last_key(self._piece(text))) > high and self._may_be_a_value(text):
                high = key
        return low, high

    def _may_be_a_value(self, text: str) -> bool:
        return any(not self._fault(form) for form in ((text, text.lower(), text.upper()) if self._folds else (text,)))

    def _piece(self, text: str) -> str:
        text, delimiter = fold(text, self._slot.domain.case), self._template.delimiter
        # Escaping a higher delimiter would move the bound, and no value of a key in proved order holds one.
        return escape(text, delimiter if delimiter <= "&" else "%") if self._slot.escaped else text

    def _key(self, piece: str) -> str:
        return fold(self._before + piece, self._template.case)

    def _last_key(self, piece: str) -> str:
        """The greatest key of this value. The literal after it is what keeps longer values out."""
        key = self._key(piece + self._after)
        return key if self._is_last and len(key.encode()) <= self._limit else _greatest(key, self._limit)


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
