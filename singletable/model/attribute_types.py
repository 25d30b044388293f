"""The table of attribute types. The schema, proofs, key builder, samples, sizes, lock and exports all read it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from datetime import datetime

Case = Literal["lower", "upper"]
Kind = Literal["text", "number", "boolean", "binary", "list", "map", "set", "any"]
"""What DynamoDB stores a value as. Code outside this table asks for a type's kind and traits, never for its name."""

ANY_TEXT = r"(?s).+"


class AttributeType(NamedTuple):
    """The definition of a type. Callables and patterns deal in canonical text, as in `ValueType`."""

    kind: Kind
    annotation: str  # Of a value in Python, with names qualified by their modules.
    usual_bytes: int  # For cost estimates.
    pattern: str  # Matches exactly its values. The proofs rest on it, so the key builder must refuse all others.
    sample: Callable[[int], str]  # A plausible value, and another for each number.
    mismatch: str = ""  # Why a value is refused, where `pattern` takes less than the whole kind.
    js_pattern: str = ""  # What JavaScript exports check, where that is not `pattern`.
    typescript: str = ""  # For a type that ElectroDB has no name for.
    mask: str = ""  # Where values of a fixed form have their punctuation.
    case: Case | None = None  # The one case of its letters, by which a folded key is read back.
    values: tuple[str, ...] | None = None  # All of them, if they are few.
    empty: str | None = None  # Its empty value, if that can be stored.
    free: bool = False  # A value may hold any character...
    excludes_delimiter: bool = False  # ...or any but the key delimiter.
    whole: bool = False  # A number without a fraction, which may take a `width`.
    serial: bool = False  # Its values usually identify items.
    human: bool = False  # People type its values, so none is a generated id.
    time: Literal["instant", "day"] | None = None
    write_time: Callable[["datetime"], str] | None = None  # An instant's text, from a datetime in UTC.
    ticks: int = 0  # In a second, for a time that is a number.
    clock_units: str | None = None  # The units below a day that say all of a time; None if it has a fraction.

    @property
    def is_open_ended(self) -> bool:
        """Whether it says nothing of a value's form or size."""
        return self.pattern == ANY_TEXT

    @property
    def may_hold_delimiter(self) -> bool:
        return self.kind == "text" and self.free and not self.excludes_delimiter

    @property
    def has_fraction(self) -> bool:
        return self.kind == "number" and not self.whole


def _word(nth: int) -> str:
    words = ("alpha", "bravo", "delta", "echo", "kilo", "lima", "oscar", "sierra", "tango", "zulu")
    turn, position = divmod(nth, len(words))
    return f"{words[position]}{turn + 1 if turn else ''}"


def _id(nth: int) -> str:
    return f"{chr(ord('a') + nth % 26)}{nth + 1}"


def _noise(nth: int) -> int:
    """128 bits that look random, and differ for each nth."""
    return (nth + 1) * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128


def _ulid(nth: int) -> str:
    number = (1_736_510_400_000 + nth * 86_400_000) << 80 | _noise(nth) >> 48
    return "".join("0123456789ABCDEFGHJKMNPQRSTVWXYZ"[number >> shift & 31] for shift in range(125, -1, -5))


def _ksuid(nth: int) -> str:
    number = (336_510_400 + nth * 86_400) << 128 | _noise(nth)
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
    return "".join(digits[number // 62**place % 62] for place in range(26, -1, -1))


def _uuid(nth: int) -> str:
    digits = f"{_noise(nth):032x}"
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"


def _hex(nth: int) -> str:
    return f"{0xCAFE0000 + nth:x}"


def _day(nth: int) -> str:
    from datetime import date, timedelta  # Keys.load does without it, for short cold starts.

    return (date(2025, 1, 10) + timedelta(days=nth)).isoformat()


_YEAR = r"([1-9]\d{3}|0[1-9]\d\d|00[1-9]\d|000[1-9])"
_FOURTH = r"(0[48]|[2468][048]|[13579][26])"
_DAY = r"((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
_DATE = rf"({_YEAR}-{_DAY}|(\d\d{_FOURTH}|{_FOURTH}00)-02-29)"
_SECOND = rf"{_DATE}T([01]\d|2[0-3]):[0-5]\d:[0-5]\d"
_NOT_ZERO = "|".join(rf"0{{{zeros}}}[1-9]\d{{{5 - zeros}}}" for zeros in range(6))
_EPOCH_DAY = 719_163
EPOCH_SECONDS = r"[1-9]\d{9}"
"""In a key, an epoch has all its digits, so that its text sorts as its time does."""


def _iso(ending: str, pattern: str, write: Callable[["datetime"], str]) -> AttributeType:
    """A time in UTC as text. `ending` is what follows the seconds of a whole one."""
    return AttributeType(
        "text",
        "datetime.datetime",
        19 + len(ending),
        _SECOND + pattern,
        lambda nth: f"{_day(nth)}T12:00:00{ending}",
        mismatch=f"is not a real time in the form 2025-01-10T12:00:00{ending}",
        js_pattern=r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d" + pattern,
        mask=f"0000-00-00T00:00:00{ending}",
        case="upper",
        time="instant",
        write_time=write,
    )


def _clock(precision: str, zone: str) -> Callable[["datetime"], str]:
    return lambda at: f"{at.date().isoformat()}T{at.time().isoformat(precision)}{zone}"


def _epoch(ticks: int, unit: str) -> AttributeType:
    def write(at: "datetime") -> str:
        seconds = (at.toordinal() - _EPOCH_DAY) * 86_400 + at.hour * 3600 + at.minute * 60 + at.second
        return str(seconds * ticks + at.microsecond * ticks // 1_000_000)

    return AttributeType(
        "number",
        "datetime.datetime",
        7,
        EPOCH_SECONDS + r"\d" * (len(str(ticks)) - 1),
        lambda nth: str((1_736_510_400 + nth * 86_400) * ticks),
        mismatch=f"is not a time from September 2001 to 2286, when epoch {unit} have the length that a key needs",
        whole=True,
        time="instant",
        write_time=write,
        ticks=ticks,
    )


TIME_FORMATS = {
    "millis": _iso(".000Z", r"\.\d{3}Z", _clock("milliseconds", "Z")),
    "seconds": _iso("Z", "Z", _clock("seconds", "Z"))._replace(clock_units="HMS"),
    "micros": _iso(".000000Z", r"\.\d{6}Z", _clock("microseconds", "Z")),
    # It drops a fraction of zero, and stays in order because "+" sorts before ".".
    "isoformat": _iso("+00:00", rf"(\.({_NOT_ZERO}))?\+00:00", _clock("auto", "+00:00"))._replace(
        mask="", usual_bytes=32
    ),
    "pynamodb": _iso(".000000+0000", r"\.\d{6}\+0000", _clock("microseconds", "+0000")),
    "epoch": _epoch(1, "seconds")._replace(clock_units="HMS"),
    "epoch_millis": _epoch(1000, "milliseconds"),
}
"""The stored forms of a timestamp."""

_INTEGER = AttributeType("number", "int", 5, r"0|-?[1-9]\d*", lambda nth: str(nth + 1), whole=True, serial=True)

TYPES = {
    "string": AttributeType("text", "str", 30, ANY_TEXT, _word, empty="", free=True),
    "id": AttributeType("text", "str", 20, ANY_TEXT, _id, free=True, excludes_delimiter=True),
    "email": AttributeType(
        "text",
        "str",
        25,
        r"(?s).+@.+",
        lambda nth: f"{_word(nth)}@example.com",
        mismatch="is not an email address: text@text",
        js_pattern="[^]+@[^]+",
        free=True,
        human=True,
    ),
    "ulid": AttributeType(
        "text",
        "str",
        26,
        "[0-7][0-9A-HJKMNP-TV-Z]{25}",
        _ulid,
        mismatch="is not a ULID in upper case",
        mask="0" * 26,
        case="upper",
        serial=True,
    ),
    "uuid": AttributeType(
        "text",
        "str",
        36,
        "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        _uuid,
        mismatch="is not a UUID in lower case, with hyphens",
        js_pattern="[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        mask="00000000-0000-0000-0000-000000000000",
        case="lower",
        serial=True,
    ),
    "ksuid": AttributeType(
        "text", "str", 27, "[0-9A-Za-z]{27}", _ksuid, mismatch="is not a KSUID", mask="0" * 27, serial=True
    ),
    "timestamp": TIME_FORMATS["millis"],
    "date": AttributeType(
        "text",
        "datetime.date",
        10,
        _DATE,
        _day,
        mismatch="is not a real date in the form 2025-01-10",
        js_pattern=r"\d{4}-\d\d-\d\d",
        mask="0000-00-00",
        time="day",
        clock_units="",
    ),
    "integer": _INTEGER,
    "number": AttributeType("number", "decimal.Decimal", 5, r"0|-?([1-9]\d*|(0|[1-9]\d*)\.\d*[1-9])", _INTEGER.sample),
    "boolean": AttributeType(
        "boolean", "bool", 1, "false|true", lambda nth: str(not nth % 2).lower(), case="lower", values=("false", "true")
    ),
    "binary": AttributeType("binary", "bytes", 200, ANY_TEXT, _hex, typescript="Uint8Array", case="lower", free=True),
    "list": AttributeType("list", "list[typing.Any]", 200, ANY_TEXT, _word, typescript="unknown[]", empty="[]"),
    "map": AttributeType(
        "map", "dict[str, typing.Any]", 200, ANY_TEXT, _word, typescript="Record<string, unknown>", empty="{}"
    ),
    "set": AttributeType("set", "set[typing.Any]", 200, ANY_TEXT, _word),
    "any": AttributeType("any", "typing.Any", 200, ANY_TEXT, _word),
}

WIDEST_TYPES = {
    "S": "string",
    "N": "number",
    "B": "binary",
    "BOOL": "boolean",
    "L": "list",
    "M": "map",
    **dict.fromkeys(("SS", "NS", "BS"), "set"),
}
"""For each of DynamoDB's own types, the one of TYPES that takes all of its values."""
