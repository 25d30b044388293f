"""Turns any pattern into a regular one that matches at least the same texts."""

from singletable.regex.chars import EVERY
from singletable.regex.tree import (
    NOTHING,
    Anchor,
    Atomic,
    Backreference,
    Capture,
    Choice,
    Expression,
    IfMatched,
    OneOf,
    Repeat,
    Series,
)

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
