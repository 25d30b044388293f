"""Finds the few keys that may overlap a key, without comparing it with them all.

A key is cut into segments at the delimiter, counted from its start and from its end for as long as no value can hold
one. Each place, such as the start of the second segment, has a trie of what the stored keys have there: literal
text, then a placeholder or the segment's end. A set of stored keys is the bits of an integer, and the candidates are
those that fit in every place. So a placeholder that all keys share costs no more than a literal that they share.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from os.path import commonprefix
from typing import Generic, TypeVar

from singletable.model.template import Template
from singletable.proof.segments import Hint, LengthRange, Place, Segments, segments_of
from singletable.regex.chars import Chars, holds

T = TypeVar("T")

_FEW = 2
"""So few candidates are quicker to prove apart than to sift further."""


class _TrieNode:
    """A node of a radix trie: `label` is the text between its parent and itself."""

    __slots__ = ("below", "children", "label", "stops")

    def __init__(self, label: str = "", below: int = 0) -> None:
        self.label = label
        self.below = below
        self.children: dict[str, _TrieNode] = {}
        self.stops: dict[Chars | None, int] = {}
        """The keys whose literal ends here, by the characters of the placeholder that follows, if any."""

    def add(self, hint: Hint, bit: int) -> None:
        node, rest = self, hint.literal
        while rest:
            child = node.children.get(rest[0])
            if child is None:
                child = node.children[rest[0]] = _TrieNode(rest)
            elif not rest.startswith(child.label):
                child = node.children[rest[0]] = child._split(rest)
            child.below |= bit
            node, rest = child, rest[len(child.label) :]
        node.stops[hint.then] = node.stops.get(hint.then, 0) | bit

    def _split(self, text: str) -> "_TrieNode":
        """A new parent, for as much of the label as the text shares."""
        parent = _TrieNode(commonprefix([text, self.label]), self.below)  # noqa: RUF071
        self.label = self.label.removeprefix(parent.label)
        parent.children[self.label[0]] = self
        return parent

    def fitting(self, hint: Hint) -> int:
        found, node, rest = 0, self, hint.literal
        while rest:
            for then, keys in node.stops.items():
                if then is not None and holds(then, rest[0]):
                    found |= keys
            child = node.children.get(rest[0])
            if child is None:
                return found
            if not rest.startswith(child.label):
                goes_on = hint.then and child.label.startswith(rest) and holds(hint.then, child.label[len(rest)])
                return found | child.below if goes_on else found
            node, rest = child, rest[len(child.label) :]
        for then, keys in node.stops.items():
            if hint.meets(then):
                found |= keys
        if hint.then:
            for char, child in node.children.items():
                if holds(hint.then, char):
                    found |= child.below
        return found


class _Column:
    """One place of the stored keys. It is filled in only when a query needs it."""

    def __init__(self) -> None:
        self.filled = 0
        self.unknown = 0
        self.root = _TrieNode()
        self.spans: dict[LengthRange, int] = {}

    def add(self, known: LengthRange | list[Hint] | None) -> None:
        bit = 1 << self.filled
        self.filled += 1
        if known is None:
            self.unknown |= bit
        elif isinstance(known, LengthRange):
            self.spans[known] = self.spans.get(known, 0) | bit
        else:
            for hint in known:
                self.root.add(hint, bit)

    def fitting(self, known: LengthRange | list[Hint]) -> int:
        found = self.unknown
        if isinstance(known, LengthRange):
            for span, keys in self.spans.items():
                if span.meets(known):
                    found |= keys
        else:
            for hint in known:
                found |= self.root.fitting(hint)
        return found


class KeyTrie(Generic[T]):
    """An index of keys, which finds those that may overlap another."""

    def __init__(self, entries: Iterable[tuple[Sequence[Template], T]] = ()) -> None:
        self._items: list[T] = []
        self._keys: list[Sequence[Template]] = []
        self._columns: dict[tuple[int, Place], _Column] = defaultdict(_Column)
        self._starts: dict[tuple[int, Segments], int] = {}
        self._delimiter = ""
        for templates, item in entries:
            self.add(templates, item)

    def add(self, templates: Sequence[Template], item: T) -> None:
        if templates and not self._delimiter:
            self._delimiter = templates[0].delimiter
        self._keys.append(tuple(templates))
        self._items.append(item)
        self._starts.clear()

    def candidates(self, templates: Sequence[Template], *, prefix: bool = False) -> list[T]:
        """In the order of adding: at least the items for which `overlap(templates, stored)` is not safe."""
        found = self._every()
        keys = [
            segments_of(template, self._delimiter, prefix and position == len(templates))
            for position, template in enumerate(templates if self._delimiter else (), 1)
        ]
        for position, key in enumerate(keys):
            found &= self._starting_alike(position, key)
            if found.bit_count() < _FEW:
                break
        else:
            for position, key in enumerate(keys):
                found = self._sifted(found, position, key, key.other_places())
                if found.bit_count() < _FEW:
                    break
        return [self._items[number] for number in _numbers(found)]

    def _every(self) -> int:
        return (1 << len(self._items)) - 1

    def _starting_alike(self, position: int, key: Segments) -> int:
        """It is remembered, since several rules ask about each partition."""
        if (position, key) not in self._starts:
            self._starts[position, key] = self._sifted(self._every(), position, key, key.starts())
        return self._starts[position, key]

    def _sifted(self, found: int, position: int, key: Segments, places: Iterable[Place]) -> int:
        for place in places:
            if (known := key.at(place)) is not None:
                found &= self._column(position, place).fitting(known)
                if found.bit_count() < _FEW:
                    break
        return found

    def _column(self, position: int, place: Place) -> _Column:
        column = self._columns[position, place]
        for key in self._keys[column.filled :]:
            column.add(segments_of(key[position], self._delimiter, False).at(place) if position < len(key) else None)
        return column


def _numbers(bits: int) -> Iterator[int]:
    digits = f"{bits:b}"[::-1]
    number = digits.find("1")
    while number >= 0:
        yield number
        number = digits.find("1", number + 1)
