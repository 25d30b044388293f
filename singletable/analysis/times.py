"""Which attributes are times. A type says so where it can; a number or a text goes by its name."""

from singletable.base.wording import words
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
_INSTANTS = frozenset({"at", "timestamp", "ts", "epoch"})
_UNITS = frozenset({"ms", "millis", "seconds", "utc", "iso"})
_LONG_PAST = frozenset({"birth", "birthday", "birthdate", "born", "dob"})


def is_instant(slot: Slot) -> bool:
    """Whether it is a clock's reading, as opposed to a time that is rounded on purpose."""
    value_type, said = slot.value_type, [word for word in words(slot.name) if word not in _UNITS]
    if value_type.choices or _is_period(slot):
        return False
    return value_type.definition.time == "instant" or (_goes_by_name(slot) and not _INSTANTS.isdisjoint(said[-1:]))


def is_current_period(slot: Slot) -> bool:
    """Whether it is a day, a month or the like that new items share."""
    return _is_period(slot) and _LONG_PAST.isdisjoint(words(slot.name))


def period_seconds(slot: Slot) -> int | None:
    """How long a period lasts, where that can be told."""
    named = [_SECONDS[word] for word in words(slot.name) if word in _SECONDS]
    return min(named, default=_DAY if slot.value_type.definition.time == "day" else None)


def _goes_by_name(slot: Slot) -> bool:
    return slot.value_type.is_number or (slot.value_type.is_text and slot.value_type.definition.is_open_ended)


def _is_period(slot: Slot) -> bool:
    time, said = slot.value_type.definition.time, words(slot.name)
    if time == "instant":
        # `start_date` is a common name for an instant, and `hour_start` for a period.
        return any(word in _ROUNDED or (word in _SECONDS and word != "date") for word in said)
    if not _goes_by_name(slot):
        return time == "day"
    # A `bucket` alone may be a shard.
    return any(word in _SECONDS for word in [word for word in said if word not in _ROUNDED][-1:])
