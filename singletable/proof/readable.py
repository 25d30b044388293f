"""Which characters examples are spelt with."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from singletable.regex.chars import Chars, chars_of, common, holds, members, without

LOWER = "abcdefghijklmnopqrstuvwxyz"
_PLAIN = LOWER + "1234567890" + LOWER.upper()
_PUNCTUATION = "-_. !#$%&'()*+,/:;<=>?@[]^`{|}~\"\\"
_ASCII = chars_of(_PLAIN + _PUNCTUATION)
_LETTERS_AND_SIGNS: Chars = (0xC0, 0xD800)


def by_preference(chars: Chars) -> Iterator[str]:
    yield from (char for char in _PLAIN + _PUNCTUATION if holds(chars, char))
    yield from members(common(chars, _LETTERS_AND_SIGNS))
    yield from members(without(without(chars, _ASCII), _LETTERS_AND_SIGNS))


@lru_cache(maxsize=4096)
def pick(chars: Chars, turn: int = 0) -> str:
    """Later turns give other letters or digits, where there are some."""
    best = list(islice(by_preference(chars), len(_PLAIN)))
    plain = [char for char in best if char in _PLAIN]
    return plain[turn % len(plain)] if plain else best[0]


@lru_cache(maxsize=4096)
def awkwardness(chars: Chars) -> int:
    """What it costs an example to use the best of these characters."""
    best = next(by_preference(chars))
    if best in _PLAIN:
        return 1
    return 2 if best in _PUNCTUATION else 10 if best.isprintable() else 40
