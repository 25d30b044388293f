"""What case folding, escaping, modifiers and padding do to a language."""

from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import NamedTuple

from singletable.model.attribute import Case, ValueType
from singletable.model.modifiers import MODIFIERS
from singletable.model.template import escape, fold
from singletable.proof.example_chars import awkwardness
from singletable.proof.language import Language, Move
from singletable.proof.patterns import matching
from singletable.regex.chars import ASCII, Chars, cased_letters, chars_of, common, holds, members, without

_ONE_UNIT: Chars = (0, 0x10000)
_TAIL = "%[89AB][0-9A-F]"
_QUOTED_LETTER = (
    f"(%C[2-9A-F]|%D[0-9A-F]|%E0%[AB][0-9A-F]|%E[1-9A-CEF]{_TAIL}|%ED%[89][0-9A-F]"
    f"|(%F0%[9AB][0-9A-F]|%F[1-3]{_TAIL}|%F4%8[0-9A-F]){_TAIL}){_TAIL}"
)
"""The UTF-8 of any one character outside ASCII."""

_Endings = tuple[tuple[str, str], ...]
"""The ways to finish a longer spelling: the text still to read, and the piece of the value that it stands for."""


def blurred(text: str) -> str:
    """Takes the two small sigmas as one letter. Lower-casing then does not depend on a letter's neighbours."""
    return text.replace("ς", "σ")


class Respelling(NamedTuple):
    """A change that is made to each character on its own: escaping, then folding, then blurring."""

    case: Case | None
    escaped_delimiter: str | None = None
    blur: bool = False

    def spellings(self, char: str) -> list[str]:
        text = escape(char, self.escaped_delimiter) if self.escaped_delimiter else char
        options = ["σ", "ς"] if text == "Σ" and self.case == "lower" else [fold(text, self.case)]
        return [blurred(options[0])] if self.blur else options


class Respelt(Language):
    """A language after a `Respelling`. A state is the inner state to reach, and the spelling's endings."""

    def __init__(self, inner: Language, respelling: Respelling) -> None:
        super().__init__((inner.start, ()), inner.limits)
        self._inner = inner
        self._respelling = respelling

    def accepts(self, state: tuple[Hashable, _Endings]) -> bool:
        return not state[1] and self._inner.accepts(state[0])

    def _moves(self, state: tuple[Hashable, _Endings]) -> Iterator[Move]:
        inner, endings = state
        if endings:
            yield from _continue(inner, endings, self.unspent)
            return
        for move in self._inner.moves(inner):
            later = () if self.limits else self._inner.moves(move.target)
            repeats = any(again.target == move.target and again.chars == move.chars for again in later)
            kept, changed = _sort_out(move.chars, self._respelling, repeats)
            yield move._replace(chars=kept, target=(move.target, ()))
            yield from _continue(move.target, tuple([(text, move.source(char)) for text, char in changed]), move.spent)


def _continue(target: Hashable, endings: _Endings, spent: tuple[int, ...]) -> Iterator[Move]:
    by_penalty: dict[int, dict[str, str]] = {}
    longer: dict[str, list[tuple[str, str]]] = {}
    for text, piece in endings:
        if len(text) == 1:
            by_penalty.setdefault(awkwardness(chars_of(piece or "a")), {}).setdefault(text, piece)
        else:
            longer.setdefault(text[0], []).append((text[1:], piece))
    for penalty, pieces in by_penalty.items():
        yield Move(chars_of(pieces), (target, ()), spent, pieces.__getitem__, penalty)
    for char, rest in longer.items():
        yield Move(chars_of(char), (target, tuple(rest)), spent, _nothing)


@lru_cache(maxsize=4096)
def _sort_out(chars: Chars, respelling: Respelling, repeats: bool) -> tuple[Chars, tuple[tuple[str, str], ...]]:
    """The characters that stay as they are, and each new spelling with the character that gives it.

    Where any number of the characters may follow, `SS` is nothing new: two of `S` give it as well as `ß` does.
    """
    changing = common(chars, _changed_by(respelling, chars[-1] <= 128))
    kept = without(chars, changing)

    def is_new(text: str) -> bool:
        return (len(text) > 1 and not repeats) or not all(holds(kept, char) for char in text)

    return kept, tuple([(t, char) for char in members(changing) for t in respelling.spellings(char) if is_new(t)])


@lru_cache(maxsize=64)
def _changed_by(respelling: Respelling, ascii_only: bool) -> Chars:
    suspects = "".join(members(ASCII)) + "ς" + (respelling.escaped_delimiter or "")
    changed = [char for char in suspects if respelling.spellings(char) != [char]]
    if respelling.case and not ascii_only:
        changed += [char for char in cased_letters() if fold(char, respelling.case) != char]
    return chars_of(changed)


def _nothing(char: str) -> str:
    return ""


class Modified(Language):
    """A language after a modifier that spells each character on its own.

    Where some character outside ASCII may come, any may, so it can hold more texts than the slot does. A state is the
    inner state to reach, and then the endings of a spelling, or a state within such a character.
    """

    def __init__(self, inner: Language, modifier: str, value_type: ValueType) -> None:
        super().__init__((inner.start, (), None), inner.limits)
        letter = matching(_QUOTED_LETTER)
        assert letter is not None
        self._inner, self._letter = inner, letter
        self._spellings = {char: MODIFIERS[modifier].write(char, value_type) for char in members(ASCII)}

    def accepts(self, state: tuple[Hashable, _Endings, Hashable]) -> bool:
        return not state[1] and state[2] is None and self._inner.accepts(state[0])

    def _moves(self, state: tuple[Hashable, _Endings, Hashable]) -> Iterator[Move]:
        inner, endings, within = state
        if endings:
            yield from self._spell(inner, endings, self.unspent)
        elif within is not None:
            yield from self._spell_letter(inner, within, self.unspent)
        else:
            for move in self._inner.moves(inner):
                spelt = [(self._spellings[char], move.source(char)) for char in members(common(move.chars, ASCII))]
                yield from self._spell(move.target, tuple(spelt), move.spent)
                if without(move.chars, ASCII):
                    yield from self._spell_letter(move.target, self._letter.start, move.spent)

    def _spell(self, target: Hashable, endings: _Endings, spent: tuple[int, ...]) -> Iterator[Move]:
        for move in _continue(target, endings, spent):
            assert isinstance(move.target, tuple)
            yield move._replace(target=(*move.target, None))

    def _spell_letter(self, target: Hashable, within: Hashable, spent: tuple[int, ...]) -> Iterator[Move]:
        for move in self._letter.moves(within):
            after = None if self._letter.accepts(move.target) else move.target
            yield Move(move.chars, (target, (), after), spent, _nothing, 10)


class OrEmpty(Language):
    """A language, and the empty text."""

    def __init__(self, inner: Language) -> None:
        super().__init__(self, inner.limits)
        self._inner = inner

    def accepts(self, state: Hashable) -> bool:
        return state is self or self._inner.accepts(state)

    def _moves(self, state: Hashable) -> Iterator[Move]:
        yield from self._inner.moves(self._inner.start if state is self else state)


class _InPadding(NamedTuple):
    """A state inside the padding."""

    written: int


class _InValue(NamedTuple):
    """A state inside the value, which needs `missing` more UTF-16 units: exactly if it was padded, else at least."""

    inner: Hashable
    missing: int
    exact: bool


class Padded(Language):
    """Texts filled on the left to a length. Unless `overflows`, none is known to be longer."""

    def __init__(self, inner: Language, length: int, filler: str, *, overflows: bool) -> None:
        super().__init__(_InPadding(0), inner.limits)
        self._inner, self._length, self._filler, self._overflows = inner, length, filler, overflows

    def accepts(self, state: _InPadding | _InValue) -> bool:
        return isinstance(state, _InValue) and not state.missing and self._inner.accepts(state.inner)

    def _moves(self, state: _InPadding | _InValue) -> Iterator[Move]:
        if isinstance(state, _InPadding):
            written = state.written
            if written + 1 < self._length:
                filler = chars_of(self._filler[written % len(self._filler)])
                yield Move(filler, _InPadding(written + 1), self.unspent, _nothing)
            state = _InValue(self._inner.start, self._length - written, exact=written > 0 or not self._overflows)
        for move in self._inner.moves(state.inner):
            for units, chars in ((1, common(move.chars, _ONE_UNIT)), (2, without(move.chars, _ONE_UNIT))):
                if units <= state.missing or not state.exact:
                    target = _InValue(move.target, max(state.missing - units, 0), state.exact)
                    yield move._replace(chars=chars, target=target)
