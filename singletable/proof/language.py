"""Sets of texts, as automata whose states are made only when a search reaches them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from operator import add, le
from typing import Any, NamedTuple

from singletable.regex.chars import ENCODABLE, Chars, chars_of, common, without
from singletable.regex.program import Closure, Program

Counts = tuple[int, ...]
"""A value for each of a language's counters."""

STEPS = 300_000


class OutOfSteps(Exception):
    """The signal that a proof has used up its budget."""


class Budget:
    """The steps that a proof has left. Counting steps, not time, gives one verdict on every machine."""

    def __init__(self) -> None:
        self._left = STEPS

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise OutOfSteps


class Move(NamedTuple):
    """A transition of an automaton. Reads one of `chars`, which is never empty.

    `spent` is added to the language's counters. `source` gives the piece of the value that the character read stands
    for, and `penalty` is how awkward that piece would be in an example.
    """

    chars: Chars
    target: Hashable
    spent: Counts = ()
    source: Callable[[str], str] = str
    penalty: int = 0


class Language(ABC):
    """A set of texts: those that lead from `start` to a state that accepts, with no counter past its limit."""

    def __init__(self, start: Hashable, limits: Counts = ()) -> None:
        self.start = start
        self.limits = limits
        self.unspent = (0,) * len(limits)
        self._known: dict[Hashable, tuple[Move, ...]] = {}

    def moves(self, state: Hashable) -> tuple[Move, ...]:
        if state not in self._known:
            self._known[state] = tuple([move for move in self._moves(state) if move.chars])
        return self._known[state]

    def affordable(self, state: Hashable, counts: Counts) -> list[tuple[Move, Counts]]:
        """The moves that keep within the limits, each with the counters after it."""
        if not self.limits:
            return [(move, ()) for move in self.moves(state)]
        moves = [(move, tuple(map(add, counts, move.spent))) for move in self.moves(state)]
        return [(move, after) for move, after in moves if all(map(le, after, self.limits))]

    @abstractmethod
    def accepts(self, state: Any) -> bool: ...

    @abstractmethod
    def _moves(self, state: Any) -> Iterable[Move]: ...


class Anything(Language):
    """The language of all texts."""

    def __init__(self) -> None:
        super().__init__(None)

    def accepts(self, state: None) -> bool:
        return True

    def _moves(self, state: None) -> Iterator[Move]:
        yield Move(ENCODABLE, None)


ANYTHING = Anything()


class Words(Language):
    """Exactly these texts. A state is a node of their trie."""

    def __init__(self, *words: str) -> None:
        super().__init__(0)
        self._children: list[dict[str, int]] = [{}]
        self._ends = set()
        for word in words:
            node = 0
            for char in word:
                node = self._children[node].setdefault(char, len(self._children))
                if node == len(self._children):
                    self._children.append({})
            self._ends.add(node)

    def accepts(self, state: int) -> bool:
        return state in self._ends

    def _moves(self, state: int) -> Iterator[Move]:
        return (Move((ord(char), ord(char) + 1), child) for char, child in self._children[state].items())


class AllBut(Language):
    """Every text but one. A state is how much of that one was read, or -1 after a departure from it."""

    def __init__(self, text: str) -> None:
        super().__init__(0)
        self._text = text

    def accepts(self, state: int) -> bool:
        return state != len(self._text)

    def _moves(self, state: int) -> Iterator[Move]:
        expected = chars_of(self._text[state : state + 1] if state >= 0 else "")
        yield Move(expected, state + 1)
        yield Move(without(ENCODABLE, expected), -1)


class Matching(Language):
    """The texts that a regular program matches. Raises OutOfSteps for one that is too dense to search."""

    def __init__(self, program: Program) -> None:
        super().__init__(None)
        budget = Budget()
        self._closures: dict[int | None, Closure] = {None: program.closure([program.start], at_start=True)}
        for instruction in program.instructions:
            if instruction.kind == "read" and (address := instruction.targets[0]) not in self._closures:
                self._closures[address] = program.closure([address], at_start=False)
                budget.spend(self._closures[address].visited)

    def accepts(self, state: int | None) -> bool:
        return self._closures[state].accepts

    def _moves(self, state: int | None) -> Iterator[Move]:
        return (Move(common(read.chars, ENCODABLE), read.targets[0]) for read in self._closures[state].reads)


class AtMost(Language):
    """Texts up to a length. That is a counter, so a search keeps the shortest way to each state."""

    def __init__(self, inner: Language, length: int) -> None:
        super().__init__(inner.start, (*inner.limits, length))
        self._inner = inner

    def accepts(self, state: Hashable) -> bool:
        return self._inner.accepts(state)

    def _moves(self, state: Hashable) -> Iterator[Move]:
        return (move._replace(spent=(*move.spent, 1)) for move in self._inner.moves(state))


class Both(Language):
    """The intersection. Values are read back through the first."""

    def __init__(self, first: Language, second: Language) -> None:
        super().__init__((first.start, second.start), first.limits + second.limits)
        self._first, self._second = first, second

    def accepts(self, state: tuple[Hashable, Hashable]) -> bool:
        return self._first.accepts(state[0]) and self._second.accepts(state[1])

    def _moves(self, state: tuple[Hashable, Hashable]) -> Iterator[Move]:
        ours, theirs = self._first.moves(state[0]), self._second.moves(state[1])
        Budget().spend(len(ours) * len(theirs))
        for a in ours:
            for b in theirs:
                if chars := common(a.chars, b.chars):
                    yield Move(chars, (a.target, b.target), a.spent + b.spent, a.source, max(a.penalty, b.penalty))
