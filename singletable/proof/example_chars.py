"""Which characters examples are spelt with."""

from collections.abc import Iterator
from functools import lru_cache

from singletable.regex.chars import Chars, chars_of, common, members, without

_LOWER = "abcdefghijklmnopqrstuvwxyz"
_PLAIN = _LOWER + "1234567890" + _LOWER.upper()
_PUNCTUATION = "-_. !#$%&'()*+,/:;<=>?@[]^`{|}~\"\\"
_ASCII = chars_of(_PLAIN + _PUNCTUATION)
_LETTERS_AND_SIGNS: Chars = (0xC0, 0xD800)


@lru_cache(maxsize=4096)
def _printable_ascii(chars: Chars) -> list[str]:
    return sorted(members(common(chars, _ASCII)), key=(_PLAIN + _PUNCTUATION).index)


def by_preference(chars: Chars) -> Iterator[str]:
    yield from _printable_ascii(chars)
    yield from members(common(chars, _LETTERS_AND_SIGNS))
    yield from members(without(without(chars, _ASCII), _LETTERS_AND_SIGNS))


@lru_cache(maxsize=4096)
def pick(chars: Chars, turn: int = 0) -> str:
    """Later turns give other letters or digits, where there are some."""
    plain = [char for char in _printable_ascii(chars) if char.isalnum()]
    return plain[turn % len(plain)] if plain else next(by_preference(chars))


@lru_cache(maxsize=4096)
def awkwardness(chars: Chars) -> int:
    """What it costs an example to use the best of these characters."""
    best = next(by_preference(chars))
    if best in _PLAIN:
        return 1
    return 2 if best in _PUNCTUATION else 10 if best.isprintable() else 40
