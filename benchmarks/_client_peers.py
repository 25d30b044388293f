"""Times one order in each library. `client_speed` runs this in the peers' environment, with `orders` on the path."""

from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import orders
import pydynantic
import pydynox
import pynamodb.attributes
import pynamodb.models
from boto3.dynamodb.types import TypeDeserializer, TypeSerializer
from pydynox.pydynox_core import item_from_dynamo, item_to_dynamo

from benchmarks._tools import least, seconds_per_call

ROUNDS, CALLS, PAGE = 60, 200, 100
VALUES: dict[str, Any] = {
    "customer_id": "01ARZ3NDEKTSV4RRFFQ69G5FAV",
    "order_id": "01BX5ZZKBKACTAV9WEVGEMMVRZ",
    "store": "oslo",
    "status": "paid",
    "email": "ann@example.com",
    "name": "Ann Andersen",
    "note": "Leave it at the door",
    "quantity": 3,
    "points": 1250,
    "total": Decimal("19.90"),
    "is_gift": False,
    "placed_at": datetime(2025, 1, 10, 12, 30, 15, 250_000, tzinfo=UTC),
    "tags": ["fragile", "express"],
    "address": {"street": "Storgata 1", "town": "Oslo"},
}
TEMPLATES = {
    "pk": "CUSTOMER#{customer_id}",
    "sk": "ORDER#{order_id}",
    "gsi1pk": "STORE#{store}",
    "gsi1sk": "{status}#{order_id}",
}
KEYS = {field: template.format(**VALUES) for field, template in TEMPLATES.items()}
TEXTS = ("customer_id", "order_id", "store", "status", "email", "name", "note")

Wire = dict[str, Any]


class Codec(NamedTuple):
    """A library's way from an instance that exists to typed JSON, and from that to a new instance."""

    encode: Callable[[], Wire]
    decode: Callable[[Wire], Any]


def main() -> None:
    codecs = {"boto3": _boto3(), "singletable": _singletable()}
    codecs |= {"PynamoDB": _pynamodb(), "pydynox": _pydynox(), "pydynantic": _pydynantic()}
    calls = []
    for name, (encode, decode) in codecs.items():
        _check(name, encode(), decode(encode()))
        calls += [encode, partial(decode, encode())]
    whole = _whole_calls(codecs["singletable"].encode())
    measures = [partial(seconds_per_call, call, CALLS) for call in calls]
    measures += [partial(seconds_per_call, call, CALLS // items) for call, items, _ in whole.values()]
    seconds = iter(least(*measures, rounds=ROUNDS))
    times = {name: (next(seconds), next(seconds)) for name in codecs}

    print("An item of 14 fields and 4 keys, against boto3's serializer (target: at most 0.6, and below every peer)")
    print(f"  {'':12} {'encode':>15} {'decode':>15}")
    for name, own in times.items():
        print(f"  {name:12}", *map(_figure, own, times["boto3"]))
    print("Whole calls with all their checks, for each item, over a low-level client that answers at once")
    for (label, (_, items, direction)), own in zip(whole.items(), seconds, strict=True):
        print(f"  {_figure(own / items, times['boto3'][direction])}  {label}", flush=True)


def _figure(seconds: float, baseline: float) -> str:
    return f"{seconds / baseline:5.2f} {seconds * 1e6:6.1f} µs"


def _check(name: str, item: Wire, instance: Any) -> None:
    """So that no library is timed on less work than another."""
    if not item.keys() >= VALUES.keys() or any(item[field] != {"S": key} for field, key in KEYS.items()):
        raise AssertionError(f"{name} wrote another item")
    if name != "boto3" and any(getattr(instance, field) != VALUES[field] for field in (*TEXTS, "placed_at", "tags")):
        raise AssertionError(f"{name} read another item")


def _boto3() -> Codec:
    """It is given the keys and the time as text, and builds no instance."""
    item = VALUES | KEYS | {"placed_at": "2025-01-10T12:30:15.250Z"}
    serialize, deserialize = TypeSerializer().serialize, TypeDeserializer().deserialize
    return Codec(
        lambda: {name: serialize(value) for name, value in item.items()},
        lambda wire: {name: deserialize(value) for name, value in wire.items()},
    )


def _singletable() -> Codec:
    entity, order = orders._SCHEMA.entities["Order"], orders.Order(**VALUES)
    return Codec(lambda: entity.encode(order), lambda wire: entity.decode(wire))


def _whole_calls(item: Wire) -> dict[str, tuple[Callable[[], object], int, int]]:
    """Each with its number of items, and its baseline: 0 for boto3's encoding, and 1 for its decoding."""
    page = {"Items": [item] * PAGE, "ScannedCount": PAGE}
    client = SimpleNamespace(query=lambda **_: page, get_item=lambda **_: {"Item": item})
    client.put_item = client.update_item = lambda **_: {}
    db, order = orders.Client("table", client=client), orders.Order(**VALUES)
    table, account = db.order, partial(db.collections.account, customer_id=order.customer_id)
    get = partial(table.get, customer_id=order.customer_id, order_id=order.order_id)
    if not list(table.query.in_store(store="oslo")) == list(account()) == [get()] * PAGE == [order] * PAGE:
        raise AssertionError("the client read other items")
    return {
        f"a query of {PAGE} items, against decoding": (lambda: list(table.query.in_store(store="oslo")), PAGE, 1),
        "the same of a collection, which tells its entities apart": (lambda: list(account()), PAGE, 1),
        "get, against decoding": (get, 1, 1),
        "create, against encoding": (partial(table.create, order), 1, 0),
        "put, against encoding": (partial(table.put, order), 1, 0),
    }


def _pynamodb() -> Codec:
    """It has no templates, so it is given the keys."""
    kinds = pynamodb.attributes
    members = {name: kinds.UnicodeAttribute(hash_key=name == "pk", range_key=name == "sk") for name in (*KEYS, *TEXTS)}
    members |= {name: kinds.NumberAttribute() for name in ("quantity", "points", "total")}
    members |= {"is_gift": kinds.BooleanAttribute(), "placed_at": kinds.UTCDateTimeAttribute()}
    members |= {"tags": kinds.ListAttribute(), "address": kinds.MapAttribute()}
    model = type("Order", (pynamodb.models.Model,), members | {"Meta": type("Meta", (), {"table_name": "table"})})
    order = model(**VALUES | KEYS | {"total": float(VALUES["total"])})
    return Codec(lambda: order.serialize(), lambda wire: model.from_raw_data(wire))


def _pydynox() -> Codec:
    """It builds the keys with the instance, which is not timed."""
    kinds = pydynox.attributes
    members = {
        field: kinds.StringAttribute(partition_key=field == "pk", sort_key=field == "sk", template=template)
        for field, template in TEMPLATES.items()
    }
    members |= {name: kinds.StringAttribute() for name in TEXTS}
    members |= {name: kinds.NumberAttribute() for name in ("quantity", "points", "total")}
    members |= {"is_gift": kinds.BooleanAttribute(), "placed_at": kinds.DatetimeAttribute()}
    members |= {"tags": kinds.ListAttribute(), "address": kinds.MapAttribute()}
    model = type("Order", (pydynox.Model,), members | {"model_config": pydynox.ModelConfig(table="table")})
    order = model(**VALUES | {"total": float(VALUES["total"])})
    return Codec(lambda: item_to_dynamo(order.to_dict()), lambda wire: model.from_dict(item_from_dynamo(wire)))


def _pydynantic() -> Codec:
    indexes = {"gsi1": {"pk": "gsi1pk", "sk": "gsi1sk"}}
    table = pydynantic.Table(name="table", pk="pk", sk="sk", indexes=indexes, client=object())

    class Order(pydynantic.Entity, table=table, name="order"):
        __annotations__ = {name: type(value) for name, value in VALUES.items()}

        class Meta:
            primary = pydynantic.key(pk=TEMPLATES["pk"], sk=TEMPLATES["sk"])
            in_store = pydynantic.key(index="gsi1", pk=TEMPLATES["gsi1pk"], sk=TEMPLATES["gsi1sk"])

    order = Order(**VALUES)
    return Codec(lambda: order.to_dynamo(), lambda wire: Order.from_dynamo(wire))


if __name__ == "__main__":
    main()
