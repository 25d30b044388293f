"""Reads a pattern's characters, escapes and classes."""

import re
import unicodedata
from typing import NoReturn

from singletable.regex.chars import DIGITS, SPACE, WORD, Chars, between, chars_of, complement, in_either_case, union

_CLASSES = {"d": DIGITS, "s": SPACE, "w": WORD}
_CLASSES |= {letter.upper(): complement(chars) for letter, chars in _CLASSES.items()}
_CONTROLS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}


class Scanner:
    """A cursor in a pattern's source."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.position = 0

    def fail(self, problem: str) -> NoReturn:
        raise ValueError(f"{problem}, at character {max(self.position, 1)} of the pattern")

    def peek(self) -> str:
        """The next character, or "" at the end."""
        return self.source[self.position : self.position + 1]

    def next(self, problem_at_end: str) -> str:
        char = self.peek() or self.fail(problem_at_end)
        self.position += 1
        return char

    def take(self, text: str) -> bool:
        found = self.source.startswith(text, self.position)
        self.position += len(text) * found
        return found

    def match(self, token: str) -> re.Match[str] | None:
        found = re.compile(token).match(self.source, self.position)
        if found:
            self.position = found.end()
        return found

    def escape(self) -> str | Chars:
        """What follows a backslash: one character, or a class such as `\\d`."""
        if octal := self.match("[0-7]{1,3}"):
            return self._code_point(int(octal[0], 8), highest=0o377)
        if hexadecimal := self.match("x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}"):
            return self._code_point(int(hexadecimal[0][1:], 16), highest=0x10FFFF)
        if named := self.match(r"N\{([ -|]+)\}"):
            return self._named(named[1])
        char = self.next("a backslash with nothing after it")
        if char in "pP":
            self.fail(f"\\{char} classes are not supported; list the characters or their ranges")
        if char.isascii() and char.isalnum():
            return _CLASSES.get(char) or _CONTROLS.get(char) or self.fail(f"a bad escape \\{char}")
        return char

    def bracketed(self, ignore_case: bool) -> Chars:
        """What follows a `[`."""
        negated = self.take("^")
        listed: list[Chars] = []
        classes: list[Chars] = []
        while not ((listed or classes) and self.take("]")):
            first = self._member()
            if self.match(r"-(?!\])"):
                last = self._member()
                if not (isinstance(first, str) and isinstance(last, str) and first <= last):
                    self.fail("a bad character range")
                listed.append(between(first, last))
            elif isinstance(first, str):
                listed.append(chars_of(first))
            else:
                classes.append(first)
        chars = union([in_either_case(union(listed)) if ignore_case else union(listed), *classes])
        return complement(chars) if negated else chars

    def _member(self) -> str | Chars:
        char = self.next('a "[" that is never closed')
        return self.escape() if char == "\\" else char

    def _code_point(self, point: int, highest: int) -> str:
        return chr(point) if point <= highest else self.fail("an escape that is out of range")

    def _named(self, name: str) -> str:
        try:
            return chr(ord(unicodedata.lookup(name)))
        except (KeyError, TypeError):  # The latter is for the name of several characters.
            self.fail(f'no character is named "{name}"')
