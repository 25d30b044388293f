"""Ranges and prefixes over every spelling of a value in a key, against a plain filter."""

import random
import re
from types import SimpleNamespace

import pytest

from singletable.model.template import Slot
from tests.keys.building import entity, keys_for, with_entity, with_read, written
from tests.support.items import TEXTS, around, values_of
from tests.support.planning import keys_of, plan_of
from tests.support.tables import create_table

DELIMITERS = "# &+-./:@_|~§"
SPECS = [
    *({"type": name} for name in ("string", "id", "email", "uuid", "ulid", "timestamp", "date", "boolean")),
    {"type": "string", "max_length": 2},
    {"type": "string", "pattern": "[a-c]+(?:[-:@_][a-c]*)?"},
    {"type": "string", "enum": ["a", "a:b", "a-b", "a5", "B", "a b"]},
    {"type": "integer", "width": 3},
]


def table_of(items):
    """One partition, which answers a key condition as DynamoDB does and counts the rows that it gives."""

    def query(KeyConditionExpression, ExpressionAttributeNames, ExpressionAttributeValues, **_):
        condition = KeyConditionExpression.partition(" AND ")[2]
        bounds = [ExpressionAttributeValues[name] for name in re.findall(r":k\d+", condition)]
        assert bounds == sorted(bounds)
        assert all(0 < len(bound.encode()) <= 1024 for bound in bounds)
        tests = {
            "begins_with": lambda key: key.startswith(bounds[0]),
            "BETWEEN": lambda key: bounds[0] <= key <= bounds[1],
            ">=": lambda key: key >= bounds[0],
            "<=": lambda key: key <= bounds[0],
            "": lambda key: True,
        }
        holds, field = next(test for word, test in tests.items() if word in condition), "gsi1sk"
        rows = sorted((item for item in items if holds(item[field])), key=lambda item: item[field])
        table.read = len(rows)
        return {"Items": rows}

    table = SimpleNamespace(query=query, read=0)
    return table


def keys_of_spelling(rng, delimiter, spec, case):
    """With the order proved if it can be. None if the proofs refuse the key even without one."""
    slot = rng.choice(["{v}", "{v:escaped}", "{v:escaped}"])
    sort = rng.choice(["", f"Vv{delimiter}"]) + slot + rng.choice(["", f"{delimiter}{{id}}", "#{id}", f"{delimiter}Z"])
    key = written("ALL", {"template": sort, "case": case} if case else sort)
    for pattern in ({**key, "order": ["v"]}, key):
        entities = {"T": entity({"v": spec}, "{id}", all=pattern)}
        if not (plan := plan_of({"name": "test", "table": {"delimiter": delimiter}, "entities": entities})).errors:
            return keys_of(plan), "order" in pattern
    return None


def random_bounds(rng, spec, own, delimiter):
    others = {"integer": [-3, 1.5, 5000], "timestamp": ["2025-01-10"], "date": [], "boolean": []}.get(spec["type"])
    if others is None:
        text = rng.choice(own)
        start = text[: rng.randint(0, len(text))]
        others = [*TEXTS, *around(delimiter), *(start + char for char in ("", delimiter, "'", "5", "~") * 4)]
    names = rng.choice([["start"], ["end"], ["start", "end"], ["prefix"]])
    if names == ["prefix"]:
        return {"prefix": text[: rng.randint(0, len(text))]} if isinstance(text := rng.choice(own), str) else {}
    return {name: rng.choice(rng.choice([own, others or own])) for name in names}


def check_spelling(rng, delimiter, spec):
    """The number of rows compared."""
    is_text = spec["type"] not in ("integer", "boolean")
    own_case = rng.choice([None, "lower", "upper"]) if spec["type"] in ("string", "id", "email") else None
    key_case = rng.choice([None, None, "lower", "upper"])
    spec = {**spec, "case": own_case} if own_case else spec
    if not (found := keys_of_spelling(rng, delimiter, spec, key_case)):
        return 0
    keys, is_ordered = found

    def rank(value):
        for case in filter(None, (own_case, key_case) if is_text else ()):
            value = getattr(value, case)()
        return value

    def is_wanted(value, start=None, end=None, prefix=None):
        if spec["type"] == "timestamp" and end == "2025-01-10":
            end += "T23:59:59.999Z"
        is_within = (start is None or rank(start) <= rank(value)) and (end is None or rank(value) <= rank(end))
        return is_within and (prefix is None or rank(value).startswith(rank(prefix)))

    own, compared = values_of(spec, delimiter), 0
    items = [keys.item("T", {"id": id + str(n), "v": value}) for n, value in enumerate(own) for id in ("0", "😀")]
    for _ in range(40):
        bounds, table = random_bounds(rng, spec, own, delimiter), table_of(items)
        rows = keys.query("T.all", **bounds).run(table)
        context = (keys.layout.access_paths["T.all"].key.sort, bounds)
        assert sorted(row["id"] for row in rows) == sorted(i["id"] for i in items if is_wanted(i["v"], **bounds)), (
            context
        )
        if is_ordered:
            assert [rank(row["v"]) for row in rows] == sorted(rank(row["v"]) for row in rows), context
            if "prefix" not in bounds and all(bound in own for bound in bounds.values()):
                assert table.read == len(rows), context
        compared += len(rows)
    return compared


@pytest.mark.parametrize("delimiter", DELIMITERS)
def test_bounds_select_the_same_values_however_the_key_spells_them(delimiter):
    rng = random.Random(delimiter)
    assert sum(check_spelling(rng, delimiter, spec) for spec in SPECS) > 1000


def found(keys, values, **bounds):
    items = [keys.item("T", {"id": str(number), "v": value}) for number, value in enumerate(values)]
    return [row["v"] for row in keys.query("T.all", **bounds).run(table_of(items))]


def test_a_prefix_that_ends_in_a_capital_sigma_finds_longer_words():
    keys = keys_for(T=entity({"v": {"type": "string", "case": "lower"}}, all={"order": ["v"]}))
    assert found(keys, ["ΚΩΣ", "ΚΩΣΤΑΣ", "ΚΩΔΙΞ", "ΚΩΦΟΣ"], prefix="ΚΩΣ") == ["ΚΩΣ", "ΚΩΣΤΑΣ"]


def test_a_bound_outside_a_padded_timestamps_pattern_lets_no_row_in():
    keys = keys_for(T=entity({"v": {"type": "date", "pattern": "2025.*"}}, all={"order": ["v"]}))
    key = keys.layout.access_paths["T.all"].key.map_slots(lambda slot: Slot(slot.name, slot.value_type, pad=(12, "0")))
    keys = with_read(with_entity(keys, "T", keys=(key,)), "T.all", key=key)
    assert found(keys, ["2025-01-10"], end="2024-01-01") == []
    assert found(keys, ["2025-01-10", "2025-02-01"], prefix="2025-02") == ["2025-02-01"]


def test_bounds_that_a_waived_order_turns_round_still_find_their_rows():
    entities = {"T": entity({"v": "integer"}, all=written("ALL", "N#{v}", order=["v"]))}
    waivers = [{"rule": "sort-order", "at": "T.all", "reason": "sorted by the application"}]
    keys = keys_of(plan_of({"name": "test", "entities": entities, "waivers": waivers}))
    assert sorted(found(keys, [8, 9, 10, 11], start=9, end=10)) == [9, 10]


@pytest.mark.parametrize("delimiter", "#-.:")
def test_a_collection_takes_bounds_in_each_members_spelling(delimiter, dynamodb):
    def member(name, slot):
        key = written("ALL", f"{name}{delimiter}{slot}{delimiter}{{id}}", order=["at"], collection="all")
        return entity({"at": "timestamp"}, f"{name}{delimiter}{{id}}", mine=key)

    keys = keys_for({"delimiter": delimiter}, A=member("A", "{at:escaped}"), B=member("B", "{at}"))
    table, times = create_table(dynamodb, keys.layout), values_of("timestamp")
    for name in "AB":
        for number, at in enumerate(times):
            table.put_item(Item=keys.item(name, {"id": str(number), "at": at}))
    for bounds, expected in [
        ({"start": times[2]}, times[2:]),
        ({"end": times[1]}, times[:2]),
        ({"start": "2025-01-10", "end": "2025-01-10"}, times[1:]),
        ({"prefix": "2025-01-10T00:"}, times[1:2]),
    ]:
        assert [row["at"] for row in keys.query("all", **bounds).run(table)] == expected * 2
