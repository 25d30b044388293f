"""Turns any pattern into a regular one that matches at least the same texts."""

from singletable.regex.chars import EVERY
from singletable.regex.tree import (
    NOTHING,
    Anchor,
    Atomic,
    Choice,
    Group,
    IfMatched,
    Node,
    OneOf,
    Reference,
    Repeat,
    Series,
)

ANY_TEXT = Repeat(OneOf(EVERY), 0, None)


def widened(root: Node) -> Node:
    """Assertions are dropped, and a backreference stands for whatever its group can match."""
    copies: dict[int, Node] = {}

    def widen(node: Node, in_copy: bool) -> Node:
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
            case Group(body) | Atomic(body):
                return widen(body, in_copy)
            case IfMatched(_, one, other):
                return Choice((widen(one, in_copy), widen(other, in_copy)))
            case Reference(group, ignore_case):
                # A chain of references would double at each link.
                if ignore_case or in_copy:
                    return ANY_TEXT
                if group.number not in copies:
                    copies[group.number] = widen(group.body, True)
                return copies[group.number]
        return NOTHING

    return widen(root, False)
