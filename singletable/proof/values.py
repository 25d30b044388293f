"""The values that a domain promises, as canonical texts."""

from functools import lru_cache

from singletable.model.attribute import NUMERIC_TYPES, ValueType
from singletable.proof.language import AtMost, Both, Language, Words
from singletable.proof.patterns import is_exact, matching
from singletable.regex import full_match

FREE_TEXT = ("id", "string", "email", "binary")

_YEAR = r"([1-9]\d{3}|0[1-9]\d\d|00[1-9]\d|000[1-9])"
_FOURTH = r"(0[48]|[2468][048]|[13579][26])"
_DAY = r"((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
_DATE = rf"({_YEAR}-{_DAY}|(\d\d{_FOURTH}|{_FOURTH}00)-02-29)"
_ANY_TEXT = r"(?s).+"
_FORMATS = {
    "email": r"(?s).+@.+",
    "ulid": r"[0-7][0-9A-HJKMNP-TV-Z]{25}",
    "uuid": r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    "date": _DATE,
    "timestamp": rf"{_DATE}T([01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{{3}}Z",
    "integer": r"0|-?[1-9]\d*",
    "number": r"0|-?([1-9]\d*|(0|[1-9]\d*)\.\d*[1-9])",
    "boolean": "false|true",
}
_SIGNIFICANT_DIGITS = 38


@lru_cache(maxsize=8192)
def admits(value_type: ValueType, text: str, delimiter: str) -> bool:
    """Whether the text keeps every promise of the domain."""
    listed = listed_values(value_type)
    if listed is not None and text not in listed:
        return False
    return _fits(value_type, text, delimiter)


def listed_values(value_type: ValueType) -> tuple[str, ...] | None:
    return value_type.enum if value_type.const is None else (value_type.const,)


@lru_cache(maxsize=4096)
def values_of(value_type: ValueType, delimiter: str) -> Language:
    """All of its values, and where `is_approximate` perhaps other texts too."""
    listed = listed_values(value_type)
    if listed is not None:
        return Words(*[text for text in listed if _fits(value_type, text, delimiter)])
    language = matching(_format(value_type, delimiter))
    assert language is not None
    if value_type.pattern is not None and (narrower := matching(value_type.pattern)):
        language = Both(language, narrower)
    longest = longest_value(value_type)
    return language if longest is None else AtMost(language, longest)


def longest_value(value_type: ValueType) -> int | None:
    return min((length for length in (value_type.max_length, value_type.width) if length is not None), default=None)


def is_approximate(value_type: ValueType) -> bool:
    """Whether `values_of` may be wider than the domain."""
    return value_type.pattern is not None and listed_values(value_type) is None and not is_exact(value_type.pattern)


def _fits(value_type: ValueType, text: str, delimiter: str) -> bool:
    longest = longest_value(value_type)
    if (longest is not None and len(text) > longest) or any("\ud800" <= char <= "\udfff" for char in text):
        return False
    if value_type.type in NUMERIC_TYPES and len(text.replace(".", "").strip("-0")) > _SIGNIFICANT_DIGITS:
        return False
    try:
        return full_match(_format(value_type, delimiter), text) and (
            value_type.pattern is None or full_match(value_type.pattern, text)
        )
    except ValueError:  # The match ran out of steps, so the key builder refuses the value too.
        return False


def _format(value_type: ValueType, delimiter: str) -> str:
    if value_type.type == "id":
        return f"[^\\U{ord(delimiter):08x}]+"
    signed = _FORMATS.get(value_type.type, _ANY_TEXT)
    return signed if value_type.width is None else signed.replace("-?", "")
