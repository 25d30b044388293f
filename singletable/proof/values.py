"""The values that a type allows, as canonical texts, and readable samples of them."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import pairwise, product

from singletable.model.attribute import ValueType
from singletable.model.limits import NUMBER_DIGITS
from singletable.model.modifiers import modifier_named, text_at
from singletable.model.template import Slot, fold
from singletable.proof.language import AtMost, Both, Budget, Language, OutOfSteps, Words
from singletable.proof.language_facts import first_texts
from singletable.proof.patterns import is_exact, matching
from singletable.proof.search import any_text
from singletable.regex import full_match

FEW = 256
"""A type with no more values than this is tried in full."""
_TRIES = 64
_GAPS = (1e-6, 1e-3, 1, 60, 3600, *(days * 86_400 for days in (1, 7, 31, 365, 36_524)))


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


def fits_bucket(slot: Slot, text: str) -> bool:
    """False if the slot is a bucket that cannot show this time, such as an `epoch` of fewer than ten digits."""
    if not slot.units:
        return True
    bucket = modifier_named(slot.modifier)
    return full_match(bucket.pattern, bucket.write(text, slot.value_type))


def longest_value(value_type: ValueType) -> int | None:
    return min((length for length in (value_type.max_length, value_type.width) if length is not None), default=None)


def is_approximate(value_type: ValueType) -> bool:
    """Whether `values_of` may be wider than the type."""
    return value_type.pattern is not None and value_type.listed is None and not is_exact(value_type.pattern)


def _fits(value_type: ValueType, text: str, delimiter: str) -> bool:
    longest = longest_value(value_type)
    if (longest is not None and len(text) > longest) or any("\ud800" <= char <= "\udfff" for char in text):
        return False
    if value_type.is_number and len(text.replace(".", "").strip("-0")) > NUMBER_DIGITS:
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


def sample(value_type: ValueType, delimiter: str, nth: int = 0) -> str:
    """A value of the type, and another for each `nth` while they last.

    Where none can be found, as when the pattern contradicts the type, it is a value of the type alone.
    """
    # Rounded up, so that a run of calls shares a few lists.
    found = samples(value_type, delimiter, 1 << max(nth, 3).bit_length())
    return found[nth % len(found)] if found else value_type.definition.sample(nth)


@lru_cache(maxsize=4096)
def samples(value_type: ValueType, delimiter: str, wanted: int) -> tuple[str, ...]:
    """Up to so many values, no two of which fold together. Asking for more keeps the first ones."""
    found: dict[str, str] = {}
    for text in value_type.listed or _candidates(value_type, delimiter, wanted):
        if admits(value_type, text, delimiter):
            found.setdefault(fold(text, value_type.case), text)
            if len(found) == wanted:
                break
    return tuple(found.values())


def nearby_times(value_type: ValueType, delimiter: str) -> Iterator[tuple[str, str]]:
    """Pairs of values, the earlier first, that share some units of time and differ in others."""
    if not value_type.definition.time:
        return
    starts = (datetime(2025, 1, 10, 12, tzinfo=UTC), datetime(2099, 12, 31, 23, 59, 59, tzinfo=UTC))
    for start, gap in product(starts, (_GAPS[5], *_GAPS)):
        one, other = text_at(start, value_type), text_at(start + timedelta(seconds=gap), value_type)
        if one != other and admits(value_type, one, delimiter) and admits(value_type, other, delimiter):
            yield one, other
    yield from pairwise(value_type.listed or ())


@lru_cache(maxsize=4096)
def all_values(value_type: ValueType, delimiter: str, limit: int) -> tuple[str, ...] | None:
    """Every value, or None if there may be more than the limit."""
    try:
        texts = value_type.listed or first_texts(values_of(value_type, delimiter), limit + 1)
    except OutOfSteps:
        return None
    return tuple([text for text in texts if admits(value_type, text, delimiter)]) if len(texts) <= limit else None


def all_if_few(value_type: ValueType, delimiter: str, limit: int = FEW) -> tuple[str, ...] | None:
    """As `all_values`, but an enum is given whatever its size."""
    return all_values(value_type, delimiter, max(FEW, limit, len(value_type.enum or ())))


def _candidates(value_type: ValueType, delimiter: str, wanted: int) -> Iterator[str]:
    # Plausible values come first for as long as they fit, so the order does not depend on how many are wanted.
    for nth in range(wanted):
        if not admits(value_type, text := value_type.definition.sample(nth), delimiter):
            break
        yield text
    language = values_of(value_type, delimiter)
    with suppress(OutOfSteps):
        if is_approximate(value_type):
            yield from _assorted(value_type, delimiter)
        try:
            yield from first_texts(language, 2 * wanted + _TRIES)
        except OutOfSteps:
            yield from _assorted(value_type, delimiter)


def _assorted(value_type: ValueType, delimiter: str) -> Iterator[str]:
    """Texts that mix letters, digits and signs, as lookaheads often ask for."""
    language, budget = values_of(value_type, delimiter), Budget()
    for shape in ("(?s).+", "(?s).{4,}", "(?s).{8,}", "(?s).*[!#$%&*@_-].*", "(?s).{16,}"):
        if witness := any_text(Both(language, values_of(ValueType("string", pattern=shape), delimiter)), budget):
            yield from (witness.value(0, stride) for stride in (1, 0, 13, 27, 9, 37))
