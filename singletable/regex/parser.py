"""Parses Python's regular expression syntax, and JavaScript's named groups."""

from singletable.regex.chars import EVERY, chars_of, complement, in_either_case
from singletable.regex.scanner import Scanner
from singletable.regex.tree import (
    NOTHING,
    Anchor,
    Atomic,
    Backreference,
    Capture,
    Choice,
    Expression,
    IfMatched,
    Lookaround,
    OneOf,
    Place,
    Repeat,
    Series,
    Tree,
)

MAX_CHARACTERS = 4000
MAX_NESTING = 50

_PLACES: dict[str, Place] = {"A": "start", "Z": "end", "z": "end", "b": "word edge", "B": "no word edge"}
_COUNTS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_QUANTIFIER = r"[*+?]|\{(?!\})([0-9]*)(,?)([0-9]*)\}"
_COMMENT = r"\(\?#(?:[^\\)]|\\[\s\S])*\)"
_VERBOSE_FILLER = r"[ \t\n\r\f\v]+|#(?:[^\\\n]|\\[\s\S])*"


def parse(source: str) -> Tree:
    if len(source) > MAX_CHARACTERS:
        raise ValueError(f"the pattern has {len(source):,} characters, and the limit is {MAX_CHARACTERS:,}")
    return _Parser(source).tree()


class _Parser(Scanner):
    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.flags: set[str] = set()
        self.depth = 0
        self.opened = 0
        self.closed: dict[int, Capture] = {}
        self.numbers: dict[str, int] = {}
        self.referenced: set[int] = set()

    def tree(self) -> Tree:
        self._skip_filler()
        while flags := self.match(r"\(\?([a-zA-Z]+)\)"):
            self.flags |= self._known_flags(flags[1])
            self._skip_filler()
        root = _either(self._branches())
        if self.take(")"):
            self.fail('a ")" that closes nothing')
        return Tree(root, frozenset(self.referenced))

    def _branches(self) -> list[Expression]:
        branches = [self._series()]
        while self.take("|"):
            branches.append(self._series())
        return branches

    def _series(self) -> Expression:
        items: list[Expression] = []
        self._skip_filler()
        while self.peek() not in ("", "|", ")"):
            # An anchor takes no quantifier, so one that follows it has nothing to repeat.
            items.append(self._anchor() or self._repeated(self._atom()))
            self._skip_filler()
        return items[0] if len(items) == 1 else Series(tuple(items))

    def _skip_filler(self) -> None:
        while self.match(f"{_COMMENT}|{_VERBOSE_FILLER}" if "x" in self.flags else _COMMENT):
            pass

    def _anchor(self) -> Anchor | None:
        if self.take("^"):
            return Anchor("line start" if "m" in self.flags else "start")
        if self.take("$"):
            return Anchor("line end" if "m" in self.flags else "end")
        escape = self.match(r"\\([AZzbB])")
        return Anchor(_PLACES[escape[1]]) if escape else None

    def _repeated(self, body: Expression) -> Expression:
        self._skip_filler()
        found = self.match(_QUANTIFIER)
        if not found:
            return body
        if found[0] in _COUNTS:
            least, most = _COUNTS[found[0]]
        else:
            least = int(found[1] or 0)
            most = int(found[3]) if found[3] else None if found[2] else least
        if most is not None and most < least:
            self.fail(f"{found[0]} has its greater count first")
        if self.take("+"):
            return Atomic(Repeat(body, least, most))
        return Repeat(body, least, most, lazy=self.take("?"))

    def _atom(self) -> Expression:
        if quantifier := self.match(_QUANTIFIER):
            self.fail(f'"{quantifier[0]}" has nothing to repeat')
        if reference := self.match(r"\\(?![0-7]{3})([1-9][0-9]?)|\\k<(\w+)>|\(\?P=(\w+)\)"):
            return Backreference(self._earlier_group(reference[1] or reference[2] or reference[3]), "i" in self.flags)
        if self.take("("):
            return self._group()
        if self.take("["):
            return OneOf(self.bracketed("i" in self.flags))
        if self.take("."):
            return OneOf(EVERY if "s" in self.flags else complement(chars_of("\n")))
        char = self.escape() if self.take("\\") else self.next("the pattern ends early")
        if isinstance(char, str):
            return OneOf(in_either_case(chars_of(char)) if "i" in self.flags else chars_of(char))
        return OneOf(char)

    def _group(self) -> Expression:
        self.depth += 1
        if self.depth > MAX_NESTING:
            self.fail(f"groups nest more than {MAX_NESTING} deep")
        node = self._extension() if self.take("?") else self._capture()
        if not self.take(")"):
            self.fail('a "(" that is never closed')
        self.depth -= 1
        return node

    def _capture(self) -> Capture:
        number = self.opened = self.opened + 1
        self.closed[number] = Capture(_either(self._branches()), number)
        return self.closed[number]

    def _extension(self) -> Expression:
        if look := self.match("(<?)([=!])"):
            return Lookaround(_either(self._branches()), behind=bool(look[1]), negated=look[2] == "!")
        if named := self.match("P?<([^>]*)>"):
            if not named[1].isidentifier() or named[1] in self.numbers:
                self.fail(f'a bad or repeated group name "{named[1]}"')
            self.numbers[named[1]] = self.opened + 1
            return self._capture()
        if self.take(">"):
            return Atomic(_either(self._branches()))
        if condition := self.match(r"\((\w+)\)"):
            number = self._earlier_group(condition[1]).number
            then, *others = self._branches()
            if len(others) > 1:
                self.fail("a conditional with more than two branches")
            return IfMatched(number, then, others[0] if others else NOTHING)
        if scoped := self.match("([a-zA-Z]*)(?:-([imsx]+))?:"):
            outer = self.flags
            self.flags = (outer | self._known_flags(scoped[1])) - set(scoped[2] or "")
            body = _either(self._branches())
            self.flags = outer
            return body
        if self.match(r"[aimsx]+\)"):
            self.fail("flags for the whole pattern must stand at its start")
        return self.fail('an unknown or unfinished "(?" group')

    def _earlier_group(self, name: str) -> Capture:
        number = int(name) if name.isdecimal() else self.numbers.get(name, 0)
        if number not in self.closed:
            self.fail(f"group {name} is not complete before it is referred to")
        self.referenced.add(number)
        return self.closed[number]

    def _known_flags(self, letters: str) -> set[str]:
        if unknown := letters.strip("aimsx"):
            self.fail(f'the flag "{unknown[0]}" is not supported; a, i, m, s and x are')
        return set(letters)


def _either(branches: list[Expression]) -> Expression:
    return branches[0] if len(branches) == 1 else Choice(tuple(branches))
