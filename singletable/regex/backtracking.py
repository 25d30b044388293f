"""Matches a pattern that is not regular, within a budget of steps."""

from singletable.regex.chars import WORD, chars_of, holds, in_either_case
from singletable.regex.program import Instruction, Program, out_of_steps, step_budget
from singletable.regex.tree import Anchor, Atomic, Backreference, IfMatched, Lookaround, Place

_Registers = frozenset[tuple[int, int]]
_Thread = tuple[int, int, _Registers]
"""An address, a position in the text, and the positions saved so far."""


def backtrack(program: Program, text: str, steps: int | None = None) -> bool:
    matcher = _Matcher(program, text, steps or step_budget(text))
    return matcher.run((program.start, 0, frozenset()), end=len(text)) is not None


class _Matcher:
    def __init__(self, program: Program, text: str, steps: int) -> None:
        self.instructions = program.instructions
        self.text = text
        self.steps = steps

    def run(self, first: _Thread, end: int | None = None) -> _Thread | None:
        """The first thread to match, in the pattern's order of preference."""
        pending = [first]
        tried = set()
        while pending:
            address, position, registers = thread = pending.pop()
            instruction = self.instructions[address]
            self._spend(1 + len(instruction.targets) + len(registers))
            if instruction.kind == "done":
                if end is None or position == end:
                    return thread
            elif instruction.kind == "fork":
                # Trying no fork twice is what keeps `(a+)+` from taking exponential time.
                if thread not in tried:
                    tried.add(thread)
                    pending += [(target, position, registers) for target in reversed(instruction.targets)]
            elif following := self._step(instruction, position, registers):
                pending.append(following)
        return None

    def _spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise out_of_steps(self.text)

    def _step(self, instruction: Instruction, position: int, registers: _Registers) -> _Thread | None:
        then, other = instruction.targets[0], instruction.targets[-1]
        if instruction.kind == "read":
            fits = position < len(self.text) and holds(instruction.chars, self.text[position])
            return (then, position + 1, registers) if fits else None
        saved = dict(registers)
        if instruction.kind == "save":
            saved[instruction.register] = position
            return then, position, frozenset(saved.items())
        if instruction.kind == "progress":
            moved = saved.pop(instruction.register) < position
            return then if moved else other, position, frozenset(saved.items())
        match instruction.node:
            case Anchor(place) if self._is_at(place, position):
                return then, position, registers
            case IfMatched(number):
                return then if 2 * number + 1 in saved else other, position, registers
            case Backreference(group, ignore_case) if 2 * group.number + 1 in saved:
                earlier = self.text[saved[2 * group.number] : saved[2 * group.number + 1]]
                if self._repeats(earlier, position, ignore_case):
                    return then, position + len(earlier), registers
            case Atomic() if found := self.run((other, position, registers)):
                return then, found[1], found[2]
            case Lookaround(_, behind, negated):
                found = self._look(other, position, registers, behind)
                if (found is None) == negated:
                    return then, position, found[2] if found else registers
        return None

    def _look(self, body: int, position: int, registers: _Registers, behind: bool) -> _Thread | None:
        if not behind:
            return self.run((body, position, registers))
        attempts = (self.run((body, start, registers), end=position) for start in range(position, -1, -1))
        return next(filter(None, attempts), None)

    def _repeats(self, earlier: str, position: int, ignore_case: bool) -> bool:
        self._spend(len(earlier))
        here = self.text[position : position + len(earlier)]
        if not ignore_case or len(here) != len(earlier):
            return here == earlier
        return all(a == b or holds(in_either_case(chars_of(a)), b) for a, b in zip(earlier, here, strict=True))

    def _is_at(self, place: Place, position: int) -> bool:
        before, after = self.text[max(position - 1, 0) : position], self.text[position : position + 1]
        if place in ("start", "line start"):
            return not before or (place == "line start" and before == "\n")
        if place in ("end", "line end"):
            return not after or (place == "line end" and after == "\n")
        return (_is_word(before) != _is_word(after)) == (place == "word edge")


def _is_word(char: str) -> bool:
    return bool(char) and holds(WORD, char)
