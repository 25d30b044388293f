"""Matches a regular pattern in one pass, with a deterministic automaton that is built as texts need it."""

from singletable.regex.chars import holds
from singletable.regex.program import Closure, Program, out_of_steps, step_budget

_REMEMBERED = 50_000


class _State:
    """A set of instructions, with the transitions found so far."""

    __slots__ = ("accepts", "after", "reads", "steps")

    def __init__(self, closure: Closure) -> None:
        self.reads, self.accepts, self.steps = closure.reads, closure.accepts, closure.visited
        self.after: dict[str, _State] = {}


class LazyAutomaton:
    """A deterministic automaton for a regular program."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._forget()

    def matches(self, text: str) -> bool:
        # A state costs the same whether or not it was remembered, so the outcome never depends on earlier calls.
        steps = step_budget(text)
        state = self._start
        for char in text:
            state = state.after.get(char) or self._advance(state, char)
            steps -= state.steps
            if steps < 0:
                raise out_of_steps(text)
        return state.accepts

    def _advance(self, state: _State, char: str) -> _State:
        if self._held > _REMEMBERED:
            self._forget()
        addresses = frozenset([read.targets[0] for read in state.reads if holds(read.chars, char)])
        following = self._states.get(addresses)
        if following is None:
            following = self._states[addresses] = _State(self._program.closure(addresses, at_start=False))
            self._held += following.steps
        self._held += 1
        state.after[char] = following
        return following

    def _forget(self) -> None:
        self._start = _State(self._program.closure([self._program.start], at_start=True))
        self._states: dict[frozenset[int], _State] = {}
        self._held = 0
