"""Reads a request's expressions, and the older parameters that say the same. What it cannot read is a ValueError."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from singletable.client.wire import from_wire

_TOKEN = re.compile(r"[#:]?\w+|<=|>=|<>|\S")
_VERBS = ("SET", "REMOVE", "ADD", "DELETE")
_KEYWORDS = ("AND", "OR", "NOT", "BETWEEN", "IN")
_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OPERATORS = {
    "EQ": "=",
    "LT": "<",
    "LE": "<=",
    "GT": ">",
    "GE": ">=",
    "BETWEEN": "BETWEEN",
    "BEGINS_WITH": "begins_with",
}

COMPUTED = object()
"""The value of a change that DynamoDB works out from the item."""

Path = tuple[str, ...]


class Comparison(NamedTuple):
    """A key condition's test of one field."""

    operator: str
    values: tuple[Any, ...]


class Expressions:
    """The expressions of one request, with its placeholders."""

    def __init__(self, request: Mapping[str, Any]) -> None:
        self._request = request

    def key_condition(self) -> dict[str, Comparison]:
        found = {
            field: Comparison(_OPERATORS[old["ComparisonOperator"]], tuple(map(from_wire, old["AttributeValueList"])))
            for field, old in self._request.get("KeyConditions", {}).items()
        }
        tokens = [token for token in self._tokens("KeyConditionExpression") if token not in "(),"]
        while tokens:
            match [token.upper() for token in tokens[:5]]:
                case ["BEGINS_WITH", _, _, *_]:
                    name, operator, values, length = tokens[1], "begins_with", tokens[2:3], 3
                case [_, "BETWEEN", _, "AND", _]:
                    name, operator, values, length = tokens[0], "BETWEEN", tokens[2:5:2], 5
                case [first, sign, _, *_] if sign in _MIRRORED and first.startswith(":"):
                    name, operator, values, length = tokens[2], _MIRRORED[sign], tokens[:1], 3
                case [_, sign, _, *_] if sign in _MIRRORED:
                    name, operator, values, length = tokens[0], sign, tokens[2:3], 3
                case _:
                    raise ValueError("its key condition is malformed")
            if self._name(name) in found or "".join(tokens[length : length + 1]).upper() not in ("", "AND"):
                raise ValueError("its key condition is malformed")
            found[self._name(name)] = Comparison(operator, tuple(map(self._value, values)))
            tokens = tokens[length + 1 :]
        return found

    @cached_property
    def changes(self) -> dict[Path, Any]:
        """The new value at each path that an update changes: None where it is removed, or COMPUTED."""
        found: dict[Path, Any] = {}
        for field, old in self._request.get("AttributeUpdates", {}).items():
            is_put = old.get("Action", "PUT") == "PUT"
            found[(field,)] = None if "Value" not in old else from_wire(old["Value"]) if is_put else COMPUTED
        for verb, tokens in self._actions():
            if verb == "SET":
                sign = tokens.index("=")
                is_given = len(tokens) == sign + 2 and tokens[-1].startswith(":")
                found[self._path(tokens[:sign])] = self._value(tokens[-1]) if is_given else COMPUTED
            elif verb == "REMOVE":
                found[self._path(tokens)] = None
            else:
                found[self._path(tokens[:-1])] = COMPUTED
        return found

    @property
    def changed_fields(self) -> dict[str, Any]:
        """The changes to whole fields."""
        return {path[0]: value for path, value in self.changes.items() if len(path) == 1}

    @property
    def is_conditional(self) -> bool:
        return "ConditionExpression" in self._request or "Expected" in self._request

    def allows_absence(self, fields: Iterable[str]) -> bool:
        """Whether its condition names the absence of one of these, and negates nothing."""
        is_negated = "NOT" in map(str.upper, self._tokens("ConditionExpression"))
        return not is_negated and any(self.expected().get(field, COMPUTED) is None for field in fields)

    def expected(self, *, perhaps: bool = False) -> dict[str, Any]:
        """The values that its condition tests fields for, with None for an absence.

        Under an OR, only absences count, unless `perhaps` is enough.
        """
        tokens = self._tokens("ConditionExpression")
        is_plain = perhaps or {"OR", "NOT"}.isdisjoint(token.upper() for token in tokens)
        found: dict[str, Any] = {}
        for before, first, second, third in zip(["", *tokens], tokens, tokens[1:], tokens[2:], strict=False):
            if first == "attribute_not_exists":
                found[self._name(third)] = found.get(self._name(third)) if perhaps else None
            elif is_plain and before != "." and second == "=" and third.startswith(":"):
                found[self._name(first)] = self._value(third)
        return found

    def fields_read(self) -> set[str]:
        """Those that it returns by name, or filters on."""
        found = {
            field for name in ("AttributesToGet", "QueryFilter", "ScanFilter") for field in self._request.get(name, ())
        }
        for name in ("ProjectionExpression", "FilterExpression"):
            tokens = self._tokens(name)
            for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
                if re.match(r"[#A-Za-z_]", token) and before != "." and after != "(" and token.upper() not in _KEYWORDS:
                    found.add(self._name(token))
        return found

    def _actions(self) -> Iterator[tuple[str, list[str]]]:
        verb, action, depth = "", list[str](), 0
        for token in [*self._tokens("UpdateExpression"), ","]:
            depth += (token == "(") - (token == ")")
            if token.upper() in _VERBS or (token == "," and not depth):
                if action:
                    yield verb, action
                verb, action = verb if token == "," else token.upper(), []
            elif verb:
                action.append(token)
            else:
                raise ValueError("its update expression is malformed")

    def _tokens(self, parameter: str) -> list[str]:
        return _TOKEN.findall(self._request.get(parameter, ""))

    def _path(self, tokens: list[str]) -> Path:
        return tuple(self._name(token) for token in tokens if token not in ".[]")

    def _name(self, token: str) -> str:
        return str(self._placeholder("ExpressionAttributeNames", token)) if token.startswith("#") else token

    def _value(self, token: str) -> Any:
        return from_wire(self._placeholder("ExpressionAttributeValues", token))

    def _placeholder(self, parameter: str, token: str) -> Any:
        if token not in self._request.get(parameter, {}):
            raise ValueError(f"{parameter} lacks {token}")
        return self._request[parameter][token]
