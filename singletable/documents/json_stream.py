"""Reads JSON that is too large to hold, a value at a time."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NoReturn, TextIO

from singletable.base.errors import InputError

_CHUNK = 2**18
# Far more than a 400 KB item takes, even when it is typed and indented.
VALUE_CHARS = 2**24
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")


class TooLong(InputError):
    """A value that does not end within the characters that were allowed for it."""


class JsonStream:
    """A cursor over a sequence of JSON values. Numbers are Decimals, and errors name the file and the line."""

    def __init__(self, file: TextIO, name: str) -> None:
        self._file, self._name = file, name
        self._text, self._position = "", 0
        self._line, self._counted = 1, 0
        self._decode = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal).raw_decode

    def place(self, position: int | None = None) -> str:
        """The file and the line of the next value."""
        self._line += self._text.count("\n", self._counted, self._position)
        self._counted = self._position
        return f"{self._name}:{self._line + self._text.count(chr(10), self._position, position or 0)}"

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            if space := _SPACE.match(self._text, self._position):
                self._position = space.end()
            if self._position < len(self._text) or not self._read():
                return self._text[self._position : self._position + 1]

    def is_at(self, pattern: re.Pattern[str]) -> bool:
        """As far as the text has been read."""
        return bool(pattern.match(self._text, self._position))

    def value(self, most: int = VALUE_CHARS) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decode(self._text, self._position)
            except json.JSONDecodeError as error:
                # No token spans lines, so a fault before the last line break is not for want of more text.
                is_certain = self._text.find("\n", error.pos) >= 0
                if not is_certain and len(self._text) - self._position > most:
                    raise TooLong(f"{self.place()}: this value is damaged, or is longer than any item") from None
                if is_certain or not self._read():
                    self._fail(error.msg.removesuffix(" at").removesuffix(" starting"), error.pos)
            except (RecursionError, ArithmeticError):
                self._fail("a value is nested too deeply, or a number is too large")
            else:
                # A number at the end of the text may go on.
                if end < len(self._text) or not self._read():
                    self._position = end
                    return value

    def entries(self, opening: str, closing: str) -> Iterator[None]:
        """Stops before each entry of an array or an object, which the caller reads."""
        self.expect(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self.expect(",")
                self.peek()
                yield
        self.expect(closing)

    def expect(self, char: str) -> None:
        if self.peek() != char:
            self._fail(f"expecting '{char}'")
        self._position += 1

    def _read(self) -> bool:
        more = self._file.read(max(_CHUNK, len(self._text) - self._position))
        if more:
            self.place()
            self._text, self._position, self._counted = self._text[self._position :] + more, 0, 0
        return bool(more)

    def _fail(self, cause: str, position: int | None = None) -> NoReturn:
        position = position or self._position
        if not self._text[position:].strip():
            cause, position = "the file is cut short", len(self._text.rstrip())
        raise InputError(f"{self.place(position)}: not valid JSON: {cause[0].lower()}{cause[1:]}")
