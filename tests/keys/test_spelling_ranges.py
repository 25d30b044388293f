"""Ranges over time formats, modifiers and optional slots, against a plain filter. Each key also reads back."""

import random
from datetime import UTC, date, datetime, time

import pytest

from singletable.model.attribute import ValueType
from tests.keys.building import entity, written
from tests.keys.test_bounds import table_of
from tests.proof.spellings import KSUIDS, STORED, TIMES, WORDS, moment
from tests.support.planning import keys_of, plan_of

FAR = [datetime(1, 1, 1, tzinfo=UTC), datetime(1999, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)]


def keys_with(spec, slot, delimiter, after, order):
    pattern = written("ALL", f"V{delimiter}{slot}{after and delimiter + after}", **({"order": ["v"]} if order else {}))
    entities = {"T": entity({"v": spec}, "{id}", all=pattern)}
    plan = plan_of({"name": "test", "table": {"delimiter": delimiter}, "entities": entities})
    assert not plan.errors, (slot, delimiter, after)
    return keys_of(plan)


def stored(keys, values):
    items = [keys.item("T", {"id": f"i{number}", "v": value}) for number, value in enumerate(values)]
    assert [keys.inspect(item).problems for item in items] == [()] * len(items)
    return items


def check_ranges(keys, items, bounds, is_within, rank=None):
    rng, compared = random.Random(0), 0
    for _ in range(30):
        given = {name: rng.choice(bounds) for name in rng.choice([["start"], ["end"], ["start", "end"]])}
        rows = keys.query("T.all", **given).run(table_of(items))
        wanted = [item["id"] for item in items if "v" in item and is_within(item["v"], **given)]
        assert sorted(row["id"] for row in rows) == sorted(wanted), (keys.layout.access_paths["T.all"].key.sort, given)
        if rank:
            assert [rank(row["v"]) for row in rows] == sorted(rank(row["v"]) for row in rows)
        compared += len(rows)
    assert compared > 20


@pytest.mark.parametrize("format", STORED, ids=lambda format: format or "millis")
@pytest.mark.parametrize("slot", ["{v}", "{v:epoch}", "{v:%Y-%m}", "{v:%G-W%V}", "{v:%F}#{v}", "{v:escaped}", "{v?}"])
def test_times(format, slot):
    rng, value_type = random.Random(f"{format}{slot}"), ValueType("timestamp", format=format)
    spec = {"type": "timestamp", "format": format or "millis", "optional": "?" in slot}
    is_ordered = slot in ("{v}", "{v:%F}#{v}", "{v?}")
    keys = keys_with(spec, slot, rng.choice("#" if "?" in slot else "#|:-"), rng.choice(["", "{id}"]), is_ordered)

    def rank(value):
        return moment(str(value), value_type)

    def cut(bound, time_of_day):
        return rank(STORED[format](bound if isinstance(bound, datetime) else datetime.combine(bound, time_of_day, UTC)))

    def is_within(value, start=FAR[0], end=FAR[-1]):
        return cut(start, time.min) <= rank(value) <= cut(end, time.max)

    items = stored(keys, [*TIMES, *[None] * spec["optional"]])
    assert [item["v"] for item in items[: len(TIMES)]] == [STORED[format](at) for at in TIMES]
    check_ranges(keys, items, [*TIMES, *FAR, date(2025, 1, 10), date(2025, 1, 31)], is_within, is_ordered and rank)


@pytest.mark.parametrize("after", ["", "{id}"], ids=["last", "followed"])
def test_reversed(after):
    keys = keys_with({"type": "integer", "width": 2}, "{v:reversed}", "#", after, order=True)
    items, bounds = stored(keys, [0, 1, 9, 10, 50, 98, 99]), [-5, 0, 1, 9.5, 10, 98, 99, 500]
    check_ranges(keys, items, bounds, lambda value, start=0, end=99: start <= value <= end, lambda value: -value)
    assert [keys.parse(item)[1]["v"] for item in items] == [item["v"] for item in items]


@pytest.mark.parametrize(
    ("spec", "slot", "values"),
    [("ksuid", "{v}", KSUIDS), ("optional string", "{v?:escaped}", [*WORDS, None])],
    ids=["ksuid", "optional"],
)
def test_text(spec, slot, values):
    keys = keys_with(spec, slot, "#", "{id}", order=True)
    bounds = [*filter(None, values), "0", "1", "~"]
    check_ranges(keys, stored(keys, values), bounds, lambda value, start="", end="😀": start <= value <= end, str)


@pytest.mark.parametrize("case", [None, "lower"])
def test_quoted_text_takes_a_prefix_but_no_range(case):
    keys = keys_with({"type": "string", "case": case}, "{v:quoted}", "#", "{id}", order=False)
    items, folded = stored(keys, WORDS), str.lower if case else str
    assert [keys.parse({**item, "v": None})[1]["v"] for item in items] == list(map(folded, WORDS))
    for prefix in WORDS:
        rows = keys.query("T.all", prefix=prefix).run(table_of(items))
        assert sorted(row["v"] for row in rows) == sorted(w for w in WORDS if folded(w).startswith(folded(prefix)))
    with pytest.raises(ValueError, match="takes no start"):
        keys.query("T.all", start="a")
