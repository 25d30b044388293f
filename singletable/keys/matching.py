"""The inverse of a template: the values that give a key's text."""

from collections.abc import Iterable
from typing import NamedTuple

from singletable.keys.folding import foldings_in, is_lossless
from singletable.keys.rendering import Texts
from singletable.keys.values import text_check
from singletable.model.modifiers import modifier_named, unquote
from singletable.model.template import Slot, Template, fold

_MAX_STEPS = 20_000
_MAX_PARSES = 16


def _comparable(text: str, template: Template) -> str:
    # Whether a capital sigma becomes a final one depends on its neighbours, which a piece of a key does not show.
    return text.lower().replace("ς", "σ") if template.case == "lower" else fold(text, template.case)


def _rendered(slot: Slot, template: Template, text: str) -> str:
    return _comparable(slot.render(text, template.delimiter), template)


class _SlotReader:
    """A parser for the text of one slot."""

    def __init__(self, slot: Slot, template: Template) -> None:
        self.slot, self.template = slot, template
        value_type = slot.value_type
        self._members = value_type.enum and {
            _rendered(slot, template, text): text for text in reversed(value_type.enum)
        }
        self._fault = text_check(value_type, template.delimiter, folded=not is_lossless(slot, template))
        self._may_hold_delimiter = value_type.definition.may_hold_delimiter and not (slot.escaped or slot.modifier)

    def value(self, piece: str, loose: bool) -> str | None:
        """The canonical text that renders as the piece. With `loose`, it need not match its type."""
        if not piece and self.slot.optional:
            return ""
        if self._members and (member := self._members.get(_comparable(piece, self.template))):
            return member
        text = self._unwrapped(piece)
        if text is None:
            return None
        # The time that stands for a bucket need not be one that the attribute can have.
        if not self._members and (self.slot.is_partial or not self._fault(text)) and self._renders_as(text, piece):
            return text
        return text if loose and (self._may_hold_delimiter or self.template.delimiter not in piece) else None

    def _renders_as(self, text: str, piece: str) -> bool:
        return fold(self.slot.render(text, self.template.delimiter), self.template.case) == piece

    def _unwrapped(self, text: str) -> str | None:
        slot = self.slot
        if slot.escaped and "%" in text:
            text = unquote(text)
        if slot.pad and slot.pad[1] and len(text) <= slot.pad[0]:
            text = text.lstrip(fold(slot.pad[1], self.template.case)) or text[-1:]
        if slot.modifier:
            try:
                text = modifier_named(slot.modifier).read(text, slot.value_type)
            except ValueError:
                return None
        if slot.value_type.width is not None:
            text = text.lstrip("0") or text[-1:]
        if slot.pad and slot.value_type.is_number and text.startswith("."):
            return f"0{text}"
        if (slot.value_type.case or self.template.case) and (own := slot.value_type.definition.case):
            return fold(text, own)
        return text


_Token = str | _SlotReader


class Match(NamedTuple):
    """The values in a key. They are those that all its parses share. It is not `complete` if those differ."""

    values: dict[str, str]
    complete: bool


class Matcher:
    """A parser for the keys of one template."""

    def __init__(self, template: Template) -> None:
        self.template = template
        self._tokens = [
            _comparable(part, template) if isinstance(part, str) else _SlotReader(part, template)
            for part in template.parts
        ]
        self.foldings = foldings_in(template)
        self._names = template.whole_names

    def match(self, key: str, known: Texts, loose: bool = False) -> Match | None:
        """None if no values that agree with `known` give the key, or none were found within the budget of steps."""
        parses, is_cut_short = self._parses(key, [_with_known(token, known) for token in self._tokens], loose)
        if not parses:
            return None
        first, *others = parses
        given = {name: known[name] for name in self._names if name in known}
        if is_cut_short:
            return Match(given, False)
        values = {name: text for name, text in first.items() if all(other[name] == text for other in others)}
        return Match(given | {name: text for name, text in values.items() if text}, len(values) == len(first))

    def _parses(self, key: str, tokens: list[_Token], loose: bool) -> tuple[list[dict[str, str]], bool]:
        """Every way to cut the key into the tokens, depth first, and whether the budget ran out before the last."""
        comparable = key.replace("ς", "σ") if self.template.case == "lower" else key
        if tokens and isinstance(tokens[-1], str) and not comparable.endswith(tokens[-1]):
            return [], False
        parses: list[dict[str, str]] = []
        pending: list[tuple[int, int, dict[str, str]]] = [(0, 0, {})]
        steps = 0
        while pending and steps <= _MAX_STEPS and len(parses) <= _MAX_PARSES:
            position, start, values = pending.pop()
            if position == len(tokens):
                if start == len(key):
                    parses.append(values)
            elif isinstance(token := tokens[position], str):
                if comparable.startswith(token, start):
                    pending.append((position + 1, start + len(token), values))
            else:
                for end in _ends(comparable, start, tokens[position + 1 :]):
                    steps += 1
                    text = token.value(key[start:end], loose)
                    if text is not None and (extended := _with_value(values, token, text)) is not None:
                        pending.append((position + 1, end, extended))
        return parses, bool(pending)


def _with_known(token: _Token, known: Texts) -> _Token:
    if isinstance(token, str) or token.slot.name not in known:
        return token
    try:
        return _rendered(token.slot, token.template, known[token.slot.name])
    except (ValueError, OverflowError):  # What is stored is no time, so it says nothing of its bucket.
        return token


def _ends(key: str, start: int, rest: list[_Token]) -> Iterable[int]:
    """Where a slot that begins at `start` may end, given the tokens after it."""
    literals = [token for token in rest if isinstance(token, str)]
    if len(literals) == len(rest):
        end = len(key) - sum(map(len, literals))
        return [end] if end >= start else []
    if not isinstance(rest[0], str):
        return range(start, len(key) + 1)
    ends = []
    end = key.find(rest[0], start)
    while end >= 0:
        ends.append(end)
        end = key.find(rest[0], end + 1)
    return ends


def _with_value(values: dict[str, str], reader: _SlotReader, text: str) -> dict[str, str] | None:
    """The values with one more, or None if the template has given that attribute another."""
    if reader.slot.is_partial:
        return values
    earlier = values.get(reader.slot.name, text)
    if earlier == text:
        return {**values, reader.slot.name: text}
    same = _rendered(reader.slot, reader.template, earlier) == _rendered(reader.slot, reader.template, text)
    return values if same else None
