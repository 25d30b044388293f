"""The table of a slot's modifiers, as in `{name:quoted}`. The schema, proofs, key builder and lock all read it."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from singletable.model.attribute import ValueType
from singletable.model.attribute_types import EPOCH_SECONDS, TIME_FORMATS

if TYPE_CHECKING:
    from datetime import datetime


class Modifier(NamedTuple):
    """A way to spell a value inside a key. `write` takes canonical text, folded and padded to its `width`."""

    takes: Callable[[ValueType], bool]
    needs: str  # What `takes` asks for, in words.
    write: Callable[[str, ValueType], str]
    read: Callable[[str, ValueType], str]  # A value that has this text, or a ValueError.
    direction: int  # 1 if a greater value never has a lesser text, -1 if never a greater one, and else 0.
    pattern: str = ""  # Of a bucket, which is a part of a time: matches all of its texts, which have one length.
    units: str = ""  # The directives that a bucket shows, in order.
    mismatch: str = ""  # With this reason, the key builder refuses a value whose text does not match `pattern`.


class Directive(NamedTuple):
    """A field of strftime that has a fixed width, and is the same in every locale."""

    pattern: str
    write: Callable[["datetime"], str]
    seconds: int  # How long it stays the same.


_DAY = 86_400
_YEAR = r"(?:[1-9]\d{3}|0[1-9]\d\d|00[1-9]\d|000[1-9])"
DIRECTIVES = {
    "Y": Directive(_YEAR, lambda at: f"{at.year:04}", 365 * _DAY),
    "y": Directive(r"\d\d", lambda at: f"{at.year % 100:02}", 365 * _DAY),
    "G": Directive(_YEAR, lambda at: f"{at.isocalendar().year:04}", 365 * _DAY),
    "m": Directive("(?:0[1-9]|1[0-2])", lambda at: f"{at.month:02}", 30 * _DAY),
    "V": Directive(r"(?:0[1-9]|[1-4]\d|5[0-3])", lambda at: f"{at.isocalendar().week:02}", 7 * _DAY),
    "U": Directive(r"(?:[0-4]\d|5[0-3])", lambda at: at.strftime("%U"), 7 * _DAY),
    "W": Directive(r"(?:[0-4]\d|5[0-3])", lambda at: at.strftime("%W"), 7 * _DAY),
    "j": Directive(r"(?:00[1-9]|0[1-9]\d|[12]\d\d|3[0-5]\d|36[0-6])", lambda at: at.strftime("%j"), _DAY),
    "d": Directive(r"(?:0[1-9]|[12]\d|3[01])", lambda at: f"{at.day:02}", _DAY),
    "H": Directive(r"(?:[01]\d|2[0-3])", lambda at: f"{at.hour:02}", 3600),
    "M": Directive(r"[0-5]\d", lambda at: f"{at.minute:02}", 60),
    "S": Directive(r"[0-5]\d", lambda at: f"{at.second:02}", 1),
}
_CALENDARS = ("YmdHMS", "YjHMS", "GV", "YU", "YW")
"""Units that sort as times do, when they are written in this order and none is skipped."""
_COMPLEMENTS = str.maketrans("0123456789", "9876543210")


def is_chronological(units: str) -> bool:
    return any(calendar.startswith(units) for calendar in _CALENDARS)


def tells_apart(units: str, value_type: ValueType) -> bool:
    """Whether two different values are sure to differ in one of the units."""
    finer = value_type.definition.clock_units
    return finer is not None and any(set(day + finer) <= set(units) for day in ("Ymd", "Yj"))


def moment_of(text: str, value_type: ValueType) -> "datetime":
    """The time that a canonical text stands for. A day is its first instant."""
    import datetime  # Keys.load does without it, for short cold starts.

    if ticks := value_type.definition.ticks:
        since = datetime.timedelta(microseconds=int(text) * 1_000_000 // ticks)
        return datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC) + since
    moment = datetime.datetime.fromisoformat(text.upper())
    return moment if moment.tzinfo else moment.replace(tzinfo=datetime.UTC)


def text_at(moment: "datetime", value_type: ValueType) -> str:
    """The canonical text of a time in UTC, cut off at the type's precision."""
    write = value_type.definition.write_time
    return write(moment) if write else moment.date().isoformat()


def _quote(text: str, _: ValueType) -> str:
    return text if text.isascii() and text.isalnum() else "".join(map(_quoted_bytes().__getitem__, text.encode()))


@lru_cache(maxsize=1)
def _quoted_bytes() -> list[str]:
    return [chr(byte) if re.fullmatch(UNQUOTED, chr(byte)) else f"%{byte:02X}" for byte in range(256)]


def unquote(text: str) -> str:
    return re.sub(
        "(?:%[0-9A-Fa-f]{2})+", lambda run: bytes.fromhex(run[0].replace("%", "")).decode(errors="replace"), text
    )


def _complement(text: str, _: ValueType) -> str:
    return text.translate(_COMPLEMENTS)


def _read_epoch(text: str, value_type: ValueType) -> str:
    if not re.fullmatch(EPOCH_SECONDS, text, re.ASCII):
        raise ValueError(text)
    return text_at(moment_of(text, _EPOCH), value_type)


def _is_time(value_type: ValueType) -> bool:
    return value_type.definition.time is not None


_EPOCH = ValueType("timestamp", format="epoch")
UNQUOTED = "[A-Za-z0-9_.~/-]"
"""What `urllib.parse.quote` leaves as it is."""

MODIFIERS = {
    "quoted": Modifier(lambda value_type: value_type.is_text, "text", _quote, lambda text, _: unquote(text), 0),
    "reversed": Modifier(
        lambda value_type: value_type.width is not None, "an integer with a `width`", _complement, _complement, -1
    ),
    "epoch": Modifier(
        _is_time,
        "a timestamp or a date",
        lambda text, value_type: text_at(moment_of(text, value_type), _EPOCH),
        _read_epoch,
        1,
        EPOCH_SECONDS,
        _CALENDARS[0],
        TIME_FORMATS["epoch"].mismatch,
    ),
}


@lru_cache(maxsize=1024)
def modifier_named(name: str) -> Modifier:
    """An entry of the table, or the bucket that a strftime format stands for. Raises ValueError."""
    if name in MODIFIERS:
        return MODIFIERS[name]
    if "%" not in name:
        raise ValueError(f"{name} is no modifier; write %Y-%m or the like, {', '.join(MODIFIERS)} or escaped")
    return _Bucket(name).modifier()


class _Bucket:
    """A strftime format, cut into literal characters and directives."""

    def __init__(self, format: str) -> None:
        shorthands = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S"}
        self._tokens = re.findall("(?s)%.?|.", re.sub("%.", lambda found: shorthands.get(found[0], found[0]), format))
        for token in self._tokens:
            if token[0] == "%" and token[1:] not in DIRECTIVES:
                raise ValueError(f"a bucket cannot hold {token}, only {' '.join('%' + unit for unit in DIRECTIVES)}")
        self._units = [token[1] for token in self._tokens if token[0] == "%"]
        self._writers = [DIRECTIVES[token[1]].write if token[0] == "%" else token for token in self._tokens]
        self._pattern = "".join(
            f"({DIRECTIVES[token[1]].pattern})" if token[0] == "%" else re.escape(token) for token in self._tokens
        )

    def modifier(self) -> Modifier:
        units = "".join(dict.fromkeys(self._units))
        return Modifier(
            lambda value_type: (
                _is_time(value_type) and (value_type.definition.time != "day" or set(units).isdisjoint("HMS"))
            ),
            "a timestamp" if set(units) & set("HMS") else "a timestamp or a date",
            lambda text, value_type: self._write(moment_of(text, value_type)),
            lru_cache(maxsize=1024)(self._read),
            int(is_chronological(units)),
            self._pattern,
            units,
        )

    def _write(self, at: "datetime") -> str:
        return "".join([part if isinstance(part, str) else part(at) for part in self._writers])

    def _read(self, text: str, value_type: ValueType) -> str:
        if found := re.fullmatch(self._pattern, text, re.ASCII | re.IGNORECASE):
            for at in _candidates(dict(zip(self._units, map(int, found.groups()), strict=True))):
                if self._write(at).upper() == text.upper():
                    return text_at(at, value_type)
        raise ValueError(text)


def _candidates(shown: dict[str, int]) -> Iterator["datetime"]:
    """Times that may show these numbers. Without a year, 28 years hold every calendar."""
    from datetime import UTC, date, datetime, time

    year = shown.get("Y") or shown.get("G") or (2000 + shown["y"] if "y" in shown else None)
    clock = time(shown.get("H", 0), shown.get("M", 0), shown.get("S", 0), tzinfo=UTC)
    for number in [year] if year else range(2024, 2052):
        first = date(number, shown.get("m", 1), 1).toordinal()
        likeliest = first + shown.get("d", shown.get("j", 1)) - 1
        for day in (likeliest, *range(first, first + 370), *range(first - 3, first)):
            if 1 <= day <= date.max.toordinal():
                yield datetime.combine(date.fromordinal(day), clock)
