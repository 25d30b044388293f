"""Which attributes are times. A type says so where it can; a number or a text goes by its name."""

import re

from singletable.base.wording import words
from singletable.model.modifiers import DIRECTIVES
from singletable.model.template import Slot

_DAY = 86_400
_SECONDS = {
    "minute": 60,
    "hour": 3600,
    "day": _DAY,
    "date": _DAY,
    "week": 7 * _DAY,
    "month": 30 * _DAY,
    "quarter": 91 * _DAY,
    "year": 365 * _DAY,
}
_ROUNDED = frozenset({"bucket", "period", "window", "interval", "slot"})
_INSTANTS = frozenset({"at", "timestamp", "ts", "epoch", "datetime"})
_UNITS = frozenset({"ms", "millis", "seconds", "utc", "iso"})
_LONG_PAST = frozenset({"birth", "birthday", "birthdate", "born", "dob"})
_EVENTS = frozenset({"created", "updated", "modified", "occurred", "recorded", "received", "sent", "posted", "logged"})
# Before `time`, any other word may make it a duration, as in `response_time`.
_CLOCKS = _EVENTS | {"event", "unix", "epoch", "date", "creation", "create", "update", "log"}
_SUFFIXES = frozenset({"start", "key", "id", "num", "number", "of"})
_PERIOD_NAME = re.compile("period|dt|ymd?|(yy)?yymm(dd(hh)?)?")
_PERIOD_TEXTS = ("2025-01", "2025-01-10", "2025-01-10T12", "2025-01-10-12", "2025-01-10T12:30", "2025-W02", "2025-Q1")
_OTHER_TEXTS = ("abc", "12345", "1-2", "555-1234")
_NOW = frozenset({*_SECONDS, *_ROUNDED, *_EVENTS, *_CLOCKS, "d", "on", "at", "time", "utc", "key", "today"})


def is_instant(slot: Slot) -> bool:
    """Whether it is a clock's reading, as opposed to a time that is rounded on purpose."""
    value_type = slot.value_type
    if value_type.choices or _is_period(slot):
        return False
    return value_type.definition.time == "instant" or (_goes_by_name(slot) and _names_an_instant(slot))


def _names_an_instant(slot: Slot) -> bool:
    said = [word for word in words(slot.name) if word not in _UNITS]
    if not said:
        return words(slot.name) == ["millis"]
    *before, last = said
    if last == "time":
        return not before or before[-1] in _CLOCKS
    if last == "on":
        # As text, `created_on` is as likely a day.
        return slot.value_type.is_number and not _EVENTS.isdisjoint(before[-1:])
    return last in _INSTANTS or (last in _EVENTS and before in ([], ["last"]))


def is_surely_current(slot: Slot, entity: str) -> bool:
    """Whether its type shows a period, and its name no other time than that of the write, as `check_in` does."""
    said = set(words(slot.name)).difference(_NOW, words(entity))
    is_typed = bool(slot.units) or slot.value_type.definition.time == "day" or _has_period_pattern(slot)
    return is_typed and all(map(_PERIOD_NAME.fullmatch, said))


def is_current_period(slot: Slot) -> bool:
    """Whether it is a day, a month or the like that new items may share."""
    return _is_period(slot) and _LONG_PAST.isdisjoint(words(slot.name))


def period_seconds(slot: Slot) -> int | None:
    """How long a period lasts, where that can be told."""
    if slot.units:
        return min(DIRECTIVES[unit].seconds for unit in slot.units)
    named = [_SECONDS[word] for word in words(slot.name) if word in _SECONDS]
    return min(named, default=_DAY if slot.value_type.definition.time == "day" else None)


def _goes_by_name(slot: Slot) -> bool:
    return slot.value_type.is_number or (slot.value_type.is_text and slot.value_type.definition.is_open_ended)


def _is_period(slot: Slot) -> bool:
    if slot.units and "S" not in slot.units:
        return True
    time, said = slot.value_type.definition.time, words(slot.name)
    if time == "instant":
        # `start_date` is a common name for an instant, and `hour_start` for a period.
        return any(word in _ROUNDED or (word in _SECONDS and word != "date") for word in said)
    if not _goes_by_name(slot):
        return time == "day"
    return _has_period_pattern(slot) or _names_a_period(slot)


def _has_period_pattern(slot: Slot) -> bool:
    pattern = slot.value_type.pattern
    matched = {text for text in (*_PERIOD_TEXTS, *_OTHER_TEXTS) if pattern and re.fullmatch(pattern, text)}
    return bool(matched) and matched.isdisjoint(_OTHER_TEXTS)


def _names_a_period(slot: Slot) -> bool:
    said = words(slot.name)
    while len(said) > 1 and said[-1] in _SUFFIXES:
        said = said[:-1]
    if said[-1:] == ["second"]:
        return slot.value_type.is_number
    # A `bucket` alone may be a shard.
    last = next((word for word in reversed(said) if word not in _ROUNDED), "".join(said))
    return last in _SECONDS or bool(_PERIOD_NAME.fullmatch(last)) or (last == "time" and said[-1] in _ROUNDED)
