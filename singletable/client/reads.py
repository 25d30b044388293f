"""Reads items by their keys."""

from collections.abc import Sequence
from typing import Any

from singletable.client.entities import Entities, KeyId
from singletable.client.errors import ConflictError
from singletable.client.steps import ATTEMPTS, Call, Pause, Steps
from singletable.client.wire import PlainView, Wire, wire_item
from singletable.keys.rendering import Item

_BATCH = 100


def read_item(table: str, key: Item, consistent: bool = True) -> Steps[Wire | None]:
    response = yield Call("get_item", {"TableName": table, "Key": wire_item(key), "ConsistentRead": consistent})
    return response.get("Item") or None


def read_items(table: str, entities: Entities, keys: Sequence[Item], **options: Any) -> Steps[dict[KeyId, Wire]]:
    """The items that exist, by `Entities.key_of`. The keys must differ."""
    found: dict[KeyId, Wire] = {}
    for start in range(0, len(keys), _BATCH):
        pending, fruitless = [wire_item(key) for key in keys[start : start + _BATCH]], 0
        while pending:
            response = yield Call("batch_get_item", {"RequestItems": {table: {"Keys": pending, **options}}})
            # The table may have been given as an ARN, so its name in the response is not relied on.
            for items in response.get("Responses", {}).values():
                found |= {entities.key_of(PlainView(item)): item for item in items}
            left = [key for request in response.get("UnprocessedKeys", {}).values() for key in request["Keys"]]
            pending, fruitless = left, 0 if len(left) < len(pending) else fruitless + 1
            if fruitless == ATTEMPTS:
                raise ConflictError(f"DynamoDB left {len(left)} keys unread in {ATTEMPTS} attempts: it is throttling")
            if pending:
                yield Pause(fruitless)
    return found
