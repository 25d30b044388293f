"""The text of keys: their delimiter, their segments, and which of those could be literals."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from singletable.model.attribute_types import TYPES

GENERIC_FIELD = re.compile(
    r"_*((gsi?|lsi?|index|idx)[-_]?\d*[-_]?)?(pk|sk|hk|rk|(hash|range|sort|partition)([-_]?key)?)[-_]?\d*"
    r"|(gsi|lsi)[-_]?\d*|.*[-_](pk|sk)",
    re.IGNORECASE,
)
"""The name of a field that holds a composed key, and no attribute of its own."""
USUAL_LABELS = frozenset({"meta", "metadata", "profile", "info", "detail", "details", "root", "summary", "config"})
USUAL_ENTITIES = re.compile(
    "(account|article|cart|comment|company|customer|device|event|group|item|message|order|org|organi[sz]ation|post"
    "|product|project|session|task|team|tenant|user|workspace)s?",
    re.IGNORECASE,
)
STEM = re.compile(r"[^\W\d_]+[-_:/|.~]+(?=.)")
"""A label that is joined to its value by something other than the delimiter."""

_WORD = re.compile(r'[$_!@~"<]*[^\W\d_][\w .-]{0,40}[">]?')
_TIME = r"\d{4}-\d\d-\d\d(?:[Tt ]\d\d:\d\d(?::\d\d)?(?:\.\d+)?(?:[Zz]|[+-]\d\d:?\d\d)?)?"
_UUID = TYPES["uuid"].pattern
_FORMS = re.compile(rf"(?P<time>{_TIME})|(?P<uuid>{_UUID})|(?P<ulid>[0-7][0-9A-Z]{{25}})|(?P<digits>\d+)")
_AFTER_LABEL = re.compile(r"[^\W\d_][^\W\d]*([:|/~])(?!/)|[A-Z]+([_-])(?![A-Z_-]*$)")


def find_delimiter(keys: Iterable[str]) -> str:
    """`#`, unless more keys have another character after their first word."""
    votes: Counter[str] = Counter()
    for key in keys:
        found = _AFTER_LABEL.match(key)
        if found and (found[1] or "#" not in key):
            votes[found[1] or found[2]] += 1
        elif "#" in key or "|" in key:
            votes["#" if "#" in key else "|"] += 3
    return max("#:|/~_-", key=votes.__getitem__)


def segment_at(key: str, offset: int, delimiter: str) -> str:
    """Up to the next delimiter that is not inside a time or a UUID."""
    found = _segment(delimiter).match(key, offset)
    return found[0] if found else ""


@cache
def _segment(delimiter: str) -> re.Pattern[str]:
    whole = f"{_TIME}|{_UUID}|" if delimiter in ":-" else ""
    return re.compile(f"(?:{whole}[^{re.escape(delimiter)}])*")


def is_word(text: str) -> bool:
    return bool(_WORD.fullmatch(text)) and sum(map(str.isdigit, text)) < 3


def is_conspicuous(text: str) -> bool:
    """Whether it is spelt as labels usually are."""
    return is_word(text) and (text.isupper() or text[0] == "$" or text.strip('"').lower() in USUAL_LABELS)


def form_of(text: str) -> str:
    """What a value visibly is, if anything: its stem, or a kind of id or time."""
    if found := _FORMS.fullmatch(text):
        return str(found.lastgroup)
    return found[0] if (found := STEM.match(text)) else ""


def literal_pattern(text: str) -> str:
    return re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", text)


def none_of(chars: str) -> str:
    """A pattern for any other character."""
    return "[^" + literal_pattern(chars).replace("-", r"\-") + "]"
