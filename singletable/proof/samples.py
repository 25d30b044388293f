"""Readable values of a type."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from singletable.model.attribute import ValueType
from singletable.model.template import fold
from singletable.proof.language import Both, Budget, OutOfSteps
from singletable.proof.language_facts import first_texts
from singletable.proof.search import any_text
from singletable.proof.values import admits, is_approximate, values_of

_TRIES = 64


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


@lru_cache(maxsize=4096)
def all_values(value_type: ValueType, delimiter: str, limit: int) -> tuple[str, ...] | None:
    """Every value, or None if there may be more than the limit."""
    try:
        texts = value_type.listed or first_texts(values_of(value_type, delimiter), limit + 1)
    except OutOfSteps:
        return None
    return tuple([text for text in texts if admits(value_type, text, delimiter)]) if len(texts) <= limit else None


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
