"""A pattern compiled to a graph of instructions, with its counted repeats written out."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from singletable.regex.chars import Chars
from singletable.regex.tree import (
    Anchor,
    Atomic,
    Capture,
    Choice,
    Expression,
    IfMatched,
    Lookaround,
    OneOf,
    Repeat,
    Series,
    Tree,
)

MAX_SIZE = 20_000
DONE = 0
"""The address at which a pattern, or the body of a lookaround or an atomic group, has matched."""


class Instruction(NamedTuple):
    """One step of a program.

    read      takes one of `chars`
    fork      goes on at any target, the first for choice
    save      notes the position in `register`; group N has 2N and 2N + 1, and repeats have negative ones
    progress  goes to its first target if the position has moved since `register` was saved, else to its second
    test      does what `node` says; the second target is its body or its other branch
    """

    kind: Literal["done", "read", "fork", "save", "progress", "test"]
    targets: tuple[int, ...] = ()
    chars: Chars = ()
    register: int = 0
    node: Expression | None = None


class Closure(NamedTuple):
    """The instructions that can be reached without reading, and how many were visited to find them."""

    reads: tuple[Instruction, ...]
    accepts: bool
    visited: int


class Program:
    """A compiled pattern."""

    def __init__(self, tree: Tree) -> None:
        self.instructions = [Instruction("done")]
        self.is_regular = True
        self._referenced = tree.referenced
        self._size = 0
        self.start = self._compile(tree.root, DONE)

    def closure(self, addresses: Iterable[int], *, at_start: bool) -> Closure:
        """Only for a regular program."""
        pending = [(address, False) for address in addresses]
        seen = set()
        reads = []
        accepts = False
        while pending:
            address, ended = place = pending.pop()
            if place in seen:
                continue
            seen.add(place)
            instruction = self.instructions[address]
            if instruction.kind == "done":
                accepts = True
            elif instruction.kind == "read":
                if not ended:
                    reads.append(instruction)
            elif instruction.kind != "test":
                pending += [(target, ended) for target in reversed(instruction.targets)]
            elif instruction.node == Anchor("end"):
                pending.append((instruction.targets[0], True))
            elif at_start:
                pending.append((instruction.targets[0], ended))
        return Closure(tuple(reads), accepts, len(seen))

    def _emit(self, instruction: Instruction) -> int:
        self.instructions.append(instruction)
        return len(self.instructions) - 1

    def _compile(self, node: Expression, then: int) -> int:
        """The address at which to match the node and go on to `then`."""
        self._size += 1
        if self._size > MAX_SIZE:
            raise ValueError(
                f"the pattern has more than {MAX_SIZE:,} parts once its repeats are written out; "
                "use max_length to bound a length"
            )
        match node:
            case OneOf(chars):
                return self._emit(Instruction("read", (then,), chars))
            case Series(items):
                for item in reversed(items):
                    then = self._compile(item, then)
                return then
            case Choice(branches):
                return self._emit(Instruction("fork", tuple([self._compile(branch, then) for branch in branches])))
            case Repeat():
                return self._repeat(node, then)
            case Capture(body, number) if number in self._referenced:
                inside = self._compile(body, self._emit(Instruction("save", (then,), register=2 * number + 1)))
                return self._emit(Instruction("save", (inside,), register=2 * number))
            case Capture(body):
                return self._compile(body, then)
            case Anchor("start" | "end"):
                return self._emit(Instruction("test", (then,), node=node))
        return self._irregular(node, then)

    def _repeat(self, node: Repeat, then: int) -> int:
        always_reads = _always_reads(node.body)

        def optional(again: int) -> Instruction:
            if always_reads:
                body = self._compile(node.body, again)
            else:
                # As in Python, a round that reads nothing is the last.
                register = -len(self.instructions)
                check = self._emit(Instruction("progress", (again, then), register=register))
                body = self._emit(Instruction("save", (self._compile(node.body, check),), register=register))
            return Instruction("fork", (then, body) if node.lazy else (body, then))

        start = then
        if node.most is None:
            start = self._emit(Instruction("fork"))
            self.instructions[start] = optional(start)
        else:
            for _ in range(node.most - node.least):
                start = self._emit(optional(start))
        for _ in range(node.least):
            start = self._compile(node.body, start)
        return start

    def _irregular(self, node: Expression, then: int) -> int:
        self.is_regular = False
        targets: tuple[int, ...] = (then,)
        if isinstance(node, Lookaround | Atomic):
            targets = (then, self._compile(node.body, DONE))
        elif isinstance(node, IfMatched):
            targets = (self._compile(node.then, then), self._compile(node.otherwise, then))
        return self._emit(Instruction("test", targets, node=node))


def _always_reads(node: Expression) -> bool:
    """A quick look, which may say False of a node that does."""
    match node:
        case Capture(body) | Repeat(body, 1):
            return _always_reads(body)
        case Series((first, *_, last)):
            return isinstance(first, OneOf) or _always_reads(last)
    return isinstance(node, OneOf)


def step_budget(text: str) -> int:
    return 500_000 + 20 * len(text)


def out_of_steps(text: str) -> ValueError:
    return ValueError(f"the pattern takes too many steps to match a value of {len(text):,} characters")
