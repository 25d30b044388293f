"""Sets of characters, as intervals of code points."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, starmap

Chars = tuple[int, ...]
"""Ascending bounds, in pairs: the first code point of an interval, and the first one after it."""

_END = 0x110000
EVERY: Chars = (0, _END)
ASCII: Chars = (0, 128)
ENCODABLE: Chars = (0, 0xD800, 0xE000, _END)
"""All but the surrogates, which UTF-8 cannot hold."""
_ALPHABETS: Chars = (0, 0x3000, 0xA400, 0xAC00, 0xFB00, 0x12000, 0x16800, 0x17000, 0x1D400, 0x1F000)
"""Where Unicode puts scripts that may have case. The rest is ideographs, syllables, signs and private use."""


def between(first: str, last: str) -> Chars:
    return (ord(first), ord(last) + 1) if first <= last else ()


def chars_of(text: Iterable[str]) -> Chars:
    # A bound that ends one character and starts the next lies inside an interval.
    points = set(map(ord, text))
    return tuple(sorted(points ^ {point + 1 for point in points}))


def intervals(chars: Chars) -> Iterator[tuple[int, int]]:
    return zip(chars[::2], chars[1::2], strict=True)


def members(chars: Chars) -> Iterator[str]:
    return (chr(point) for start, stop in intervals(chars) for point in range(start, stop))


def holds(chars: Chars, char: str) -> bool:
    return bisect_right(chars, ord(char)) % 2 == 1


def union(sets: Iterable[Chars]) -> Chars:
    bounds: list[int] = []
    for start, stop in sorted(interval for chars in sets for interval in intervals(chars)):
        if bounds and start <= bounds[-1]:
            bounds[-1] = max(bounds[-1], stop)
        else:
            bounds += start, stop
    return tuple(bounds)


def complement(chars: Chars) -> Chars:
    opened = chars[1:] if chars[:1] == (0,) else (0, *chars)
    return opened[:-1] if opened[-1] == _END else (*opened, _END)


@lru_cache(maxsize=8192)
def common(one: Chars, other: Chars) -> Chars:
    few, many = (one, other) if len(one) <= len(other) else (other, one)
    bounds: list[int] = []
    for start, stop in intervals(few):
        first, last = bisect_right(many, start), bisect_left(many, stop)
        bounds += [start] * (first % 2) + list(many[first:last]) + [stop] * (last % 2)
    return tuple(bounds)


def without(chars: Chars, removed: Chars) -> Chars:
    return common(chars, complement(removed))


@cache
def cased_letters() -> str:
    """Every character that `lower` or `upper` changes."""
    points = array("I", chain.from_iterable(starmap(range, intervals(_ALPHABETS))))
    text = points.tobytes().decode("utf-32")
    blocks = (text[start : start + 128] for start in range(0, len(text), 128))
    return "".join(char for block in blocks if _has_case(block) for char in block if _has_case(char))


def in_either_case(chars: Chars) -> Chars:
    """Adds each letter's other case. An ASCII letter pairs only with an ASCII one, so `k` is not the Kelvin sign."""
    letters = members(common(chars, ASCII if not chars or chars[-1] <= 128 else cased_chars()))
    others = (
        other
        for letter in letters
        for other in (letter.lower(), letter.upper())
        if len(other) == 1 and other.isascii() == letter.isascii()
    )
    return union([chars, chars_of(others)])


@cache
def cased_chars() -> Chars:
    return chars_of(cased_letters())


def _has_case(text: str) -> bool:
    return text.lower() != text or text.upper() != text


DIGITS = between("0", "9")
WORD = union([DIGITS, between("A", "Z"), between("a", "z"), chars_of("_")])
SPACE = chars_of(" \t\n\r\f\v")
