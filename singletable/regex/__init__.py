"""The regular expressions of `pattern`. The proofs and the key builder read one compiled program, so they agree."""

from collections.abc import Callable
from functools import lru_cache, partial

from singletable.regex.automaton import LazyAutomaton
from singletable.regex.backtracking import backtrack
from singletable.regex.parser import parse
from singletable.regex.program import Program

__all__ = ["check_pattern", "full_match", "is_slow"]


def check_pattern(source: str) -> None:
    """Raises ValueError, naming the cause, if the pattern is malformed or past a limit."""
    _matcher(source)


def full_match(source: str, text: str) -> bool:
    """Whether the whole text matches. Raises ValueError for a bad pattern, or if the match runs out of steps."""
    return _matcher(source)(text)


def is_slow(source: str, text: str) -> bool:
    """Whether a well-formed pattern backtracks over this text far more than any useful one does."""
    program = Program(parse(source))
    try:
        if not program.is_regular:
            backtrack(program, text, 20_000 + 200 * len(text))
    except ValueError:
        return True
    return False


@lru_cache(maxsize=512)
def _matcher(source: str) -> Callable[[str], bool]:
    program = Program(parse(source))
    return LazyAutomaton(program).matches if program.is_regular else partial(backtrack, program)
