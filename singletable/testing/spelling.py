"""Whether a key's value in a request is one that a template can spell."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import combinations

from singletable.keys.matching import Matcher
from singletable.keys.values import text_of
from singletable.model.layout import KeyPart
from singletable.model.template import Template, fold

_matcher = lru_cache(maxsize=4096)(Matcher)
_MOST_EMPTY_VALUES = 4


def spells(part: KeyPart, value: object, known: Mapping[str, str] = {}) -> bool:
    text = text_of(value)
    if text is None or part.type != ("S" if isinstance(value, str) else "B" if isinstance(value, bytes) else "N"):
        return False
    if part.type == "N":
        text = text.rjust(max([slot.value_type.width or 0 for slot in part.template.slots], default=0), "0")
    return _matches(part.template, text, known)


def starts_with(template: Template, text: str) -> bool:
    """Whether the text starts with something that the template spells."""
    last = template.parts[-1] if template.parts else ""
    ending = fold(last, template.case) if isinstance(last, str) else ""
    return any(_matches(template, text[:end], {}) for end in range(len(text) + 1) if text.endswith(ending, 0, end))


def leading_text(template: Template) -> str:
    return fold(template.leading_literal, template.case)


def _matches(template: Template, text: str, known: Mapping[str, str]) -> bool:
    # A derived key takes empty text, which the matcher does not propose by itself.
    strings = [slot.name for slot in template.slots if slot.value_type.may_be_empty and slot.name not in known]
    empties = (names for count in range(_MOST_EMPTY_VALUES + 1) for names in combinations(strings, count))
    return any(_matcher(template).match(text, {**known, **dict.fromkeys(names, "")}) for names in empties)
