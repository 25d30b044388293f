"""Key templates: literal text around typed slots, and the one definition of the text that they render."""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from functools import cache
from typing import NamedTuple

from singletable.model.attribute import Case, KeyType, ValueType
from singletable.model.modifiers import modifier_named, tells_apart

SHARD = "$shard"
"""The slot that holds a shard's number. No attribute may have this name."""

_TOKEN = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]|[^{}]+")


class TemplateError(ValueError):
    """The error for a malformed template."""


class Slot(NamedTuple):
    """A value inside a key. It carries its type, so that a stored key keeps its meaning when the attribute changes.

    `pad` is the (length, filler) of a library that left-pads any value and, unlike `width`, does not constrain it.
    `modifier` is a name for `modifier_named`. An `optional` slot is written as nothing where its value is absent.
    """

    name: str
    value_type: ValueType
    escaped: bool = False
    pad: tuple[int, str] | None = None
    modifier: str = ""
    optional: bool = False

    @property
    def units(self) -> str:
        """Of a bucket, the parts of its time that it shows."""
        return modifier_named(self.modifier).units if self.modifier else ""

    @property
    def is_partial(self) -> bool:
        """Whether it is a bucket that many values share, so that it does not give its value back."""
        return bool(self.units) and not tells_apart(self.units, self.value_type)

    @property
    def suffix(self) -> str:
        """What follows its name in a template, before any `:escaped`."""
        return "?" * self.optional + (self.modifier and f":{self.modifier}")

    @property
    def added_spelling(self) -> dict[str, object]:
        """Its modifier, `?` and time format, where it has them. Keys that differ in these are different keys."""
        found = {
            "modifier": self.modifier,
            "optional": self.optional,
            "format": not self.units and self.value_type.format,
        }
        return {name: value for name, value in found.items() if value}

    def renamed(self, name: str) -> "Slot":
        return Slot(name, *self[1:])  # The proofs call it for every slot, and `_replace` is far slower.

    def render(self, text: str, delimiter: str) -> str:
        """What a value's canonical text becomes inside a key."""
        if self.optional and not text:
            return ""
        text = fold(text, self.value_type.case)
        if self.value_type.width is not None:
            text = text.rjust(self.value_type.width, "0")
        if self.modifier:
            text = modifier_named(self.modifier).write(text, self.value_type)
        if self.pad is not None:
            length, filler = self.pad
            # JavaScript's padStart, which counts UTF-16 units.
            missing = max(0, length - len(text.encode("utf-16-le", "surrogatepass")) // 2)
            text = (filler * missing)[:missing] + text
        return escape(text, delimiter) if self.escaped else text


class Template(NamedTuple):
    """A key's literals and slots. `Template.of` and `parse_template` leave no literal empty or next to another."""

    parts: tuple[str | Slot, ...]
    case: Case | None = None
    delimiter: str = "#"

    @staticmethod
    def of(parts: Iterable[str | Slot], case: Case | None = None, delimiter: str = "#") -> "Template":
        """Joins neighbouring literals, and turns the slots of `const` attributes into literals."""
        joined: list[str | Slot] = []
        for part in parts:
            if isinstance(part, Slot) and part.value_type.const is not None and _is_writable(part):
                part = part.render(part.value_type.const, delimiter)
            if isinstance(part, str) and joined and isinstance(joined[-1], str):
                joined[-1] += part
            elif part:
                joined.append(part)
        return Template(tuple(joined), case, delimiter)

    @property
    def slots(self) -> tuple[Slot, ...]:
        return tuple([part for part in self.parts if isinstance(part, Slot)])

    @property
    def names(self) -> tuple[str, ...]:
        """The attributes in it, each once, in order. The shard is not an attribute."""
        return tuple({part.name: None for part in self.parts if isinstance(part, Slot) and part.name != SHARD})

    @property
    def required_names(self) -> tuple[str, ...]:
        """The attributes without which it cannot be written."""
        return tuple({slot.name: None for slot in self.slots if slot.name != SHARD and not slot.optional})

    @property
    def whole_names(self) -> tuple[str, ...]:
        """The attributes of which it holds more than a bucket."""
        return tuple({slot.name: None for slot in self.slots if slot.name != SHARD and not slot.is_partial})

    @property
    def outline(self) -> tuple[str | None, ...]:
        """Its literals, with None for each slot."""
        return tuple([part if isinstance(part, str) else None for part in self.parts])

    @property
    def leading_literal(self) -> str:
        return self.parts[0] if self.parts and isinstance(self.parts[0], str) else ""

    @property
    def natural_type(self) -> KeyType:
        """Exactly one number without a width is a Number key."""
        only = self.parts[0] if len(self.parts) == 1 else None
        is_bare = isinstance(only, Slot) and not only.modifier and only.value_type.width is None
        return "N" if is_bare and self.slots[0].value_type.is_number else "S"

    @property
    def text(self) -> str:
        """As a schema spells it."""
        return "".join(_spell(part) for part in self.parts)

    def render(self, texts: Mapping[str, str]) -> str:
        """The key for these canonical texts, which are taken to match their types."""
        pieces = [
            p
            if isinstance(p, str)
            else p.render((texts.get(p.name) or "") if p.optional else texts[p.name], self.delimiter)
            for p in self.parts
        ]
        return fold("".join(pieces), self.case)

    def up_to(self, given: Iterable[str], buckets: Container[str] = ()) -> "Template":
        """The template up to the first slot that is not given. Of `buckets`, only the partial slots are."""
        known = {SHARD, *given}
        for position, part in enumerate(self.parts):
            if isinstance(part, Slot) and part.name not in known and not (part.name in buckets and part.is_partial):
                return Template(self.parts[:position], self.case, self.delimiter)
        return self

    def map_slots(self, change: Callable[[Slot], Slot]) -> "Template":
        parts = (part if isinstance(part, str) else change(part) for part in self.parts)
        return Template.of(parts, self.case, self.delimiter)


def parse_template(
    text: str,
    type_of: Callable[[str], ValueType],
    case: Case | None = None,
    delimiter: str = "#",
    is_name: Callable[[str], bool] = lambda _: False,
) -> Template:
    """Raises TemplateError for bad syntax; what `type_of` raises for an unknown name passes through.

    A `:` or `?` is part of an attribute's name where `is_name` says so.
    """
    parts: list[str | Slot] = []
    for token in _TOKEN.finditer(text):
        if token[1] is not None:
            parts.append(_parse_slot(token[1], type_of, is_name))
        elif token[0] in ("{", "}"):
            raise TemplateError(f'an unmatched "{token[0]}"; write "{token[0] * 2}" for a literal brace')
        else:
            parts.append(token[0][0] if token[0] in ("{{", "}}") else token[0])
    return Template.of(parts, case, delimiter)


def _parse_slot(text: str, type_of: Callable[[str], ValueType], is_name: Callable[[str], bool]) -> Slot:
    if text.endswith(":escaped?") and not is_name(text):
        text = text.removesuffix(":escaped?") + "?:escaped"
    body = text.removesuffix(":escaped")
    name = body if is_name(body) else _name_before_suffix(body, is_name)
    if not name:
        raise TemplateError(f'"{{{text}}}" names no attribute')
    optional, modifier = _parse_suffix(body[len(name) :], name, text) if name != body else (False, "")
    return Slot(name, type_of(name), body != text, None, modifier, optional)


def _parse_suffix(suffix: str, name: str, text: str) -> tuple[bool, str]:
    """Whether the slot is optional, and its modifier."""
    optional = suffix.startswith("?") or suffix.endswith("?")
    modifier = suffix.removeprefix("?").removesuffix("?")
    if modifier and (modifier[0] != ":" or len(modifier) == 1):
        raise TemplateError(f'"{{{text}}}" must be an attribute, then perhaps "?", then perhaps ":" and a modifier')
    if modifier:
        try:
            modifier_named(modifier[1:])
        except ValueError as error:
            raise TemplateError(f"{error}, as in {{{name}:escaped}}" if "%" not in modifier else str(error)) from None
    return optional, modifier[1:]


def _name_before_suffix(body: str, is_name: Callable[[str], bool]) -> str:
    """The longest start that is a name, or else the shortest."""
    starts = [body[:end] for end, char in enumerate(body) if char in ":?"]
    return next(filter(is_name, reversed(starts)), starts[0] if starts else body)


def _is_writable(slot: Slot) -> bool:
    return not slot.modifier or modifier_named(slot.modifier).takes(slot.value_type)


def shard_slot(shards: int) -> Slot:
    return Slot(SHARD, ValueType("integer", enum=tuple(sorted(str(number) for number in range(shards)))))


def fold(text: str, case: Case | None) -> str:
    if case is None:
        return text
    return text.lower() if case == "lower" else text.upper()


def escape(text: str, delimiter: str) -> str:
    """Percent-encodes the delimiter and every character up to `%`, so that a following `#` sorts before any text."""
    return text.translate(_escapes(delimiter))


@cache
def _escapes(delimiter: str) -> dict[int, str]:
    chars = (*map(chr, range(ord("%") + 1)), delimiter)
    return {ord(char): "".join(f"%{byte:02X}" for byte in char.encode()) for char in chars}


def _spell(part: str | Slot) -> str:
    if isinstance(part, str):
        return part.replace("{", "{{").replace("}", "}}")
    return f"{{{part.name}{part.suffix}{':escaped' * part.escaped}}}"
