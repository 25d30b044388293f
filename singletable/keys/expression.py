"""DynamoDB expressions. Every name and value is a placeholder, so reserved words and dots stay names."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from singletable.keys.values import typed
from singletable.model.attribute import Condition, ValueType

_IN_OPERANDS = 100
_EXPRESSION_BYTES = 4096
# Emulators fail on an update without an expression, so one that changes nothing removes a field that no item has.
_NO_CHANGE = {"singletable:nothing": None}


class Clause(NamedTuple):
    """A `Condition` in stored terms: the field is absent, or present, with one of `values` if given."""

    field: str
    exists: bool = True
    values: tuple[Any, ...] | None = None

    @staticmethod
    def of(condition: Condition, field: str, value_type: ValueType) -> "Clause":
        return Clause(
            field, condition.exists, condition.values and tuple(typed(v, value_type) for v in condition.values)
        )

    def holds(self, row: Mapping[str, Any]) -> bool:
        value = row.get(self.field)
        return not self.exists if value is None else self.exists and (self.values is None or value in self.values)


class Increment(NamedTuple):
    """A change that adds to a number inside DynamoDB. An absent one counts as `start`.

    The number is that of the field which is changed, unless `of` names another.
    """

    amount: Any
    start: Any = 0
    of: str | None = None


class Append(NamedTuple):
    """A change that extends a list inside DynamoDB. An absent one counts as `start`."""

    elements: list[Any]
    start: list[Any]


def update_expression(sets: list[str], removes: list[str]) -> str:
    clauses = [f"{verb} {', '.join(targets)}" for verb, targets in (("SET", sets), ("REMOVE", removes)) if targets]
    return " ".join(clauses)


class Expression:
    """A builder of one request's expressions. Its placeholders differ from boto3's, so a caller can add an Attr."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._values: dict[str, Any] = {}

    @staticmethod
    def continuing(request: Mapping[str, Any]) -> "Expression":
        """A builder that has the placeholders of a request which another one built."""
        expression = Expression()
        expression._names = {field: name for name, field in request.get("ExpressionAttributeNames", {}).items()}
        expression._values = dict(request.get("ExpressionAttributeValues", {}))
        return expression

    def name(self, field: str) -> str:
        return self._names.setdefault(field, f"#k{len(self._names)}")

    def value(self, value: object) -> str:
        placeholder = f":k{len(self._values)}"
        self._values[placeholder] = value
        return placeholder

    def exists(self, key: Mapping[str, Any]) -> str:
        """The condition that there is an item with this table key."""
        return f"attribute_exists({self.name(next(iter(key)))})"

    def absent(self, key: Mapping[str, Any]) -> str:
        return f"attribute_not_exists({self.name(next(iter(key)))})"

    def equals(self, field: str, value: object) -> str:
        """None stands for a field that is absent or NULL."""
        if value is None:
            return f"(attribute_not_exists({self.name(field)}) OR {self.has_type(field, 'NULL')})"
        return f"{self.name(field)} = {self.value(value)}"

    def clause(self, clause: Clause, holds: bool = True) -> str:
        field, exists, values = clause
        if exists and values is not None:
            among = self._among(field, values)
            return f"({among})" if holds else f"NOT ({among})"
        if exists == holds:
            return f"attribute_exists({self.name(field)}) AND NOT {self.has_type(field, 'NULL')}"
        return self.equals(field, None)

    def update(self, key: Mapping[str, Any], changes: Mapping[str, Any], conditions: Iterable[str]) -> dict[str, Any]:
        """update_item's arguments for an item that must exist. A change to None removes the field."""
        condition = " AND ".join([self.exists(key), *conditions])
        return self.request(Key=dict(key), UpdateExpression=self.actions(changes), ConditionExpression=condition)

    def actions(self, changes: Mapping[str, Any]) -> str:
        changes = changes or _NO_CHANGE
        sets = [self.assignment(field, value) for field, value in changes.items() if value is not None]
        removes = [self.name(field) for field, value in changes.items() if value is None]
        return update_expression(sets, removes)

    def assignment(self, field: str, value: object) -> str:
        name = self.name(field)
        if isinstance(value, Increment):
            old = self.name(value.of or field)
            return f"{name} = if_not_exists({old}, {self.value(value.start)}) + {self.value(value.amount)}"
        if isinstance(value, Append):
            return (
                f"{name} = list_append(if_not_exists({name}, {self.value(value.start)}), {self.value(value.elements)})"
            )
        return f"{name} = {self.value(value)}"

    def request(self, **arguments: object) -> dict[str, Any]:
        """The arguments and the placeholders, without the empty ones, which DynamoDB refuses."""
        for name, text in arguments.items():
            if name.endswith("Expression") and isinstance(text, str) and len(text) > _EXPRESSION_BYTES:
                raise ValueError(
                    f"the {name} would be {len(text):,} bytes, and DynamoDB's limit is 4 KB: "
                    "it has too many attributes or values for one request"
                )
        arguments["ExpressionAttributeNames"] = {placeholder: field for field, placeholder in self._names.items()}
        arguments["ExpressionAttributeValues"] = self._values
        return {name: value for name, value in arguments.items() if value not in (None, "", {})}

    def has_type(self, field: str, stored_type: str) -> str:
        return f"attribute_type({self.name(field)}, {self.value(stored_type)})"

    def _among(self, field: str, values: tuple[Any, ...]) -> str:
        if len(values) == 1:
            return self.equals(field, values[0])
        groups = [values[start : start + _IN_OPERANDS] for start in range(0, len(values), _IN_OPERANDS)]
        return " OR ".join(f"{self.name(field)} IN ({', '.join(map(self.value, group))})" for group in groups)
