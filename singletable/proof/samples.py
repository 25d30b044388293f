"""Readable values of a domain."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache

from singletable.model.attribute import ValueType
from singletable.model.template import fold
from singletable.proof.budget import Budget, OutOfSteps
from singletable.proof.language import Both
from singletable.proof.readable import LOWER
from singletable.proof.search import any_text
from singletable.proof.survey import first_texts
from singletable.proof.values import admits, is_approximate, listed_values, values_of

_WORDS = ("alpha", "bravo", "delta", "echo", "kilo", "lima", "oscar", "sierra", "tango", "zulu")
_BASE32 = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_FIRST_DAY = date(2025, 1, 10)
_TRIES = 64


def sample(value_type: ValueType, delimiter: str, nth: int = 0) -> str:
    """A value that keeps the promise, and another for each `nth` while they last.

    Where none can be found, as when the pattern contradicts the type, it is a value of the type alone.
    """
    # Rounded up, so that a run of calls shares a few lists.
    found = samples(value_type, delimiter, 1 << max(nth, 3).bit_length())
    return found[nth % len(found)] if found else _plausible(value_type.type, nth)


@lru_cache(maxsize=4096)
def samples(value_type: ValueType, delimiter: str, wanted: int) -> tuple[str, ...]:
    """Up to so many values, no two of which fold together. Asking for more keeps the first ones."""
    found: dict[str, str] = {}
    for text in listed_values(value_type) or _candidates(value_type, delimiter, wanted):
        if admits(value_type, text, delimiter):
            found.setdefault(fold(text, value_type.case), text)
            if len(found) == wanted:
                break
    return tuple(found.values())


@lru_cache(maxsize=4096)
def all_values(value_type: ValueType, delimiter: str, limit: int) -> tuple[str, ...] | None:
    """Every value, or None if there may be more than the limit."""
    try:
        texts = listed_values(value_type) or first_texts(values_of(value_type, delimiter), limit + 1)
    except OutOfSteps:
        return None
    return tuple([text for text in texts if admits(value_type, text, delimiter)]) if len(texts) <= limit else None


def _candidates(value_type: ValueType, delimiter: str, wanted: int) -> Iterator[str]:
    # Plausible values come first for as long as they fit, so the order does not depend on how many are wanted.
    for nth in range(wanted):
        if not admits(value_type, text := _plausible(value_type.type, nth), delimiter):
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


def _plausible(kind: str, nth: int) -> str:
    return _PLAUSIBLE.get(kind, _word)(nth)


def _word(nth: int) -> str:
    turn, position = divmod(nth, len(_WORDS))
    return f"{_WORDS[position]}{turn + 1 if turn else ''}"


def _noise(nth: int) -> int:
    """128 bits that look random, and differ for each nth."""
    return (nth + 1) * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128


def _ulid(nth: int) -> str:
    number = (1_736_510_400_000 + nth * 86_400_000) << 80 | _noise(nth) >> 48
    return "".join(_BASE32[number >> shift & 31] for shift in range(125, -1, -5))


def _uuid(nth: int) -> str:
    digits = f"{_noise(nth):032x}"
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"


def _day(nth: int) -> str:
    return (_FIRST_DAY + timedelta(days=nth)).isoformat()


_PLAUSIBLE: dict[str, Callable[[int], str]] = {
    "id": lambda nth: f"{LOWER[nth % len(LOWER)]}{nth + 1}",
    "email": lambda nth: f"{_word(nth)}@example.com",
    "ulid": _ulid,
    "uuid": _uuid,
    "date": _day,
    "timestamp": lambda nth: f"{_day(nth)}T12:00:00.000Z",
    "integer": lambda nth: str(nth + 1),
    "number": lambda nth: str(nth + 1),
    "binary": lambda nth: (0xCAFE0000 + nth).to_bytes(4).hex(),
    "boolean": lambda nth: "false" if nth % 2 else "true",
}
