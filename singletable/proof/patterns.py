"""The language of a `pattern`: exact where it is regular, and otherwise one that holds all of its texts."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile

from singletable.proof.language import AtMost, Both, Language, Matching, OutOfSteps
from singletable.proof.language_facts import Complement, count_states
from singletable.regex.parser import parse
from singletable.regex.program import Program
from singletable.regex.tree import ANY_TEXT, Anchor, Expression, Lookaround, OneOf, Repeat, Series, Tree, widened

_LONG_RANGE = 8
_LOOKAROUNDS = 8
_LOOKAROUND_INSTRUCTIONS = 500
_ADDED_STATES = 500


@lru_cache(maxsize=1024)
def matching(pattern: str) -> Language | None:
    """None for a pattern that is too dense to search."""
    root = parse(pattern).root
    body, longest = _without_upper_count(widened(root))
    try:
        language: Language = Matching(Program(Tree(body)))
    except (OutOfSteps, ValueError):  # The latter: copies of groups can take it past the limit of size.
        return None
    for whole, negated in list(_assertions(root))[:_LOOKAROUNDS]:
        with suppress(OutOfSteps, ValueError):
            language = _narrowed(language, whole, negated)
    return language if longest is None else AtMost(language, longest)


@lru_cache(maxsize=1024)
def is_exact(pattern: str) -> bool:
    """Whether `matching` is known to hold no other texts than the pattern's."""
    return Program(parse(pattern)).is_regular and matching(pattern) is not None


def _assertions(root: Expression) -> Iterator[tuple[Expression, bool]]:
    """A lookahead at the start, or a lookbehind at the end, is a pattern that the whole text must match or must not."""
    items = _items(root)
    for behind, from_edge in ((False, items), (True, items[::-1])):
        for look in takewhile(lambda item: isinstance(item, Lookaround | Anchor), from_edge):
            if isinstance(look, Lookaround) and look.behind == behind:
                yield Series((ANY_TEXT, look.body) if behind else (look.body, ANY_TEXT)), look.negated


def _narrowed(language: Language, whole: Expression, negated: bool) -> Language:
    """An assertion that would make every search much longer is left out. Raises OutOfSteps."""
    program = Program(Tree(whole))
    if not program.is_regular or len(program.instructions) > _LOOKAROUND_INSTRUCTIONS:
        return language
    narrower = Both(language, Complement(Matching(program)) if negated else Matching(program))
    most = count_states(language) + _ADDED_STATES
    return narrower if count_states(narrower, most + 1) <= most else language


def _without_upper_count(root: Expression) -> tuple[Expression, int | None]:
    """`[a-z]{3,255}` is `[a-z]{3,}` with a maximum length, which is far cheaper to search."""
    items = [item for item in _items(root) if not (isinstance(item, Series) and not item.items)]
    if items[:1] == [Anchor("start")]:
        del items[0]
    if items[-1:] == [Anchor("end")]:
        del items[-1]
    varying = [item for item in items if not isinstance(item, OneOf)]
    match varying:
        case [Repeat(OneOf(), least, int(most)) as repeat] if most - least > _LONG_RANGE:
            opened = tuple([repeat._replace(most=None) if item is repeat else item for item in items])
            return Series(opened), most + len(items) - 1
    return root, None


def _items(root: Expression) -> tuple[Expression, ...]:
    return root.items if isinstance(root, Series) else (root,)
