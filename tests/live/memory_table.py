"""A table in memory behind the low-level client's methods, quick enough for thousands of interleavings."""

import re
from decimal import Decimal
from functools import cache

from boto3.dynamodb.types import TypeDeserializer
from botocore.exceptions import ClientError

_TOKEN = re.compile(r"[#:]?\w+|<>|<=|>=|\S")
_ASSIGNMENT = re.compile(r"(#\w+) = (?:(?:list_append\()?if_not_exists\((#\w+), (:\w+)\)(?: \+|,) )?(:\w+)")
_plain = TypeDeserializer().deserialize


def refusal(code, **more):
    return ClientError({"Error": {"Code": code}, "ResponseMetadata": {"RetryAttempts": 0}, **more}, "write")


class MemoryTable:
    def __init__(self):
        self.items = {}

    def get_item(self, Key, **_):
        return {"Item": self.items[_id(Key)]} if _id(Key) in self.items else {}

    def scan(self, **_):
        return {"Items": [self.items[key] for key in sorted(self.items)]}

    def put_item(self, **request):
        return self._alone("Put", request)

    def update_item(self, **request):
        return self._alone("Update", request)

    def delete_item(self, **request):
        return self._alone("Delete", request)

    def transact_write_items(self, TransactItems, **_):
        actions = [pair for action in TransactItems for pair in action.items()]
        assert len({_target(request) for _, request in actions}) == len(actions), "an item is touched twice"
        failures = [self._failure(request) for _, request in actions]
        if any(failure is not None for failure in failures):
            reasons = [
                {"Code": "None"} if one is None else {"Code": "ConditionalCheckFailed", **one} for one in failures
            ]
            raise refusal("TransactionCanceledException", CancellationReasons=reasons)
        for kind, request in actions:
            self._apply(kind, request)
        return {}

    def _alone(self, kind, request):
        if (failure := self._failure(request)) is not None:
            raise refusal("ConditionalCheckFailedException", **failure)
        self._apply(kind, request)
        return {"Attributes": self.items[_target(request)]} if request.get("ReturnValues") == "ALL_NEW" else {}

    def _failure(self, request):
        item = self.items.get(_target(request))
        if not (text := request.get("ConditionExpression")) or eval(_condition(text), _scope(request, item or {})):
            return None
        return {"Item": item} if item and "ReturnValuesOnConditionCheckFailure" in request else {}

    def _apply(self, kind, request):
        key = _target(request)
        if kind == "Put":
            self.items[key] = request["Item"]
        elif kind == "Delete":
            self.items.pop(key, None)
        elif kind == "Update":
            item = dict(self.items.get(key, request["Key"]))
            names, values = request["ExpressionAttributeNames"], request.get("ExpressionAttributeValues")
            sets, _, removes = request["UpdateExpression"].partition("REMOVE")
            before = dict(item)
            for name, old, start, value in _ASSIGNMENT.findall(sets):
                old, new = old and before.get(names[old], values[start]), values[value]
                if old:
                    new = (
                        {"L": old["L"] + new["L"]} if "L" in old else {"N": str(Decimal(old["N"]) + Decimal(new["N"]))}
                    )
                item[names[name]] = new
            for name in re.findall(r"#\w+", removes):
                item.pop(names[name], None)
            self.items[key] = item


def _id(row):
    return row["pk"]["S"], row["sk"]["S"]


def _target(request):
    return _id(request.get("Key") or request["Item"])


@cache
def _condition(text):
    """NOT, AND and OR bind as in Python."""
    text = re.sub(r"(#\w+) BETWEEN (:\w+) AND (:\w+)", r"between(\1, \2, \3)", text)
    text = re.sub(r"(#\w+(?:\[\d+\])?) = ([#:]\w+)", r"equal(\1, \2)", text)
    text = re.sub(r"(#\w+)\[(\d+)\] ([<>]=?) (:\w+)", r"text(\1[\2]) \3 text(\4)", text)
    text = re.sub(r"(#\w+)\[(\d+)\]", r"element(\1, \2)", text)
    words = [f"operand({word!r})" if word[0] in "#:" else word.lower() for word in _TOKEN.findall(text)]
    return compile(" ".join(words), "condition", "eval")


def _scope(request, item):
    names, values = request.get("ExpressionAttributeNames", {}), request.get("ExpressionAttributeValues", {})
    return {
        "operand": lambda word: item.get(names[word]) if word[0] == "#" else values[word],
        "equal": lambda one, other: None not in (one, other) and _plain(one) == _plain(other),
        "element": lambda one, position: one["L"][position] if position < len(one["L"]) else None,
        "text": lambda one: one["S"],
        "contains": lambda one, element: element in one["L"],
        "between": lambda one, low, high: "N" in (one or {}) and _plain(low) <= _plain(one) <= _plain(high),
        "attribute_exists": lambda one: one is not None,
        "attribute_not_exists": lambda one: one is None,
        "attribute_type": lambda one, kind: one is not None and kind["S"] in one,
    }
