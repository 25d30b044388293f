"""Chooses among the values that a search found, and makes them pleasant to read."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice, product

from singletable.model.attribute import ValueType
from singletable.model.template import Template
from singletable.proof.values import admits, sample
from singletable.proof.verdict import Verdict

LEFT, RIGHT = 0, 1
ItemAttribute = tuple[int, str]
"""An attribute of the left or of the right item."""
Values = dict[ItemAttribute, str]

_COMBINATIONS = 32


class ExampleChooser:
    """A chooser of two items' values. `shows` says whether they are an example, by rendering the real templates."""

    def __init__(
        self,
        left: Sequence[Template],
        right: Sequence[Template],
        shows: Callable[[dict[str, str], dict[str, str]], bool],
    ) -> None:
        self._shows = shows
        self.value_types: dict[ItemAttribute, tuple[ValueType, str]] = {
            (side, slot.name): (slot.value_type, template.delimiter)
            for side, templates in enumerate((left, right))
            for template in templates
            for slot in template.slots
        }

    def admits(self, owner: ItemAttribute, value: str) -> bool:
        value_type, delimiter = self.value_types[owner]
        return admits(value_type, value, delimiter)

    def holds(self, values: Values) -> bool:
        return all(self.admits(owner, value) for owner, value in values.items()) and self._shows(*items_of(values))

    def choose(self, candidates: Mapping[ItemAttribute, Collection[str]]) -> Values | None:
        """One value for each attribute that makes an example. An attribute with no candidates is free."""
        options = [candidates.get(owner) or [sample(*self.value_types[owner])] for owner in self.value_types]
        choices = (dict(zip(self.value_types, choice, strict=True)) for choice in product(*options))
        return next(filter(self.holds, islice(choices, _COMBINATIONS)), None)

    def verdict(self, values: Values, keep: Collection[ItemAttribute] = ()) -> Verdict:
        """Swaps the search's values for plausible ones wherever the example survives it."""
        done = set(keep)
        turns: dict[str, int] = {}
        for owner in sorted(values, key=lambda owner: self.value_types[owner][0].definition.free):
            if owner not in done:
                kind = self.value_types[owner][0].type
                for changed in self._swaps(values, owner, turns.get(kind, 0), done):
                    if self.holds(values | changed):
                        values = values | changed
                        done.update(other for other in changed if len(changed[other]) == len(changed[owner]))
                        turns[kind] = turns.get(kind, 0) + 1
                        break
        for owner in values:
            if not (values[owner][0] + values[owner][-1]).isalnum():
                values = next(filter(self.holds, _completed(values, values[owner])), values)
        return Verdict("unsafe", *items_of(values))

    def _swaps(self, values: Values, owner: ItemAttribute, nth: int, done: set[ItemAttribute]) -> Iterator[Values]:
        old = values[owner]
        equal = [other for other in values if values[other] == old and other not in done]
        namesakes = [other for other in equal if other[1] == owner[1]]
        inside = [other for other in values if old.lower() in values[other].lower() and other not in done]
        for group in (namesakes, *([owner, other] for other in equal if other[0] != owner[0]), equal):
            for member in group:
                yield dict.fromkeys(group, sample(*self.value_types[member], nth))
        new = sample(*self.value_types[owner], nth)
        for group in (*([owner, other] for other in inside if other[0] != owner[0]), inside):
            yield {other: _replaced(values[other], old, new) for other in group}


def _replaced(text: str, old: str, new: str) -> str:
    for case in (str, str.lower, str.upper):
        if case(old) in text:
            return text.replace(case(old), case(new), 1)
    return text


def _completed(values: Values, old: str) -> Iterator[Values]:
    """`a#b` reads better than `a#`."""
    yield {owner: _wrapped(value) for owner, value in values.items()}
    for new in (_wrapped(old), old + "b"):
        yield {owner: new if value == old else value for owner, value in values.items()}


def _wrapped(text: str) -> str:
    return "b" * (not text[0].isalnum()) + text + "b" * (not text[-1].isalnum())


def items_of(values: Values) -> tuple[dict[str, str], dict[str, str]]:
    left, right = ({name: text for (side, name), text in values.items() if side == own} for own in (LEFT, RIGHT))
    return left, right
