"""The syntax tree of a pattern, with one record for each construct of regular expressions."""

from typing import Literal, NamedTuple, TypeAlias

from singletable.regex.chars import Chars

Place = Literal["start", "end", "line start", "line end", "word edge", "no word edge"]


class OneOf(NamedTuple):
    chars: Chars


class Series(NamedTuple):
    items: "tuple[Expression, ...]"


class Choice(NamedTuple):
    branches: "tuple[Expression, ...]"


class Repeat(NamedTuple):
    body: "Expression"
    least: int
    most: int | None
    lazy: bool = False


class Anchor(NamedTuple):
    place: Place


class Capture(NamedTuple):
    body: "Expression"
    number: int


class Backreference(NamedTuple):
    group: Capture
    ignore_case: bool


class Lookaround(NamedTuple):
    body: "Expression"
    behind: bool
    negated: bool


class Atomic(NamedTuple):
    body: "Expression"


class IfMatched(NamedTuple):
    number: int
    then: "Expression"
    otherwise: "Expression"


Expression: TypeAlias = (
    OneOf | Series | Choice | Repeat | Anchor | Capture | Backreference | Lookaround | Atomic | IfMatched
)

NOTHING = Series(())


class Tree(NamedTuple):
    """A parsed pattern. `referenced` holds the numbers of the groups whose text the pattern reads again."""

    root: Expression
    referenced: frozenset[int] = frozenset()
