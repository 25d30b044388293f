"""The values that a type allows, as canonical texts."""

from functools import lru_cache

from singletable.model.attribute import ValueType
from singletable.proof.language import AtMost, Both, Language, Words
from singletable.proof.patterns import is_exact, matching
from singletable.regex import full_match

_SIGNIFICANT_DIGITS = 38


@lru_cache(maxsize=8192)
def admits(value_type: ValueType, text: str, delimiter: str) -> bool:
    """Whether the text is a value of the type."""
    return (value_type.listed is None or text in value_type.listed) and _fits(value_type, text, delimiter)


@lru_cache(maxsize=4096)
def values_of(value_type: ValueType, delimiter: str) -> Language:
    """All of its values, and where `is_approximate` perhaps other texts too."""
    if value_type.listed is not None:
        return Words(*[text for text in value_type.listed if _fits(value_type, text, delimiter)])
    language = matching(_format(value_type, delimiter))
    assert language is not None
    if value_type.pattern is not None and (narrower := matching(value_type.pattern)):
        language = Both(language, narrower)
    longest = longest_value(value_type)
    return language if longest is None else AtMost(language, longest)


def longest_value(value_type: ValueType) -> int | None:
    return min((length for length in (value_type.max_length, value_type.width) if length is not None), default=None)


def is_approximate(value_type: ValueType) -> bool:
    """Whether `values_of` may be wider than the type."""
    return value_type.pattern is not None and value_type.listed is None and not is_exact(value_type.pattern)


def _fits(value_type: ValueType, text: str, delimiter: str) -> bool:
    longest = longest_value(value_type)
    if (longest is not None and len(text) > longest) or any("\ud800" <= char <= "\udfff" for char in text):
        return False
    if value_type.is_number and len(text.replace(".", "").strip("-0")) > _SIGNIFICANT_DIGITS:
        return False
    try:
        patterns = (_format(value_type, delimiter), value_type.pattern)
        return all(full_match(pattern, text) for pattern in patterns if pattern is not None)
    except ValueError:  # The match ran out of steps, so the key builder refuses the value too.
        return False


def _format(value_type: ValueType, delimiter: str) -> str:
    if value_type.definition.excludes_delimiter:
        return f"[^\\U{ord(delimiter):08x}]+"
    signed = value_type.definition.pattern
    return signed if value_type.width is None else signed.replace("-?", "")
