"""A parsed pattern."""

from typing import Literal, NamedTuple, TypeAlias

from singletable.regex.chars import Chars

Place = Literal["start", "end", "line start", "line end", "word edge", "no word edge"]


class OneOf(NamedTuple):
    chars: Chars


class Series(NamedTuple):
    items: "tuple[Node, ...]"


class Choice(NamedTuple):
    branches: "tuple[Node, ...]"


class Repeat(NamedTuple):
    body: "Node"
    least: int
    most: int | None
    lazy: bool = False


class Anchor(NamedTuple):
    place: Place


class Group(NamedTuple):
    body: "Node"
    number: int


class Reference(NamedTuple):
    group: Group
    ignore_case: bool


class Look(NamedTuple):
    body: "Node"
    behind: bool
    negated: bool


class Atomic(NamedTuple):
    body: "Node"


class IfMatched(NamedTuple):
    number: int
    then: "Node"
    otherwise: "Node"


Node: TypeAlias = OneOf | Series | Choice | Repeat | Anchor | Group | Reference | Look | Atomic | IfMatched

NOTHING = Series(())


class Tree(NamedTuple):
    """`referenced` holds the numbers of the groups whose text the pattern reads again."""

    root: Node
    referenced: frozenset[int] = frozenset()
