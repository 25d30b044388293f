"""The syntax tree of a pattern, with one record for each construct, and the regular pattern that it widens to."""

from typing import Literal, NamedTuple, TypeAlias

from singletable.regex.chars import EVERY, Chars

Place = Literal["start", "end", "line start", "line end", "word edge", "no word edge"]


class OneOf(NamedTuple):
    """One character of a set: `a`, `[a-z]`, `.`."""

    chars: Chars


class Series(NamedTuple):
    """Expressions one after another."""

    items: "tuple[Expression, ...]"


class Choice(NamedTuple):
    """Alternatives: `a|b`."""

    branches: "tuple[Expression, ...]"


class Repeat(NamedTuple):
    """A repetition: `a*`, `a{2,5}?`. `most` is None where it has no bound."""

    body: "Expression"
    least: int
    most: int | None
    lazy: bool = False


class Anchor(NamedTuple):
    """An assertion about a position: `^`, `$`, a word edge."""

    place: Place


class Capture(NamedTuple):
    """A numbered group: `(a)`."""

    body: "Expression"
    number: int


class Backreference(NamedTuple):
    """The text that an earlier group matched, again."""

    group: Capture
    ignore_case: bool


class Lookaround(NamedTuple):
    """An assertion about the text ahead or behind: `(?=a)`, `(?<!a)`."""

    body: "Expression"
    behind: bool
    negated: bool


class Atomic(NamedTuple):
    """A group that is never backtracked into: `(?>a)`."""

    body: "Expression"


class IfMatched(NamedTuple):
    """A choice by whether a group has matched: `(?(1)a|b)`."""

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


ANY_TEXT = Repeat(OneOf(EVERY), 0, None)


def widened(root: Expression) -> Expression:
    """Assertions are dropped, and a backreference stands for whatever its group can match."""
    copies: dict[int, Expression] = {}

    def widen(node: Expression, in_copy: bool) -> Expression:
        match node:
            case OneOf():
                return node
            # A copy stands elsewhere in the text, where its group's anchors do not hold.
            case Anchor("start" | "end") if not in_copy:
                return node
            case Series(items) | Choice(items):
                return type(node)(tuple([widen(item, in_copy) for item in items]))
            case Repeat(body):
                return node._replace(body=widen(body, in_copy))
            case Capture(body) | Atomic(body):
                return widen(body, in_copy)
            case IfMatched(_, one, other):
                return Choice((widen(one, in_copy), widen(other, in_copy)))
            case Backreference(group, ignore_case):
                # A chain of references would double at each link.
                if ignore_case or in_copy:
                    return ANY_TEXT
                if group.number not in copies:
                    copies[group.number] = widen(group.body, True)
                return copies[group.number]
        return NOTHING

    return widen(root, False)
