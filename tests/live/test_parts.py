from decimal import Decimal

import pytest
from boto3.dynamodb.types import TypeSerializer

from singletable.client.wire import plain_item, wire_item
from singletable.keys.sizes import size_of
from singletable.live import pace
from singletable.live.tally import Fault, Tally


def test_values_are_typed_as_boto3_types_them():
    item = {"s": "é", "n": Decimal("1.5"), "b": b"\0", "t": True, "z": None, "l": [{"m": 1}], "ss": {"a"}, "ns": {2}}
    assert wire_item(item) == TypeSerializer().serialize(item)["M"]
    assert plain_item(wire_item(item)) == item


def test_a_maps_size_is_its_names_and_values():
    assert size_of({"é": "abc", "n": Decimal("1200"), "l": [True, "x"]}) == 3 + (1 + 2 + 3) + (1 + 1 + 2) + (
        1 + 1 + 3 + 2 + 2
    )


def test_a_tally_does_not_grow_with_the_table():
    tally, fault = Tally(), Fault("missing-key", "Order", ("gsi1pk",))
    for number in reversed(range(1000)):
        tally.record(fault, f"{number:03}")
    assert (tally.faults, tally.examples) == ({fault: 1000}, {fault: ["000", "001", "002"]})


def test_turns_are_evenly_spaced_and_not_saved_up(monkeypatch):
    now, waits, limited = 100.0, [], pace.Pace(rate=4)
    monkeypatch.setattr(pace, "monotonic", lambda: now)
    monkeypatch.setattr(limited._stopping, "wait", waits.append)
    for now in (100.0, 100.0, 100.0, 200.0, 200.0):  # noqa: B007
        limited.take_turn()
    assert waits == [0, 0.25, 0.5, 0, 0.25]
    limited.stop()
    with pytest.raises(pace.Stopped):
        limited.take_turn()
