"""DynamoDB expressions. Every name and value is a placeholder, so reserved words and dots stay names."""

from collections.abc import Iterable, Mapping
from typing import Any

from singletable.keys.values import typed
from singletable.model.attribute import Condition, Domain

_IN_OPERANDS = 100


class Expression:
    """The placeholders of one request. They differ from boto3's #n0 and :v0, so a caller can add an Attr condition."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._values: dict[str, Any] = {}

    def name(self, field: str) -> str:
        return self._names.setdefault(field, f"#k{len(self._names)}")

    def value(self, value: object) -> str:
        placeholder = f":k{len(self._values)}"
        self._values[placeholder] = value
        return placeholder

    def equals(self, field: str, value: object) -> str:
        """None stands for a field that is absent or NULL."""
        if value is None:
            return f"(attribute_not_exists({self.name(field)}) OR {self._is_null(field)})"
        return f"{self.name(field)} = {self.value(value)}"

    def clause(self, field: str, domain: Domain, condition: Condition, holds: bool = True) -> str:
        """That a `when` clause holds, or that it does not."""
        if condition.exists and condition.values is not None:
            among = self._among(field, [typed(text, domain) for text in condition.values])
            return f"({among})" if holds else f"NOT ({among})"
        if condition.exists == holds:
            return f"attribute_exists({self.name(field)}) AND NOT {self._is_null(field)}"
        return self.equals(field, None)

    def update(self, key: Mapping[str, Any], changes: Mapping[str, Any], conditions: Iterable[str]) -> dict[str, Any]:
        """update_item's arguments for an item that must exist. A change to None removes the field."""
        sets = [f"{self.name(field)} = {self.value(value)}" for field, value in changes.items() if value is not None]
        removes = [self.name(field) for field, value in changes.items() if value is None]
        actions = [f"{verb} {', '.join(targets)}" for verb, targets in (("SET", sets), ("REMOVE", removes)) if targets]
        return self.request(
            Key=dict(key),
            UpdateExpression=" ".join(actions),
            ConditionExpression=" AND ".join([f"attribute_exists({self.name(next(iter(key)))})", *conditions]),
        )

    def request(self, **arguments: object) -> dict[str, Any]:
        """The arguments and the placeholders, without the empty ones, which DynamoDB refuses."""
        arguments["ExpressionAttributeNames"] = {placeholder: field for field, placeholder in self._names.items()}
        arguments["ExpressionAttributeValues"] = self._values
        return {name: value for name, value in arguments.items() if value not in (None, "", {})}

    def _is_null(self, field: str) -> str:
        return f"attribute_type({self.name(field)}, {self.value('NULL')})"

    def _among(self, field: str, values: list[Any]) -> str:
        if len(values) == 1:
            return self.equals(field, values[0])
        groups = [values[start : start + _IN_OPERANDS] for start in range(0, len(values), _IN_OPERANDS)]
        return " OR ".join(f"{self.name(field)} IN ({', '.join(map(self.value, group))})" for group in groups)
