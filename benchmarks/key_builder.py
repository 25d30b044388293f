"""The key builder against boto3: building an item against serializing it, and a cold start against `import boto3`."""

import compileall
import tempfile
from datetime import UTC, datetime
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID

from boto3.dynamodb.types import TypeSerializer

from benchmarks._tools import ROOT, cold_seconds, least, seconds_per_call
from benchmarks.schemas import realistic_schema
from singletable.compiler import compile_plan
from singletable.keys import Keys
from singletable.loader import declare, from_document
from singletable.lock import write_lock

SERIALIZER = TypeSerializer()
ULID = "01ARZ3NDEKTSV4RRFFQ69G5FAV"
ORDER = {"customer_id": ULID, "order_id": ULID, "store_id": "oslo", "status": "pending", "total": Decimal("19.90")}
NOON, NOON_TEXT = datetime(2025, 1, 10, 12, tzinfo=UTC), "2025-01-10T12:00:00.000Z"
EVENT = {"event_id": ULID, "city": "Oslo", "venue": "Sentrum", "artist": "Aurora", "status": "on_sale", "title": "Live"}
ITEMS: list[tuple[str, str, str, dict[str, Any]]] = [
    ("an order with one index key", "shop", "Order", ORDER | {"placed_at": NOON_TEXT}),
    ("the same from a datetime", "shop", "Order", ORDER | {"placed_at": NOON}),
    ("an order that is also in a sharded queue", "shop", "Order", ORDER | {"placed_at": NOON, "flagged_at": NOON}),
    ("an event with two index keys", "events", "Event", EVENT | {"starts_at": NOON_TEXT}),
    ("an author with a folded email", "blog", "Author", {"author_id": ULID, "email": "Ann@Example.com", "name": "Ann"}),
]
SMALL = {"id": "7", "owner": "ann", "name": "Big day", "rank": 42, "score": Decimal("9.5"), "at": NOON}
SMALL_ENTITY = {
    "attributes": {
        "id": "id",
        "owner": {"type": "id", "case": "lower"},
        "name": "string",
        "rank": {"type": "integer", "width": 6},
        "score": "number",
        "at": "timestamp",
        "seen_at": "optional timestamp",
    },
    "key": {"partition": "T#{id}", "sort": "T"},
    "patterns": {
        "by_name": {"by": ["owner"], "order": ["name", "id"]},
        "by_rank": {"by": ["owner"], "order": ["rank", "at"]},
        "best": {"by": ["name"], "order": ["score"]},
        "latest": {"order": ["at"], "shards": 8},
        "seen": {"order": ["seen_at"], "shards": 4},
    },
}
SMALL_ITEMS: list[tuple[str, dict[str, Any]]] = [
    ("a small item with four keys: escaped, padded, folded, numeric, sharded", SMALL),
    ("the same with a fifth, from a float and a UUID", SMALL | {"seen_at": NOON, "score": 9.5, "id": UUID(int=7)}),
    ("the same four with two undeclared attributes", SMALL | {"colour": "red", "views": 3}),
]


def main() -> None:
    print("keys.item against boto3's serialization of the same item (target: at most 1)")
    for label, example, entity, values in ITEMS:
        _compare_item(label, Keys.load(ROOT / "examples" / example / f"{example}.lock.json"), entity, values)
    keys = Keys(compile_plan(declare(from_document({"entities": {"T": SMALL_ENTITY}}))).layout)
    for label, values in SMALL_ITEMS:
        _compare_item(label, keys, "T", values)
    _compare_item("the same as it was read back", keys, "T", keys.item("T", SMALL))

    print("A cold start with a 100-entity lock against `import boto3` (target: under 0.2)")
    compileall.compile_dir(ROOT / "singletable", quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.lock.json")
        schema = realistic_schema(99)
        schema["entities"]["T"] = SMALL_ENTITY
        write_lock(path, compile_plan(declare(from_document(schema))).lock)
        load = f"from singletable.keys import Keys; keys = Keys.load({str(path)!r})"
        first_use = f"{load}; keys.item('T', {SMALL | {'score': 9, 'at': NOON_TEXT}!r})"
        for label, statement in (
            ("import and load", load),
            ("and build the first item, which has no target", first_use),
        ):
            ours, theirs = least(partial(cold_seconds, statement), partial(cold_seconds, "import boto3"))
            print(f"  {ours / theirs:.2f}  {label} ({ours * 1e3:.1f} against {theirs * 1e3:.1f} ms)")


def _compare_item(label: str, keys: Keys, entity: str, values: dict[str, Any]) -> None:
    build, serialize = partial(keys.item, entity, values), partial(_serialized, keys.item(entity, values))
    ours, theirs = least(partial(seconds_per_call, build), partial(seconds_per_call, serialize))
    print(f"  {ours / theirs:.2f}  {label} ({ours * 1e6:.1f} against {theirs * 1e6:.1f} µs)")


def _serialized(item: dict[str, Any]) -> dict[str, Any]:
    return {name: SERIALIZER.serialize(value) for name, value in item.items()}
