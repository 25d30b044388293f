"""The update expression of a `put`, which takes typed values as they are."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from singletable.client.wire import Wire
from singletable.keys.expression import Expression
from singletable.keys.rendering import Item

# DynamoDB's 4 KB of expression would hold twice as many, but moto, on which applications test, does not.
_MOST_FIELDS = 120


class Actions(NamedTuple):
    """An update expression, and those of its placeholders that are no `Expression`'s."""

    text: str
    names: dict[str, str]
    values: Wire

    def add_placeholders(self, request: dict[str, Any]) -> None:
        for argument, own in (("ExpressionAttributeNames", self.names), ("ExpressionAttributeValues", self.values)):
            if own:
                request[argument] = request.get(argument, {}) | own


class Assignments:
    """The fields that an entity's `put` sets or removes: its attributes and keys, but for the table key."""

    def __init__(self, fields: Sequence[str]) -> None:
        self.are_too_many = len(fields) > _MOST_FIELDS
        codes = {field: f"a{number}" for number, field in enumerate(fields)}
        self._names = {f"#{code}": field for field, code in codes.items()}
        self._texts = {field: (f"#{code}", f":{code}", f"#{code} = :{code}") for field, code in codes.items()}

    def __contains__(self, field: str) -> bool:
        return field in self._texts

    def of(self, item: Wire, expression: Expression, more: Item) -> Actions:
        """`more` are further changes, which set fields."""
        sets, removes, values = [expression.assignment(*change) for change in more.items()], [], {}
        for field, (name, value, assignment) in self._texts.items():
            if field in item:
                values[value] = item[field]
                sets.append(assignment)
            else:
                removes.append(name)
        actions = [f"{verb} {', '.join(targets)}" for verb, targets in (("SET", sets), ("REMOVE", removes)) if targets]
        return Actions(" ".join(actions) or expression.actions({}), self._names, values)
