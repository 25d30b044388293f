"""The requests of a real client, as IAM is asked about them."""

import re
from typing import NamedTuple

import yaml

from tests.support.planning import plan_of

ARN = "arn:aws:dynamodb:us-east-1:111122223333:table/app"
_IN_TRANSACTIONS = {"Put": "PutItem", "Update": "UpdateItem", "Delete": "DeleteItem"}


class Request(NamedTuple):
    action: str
    partitions: tuple[str, ...] = ()
    index: str | None = None


def planned(text, lock=None):
    plan = plan_of(yaml.safe_load(text), lock)
    assert not plan.errors, "\n".join(map(str, plan.errors))
    return plan


class Recorder:
    """A low-level client that notes each request."""

    def __init__(self, client, table):
        self._client, self._table, self._seen = client, table, set()

    def take(self):
        seen, self._seen = self._seen, set()
        return seen

    def __getattr__(self, method):
        send = getattr(self._client, method)

        def call(**arguments):
            self._seen.update(self._requests(method.title().replace("_", ""), arguments))
            return send(**arguments)

        return call

    def _requests(self, action, arguments):
        if action == "TransactWriteItems":
            for ((kind, own),) in map(dict.items, arguments["TransactItems"]):
                yield from self._requests(_IN_TRANSACTIONS.get(kind, "ConditionCheckItem"), own)
        elif action == "Query":
            index = self._table.index_named(arguments.get("IndexName"))
            fields = index.partition if index else [self._table.partition]
            names, values = arguments["ExpressionAttributeNames"], arguments["ExpressionAttributeValues"]
            equal = {
                names[n]: values[v] for n, v in re.findall(r"(#\w+) = (:\w+)", arguments["KeyConditionExpression"])
            }
            yield Request(action, tuple(equal[fields[0].name].values()), index and index.name)
        else:
            batches = arguments.get("RequestItems", {"": {"Keys": [arguments.get("Key") or arguments.get("Item")]}})
            keys = [key[self._table.partition.name] for batch in batches.values() for key in batch["Keys"]]
            yield Request(action, tuple(text for key in keys for text in key.values()))
