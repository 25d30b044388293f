import enum
import random
import subprocess
import sys
from collections import Counter
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal, localcontext
from functools import cache
from json import dumps, loads
from pathlib import Path
from uuid import UUID

import pytest
from boto3.dynamodb.types import Binary, TypeSerializer

from singletable.keys.entity import PreparedEntity
from singletable.keys.rendering import shard_of
from singletable.model.attribute import Attribute, ValueType
from singletable.model.layout import Key, KeyPart, StoredEntity
from singletable.model.template import Slot, Template
from tests.keys.building import NOON, ULID, entity, keys_for, with_entity, written
from tests.support.items import TEXTS

A_UUID = "123e4567-e89b-42d3-a456-426614174000"
LONGEST = "-0." + "1" * 38
PADDED = {"type": "integer", "width": 3}


class Colour(str, enum.Enum):  # noqa: UP042 (this kind prints its name, not its value)
    RED = "red"


@cache
def _keyed(spec):
    return keys_for(T=entity({"v": loads(spec)}, sort="V#{v}"))


def keyed_on(spec):
    return _keyed(dumps(spec))


@pytest.mark.parametrize(
    ("spec", "value", "stored", "text"),
    [
        pytest.param("id", UUID(A_UUID), A_UUID, A_UUID, id="id-a UUID"),
        ("string", "a#b 😀", "a#b 😀", "a#b 😀"),
        ({"enum": ["red"]}, Colour.RED, "red", "red"),
        ({"type": "email", "case": "lower"}, "Ann#1@X", "Ann#1@X", "ann#1@x"),
        pytest.param("uuid", UUID(A_UUID.upper()), A_UUID, A_UUID, id="uuid-upper case"),
        ("timestamp", datetime(2025, 1, 10, 13, tzinfo=timezone(timedelta(hours=1))), NOON, NOON),
        ("timestamp", datetime(2025, 1, 10, 12, 0, 0, 999, UTC), NOON, NOON),
        ("timestamp", datetime(99, 1, 1, tzinfo=UTC), "0099-01-01T00:00:00.000Z", "0099-01-01T00:00:00.000Z"),
        ("date", date(2024, 2, 29), "2024-02-29", "2024-02-29"),
        (PADDED, Decimal("7.0"), 7, "007"),
        ("integer", -12, -12, "-12"),
        pytest.param("integer", 10**40, Decimal("1E+40"), "1" + "0" * 40, id="integer-41 digits"),
        ("number", 0.1, Decimal("0.1"), "0.1"),
        ("number", 1e-7, Decimal("1E-7"), "0.0000001"),
        ("number", Decimal("1.50"), Decimal("1.5"), "1.5"),
        ("number", Decimal("100.00"), 100, "100"),
        ("number", Decimal("1E+2"), 100, "100"),
        ("number", Decimal("0.00"), 0, "0"),
        ("number", -0.0, 0, "0"),
        pytest.param("number", Decimal(LONGEST), Decimal(LONGEST), LONGEST, id="number-38 digits"),
        ("boolean", False, False, "false"),
    ],
)
def test_values_are_stored_and_keyed_in_canonical_form(spec, value, stored, text):
    keys = keyed_on(spec)
    with localcontext(prec=3):
        item = keys.item("T", {"id": "1", "v": value})
    assert item == {"pk": "T#1", "sk": f"V#{text}", "id": "1", "v": stored}
    assert keys.parse(item) == ("T", {"id": "1", "v": stored})
    assert TypeSerializer().serialize(item)


@pytest.mark.parametrize(
    ("spec", "value", "reason"),
    [
        ("id", "a#b", "holds the delimiter"),
        ("id", "", "is empty"),
        ("id", 7, "must be text, not int"),
        ("string", "", "is empty"),
        ("string", "a\ud800", "holds a lone surrogate"),
        pytest.param("string", "é" * 512, "is too long: the key in sk would be 1,026 bytes", id="string-too long"),
        ("email", "@x", "is not an email"),
        ("email", "x@", "is not an email"),
        ("ulid", ULID.lower(), "is not a ULID"),
        ("ulid", ULID + "\n", "is not a ULID"),
        ("uuid", A_UUID.upper(), "is not a UUID"),
        ("timestamp", datetime(2025, 1, 10), "is a naive datetime"),
        ("timestamp", datetime.min.replace(tzinfo=timezone(timedelta(hours=1))), "is outside the years"),
        ("timestamp", "2025-01-10T12:00:00Z", "is not a real time"),
        ("timestamp", "2025-02-30T12:00:00.000Z", "is not a real time"),
        ("timestamp", date(2025, 1, 10), "must be a datetime"),
        ("date", datetime(2025, 1, 10, tzinfo=UTC), "must be a date"),
        ("date", "2025-02-29", "is not a real date"),
        ("date", "2025-01-1٠", "is not a real date"),
        ("integer", True, "must be a number, not bool"),
        ("integer", "7", "must be a number, not str"),
        ("integer", 1.5, "must be a whole number"),
        (PADDED, -1, "does not fit its width"),
        (PADDED, 1000, "does not fit its width"),
        ("number", float("nan"), "must be a finite"),
        ("number", Decimal("Infinity"), "must be a finite"),
        ("number", int("1" * 39), "has more than DynamoDB's 38"),
        ("number", Decimal("1E+999999999"), "is outside DynamoDB's range"),
        ("number", Decimal("1E-131"), "is outside DynamoDB's range"),
        ("boolean", 1, "must be True or False"),
        ({"enum": ["a", "b"]}, "c", r"is not in its enum \(a, b\)"),
        ({"enum": ["a", "b"]}, ["a"], "must be text, not list"),
        ({"const": "a"}, "b", "is not its const"),
        ({"pattern": "a+"}, "aa\n", "does not match its pattern"),
        pytest.param({"pattern": "(a+)+b"}, "a" * 200, "does not match its pattern", id="pattern that backtracks"),
        pytest.param({"type": "string", "max_length": 2}, "😀😀😀", "is longer than its max_length", id="three emoji"),
    ],
)
def test_a_broken_promise_names_the_attribute(spec, value, reason):
    for build in (keyed_on(spec).item, *([] if "const" in spec else [keyed_on(spec).key])):
        with pytest.raises(ValueError, match=rf"^T\.v {reason}"):
            build("T", {"id": "1", "v": value})


def test_keys_of_exactly_the_limit_are_taken():
    item = keyed_on("string").item("T", {"id": "x" * 2046, "v": "é" * 511})
    assert (len(item["pk"]), len(item["sk"].encode())) == (2048, 1024)
    with pytest.raises(ValueError, match=r"T\.id is too long"):
        keyed_on("string").item("T", {"id": "x" * 2047, "v": "a"})


def test_values_outside_keys():
    kinds = {"text": "string", "bytes": "binary", "map": "map", "set": "set", "list": "list", "any": "any"}
    keys = keys_for(T=entity({name: f"optional {kind}" for name, kind in kinds.items()}))
    values = {"text": "", "bytes": Binary(b"x"), "map": {"a": [0.5, None]}, "set": {1, 2.5}, "list": (), "any": None}
    assert keys.item("T", {"id": "1", **values}) == {
        "pk": "T#1",
        "sk": "T",
        "id": "1",
        "text": "",
        "bytes": b"x",
        "map": {"a": [Decimal("0.5"), None]},
        "set": {1, Decimal("2.5")},
        "list": [],
    }
    endless = []
    endless.append(endless)
    wrong = [("bytes", "x"), ("map", {1: 2}), ("set", set()), ("set", {1, "a"}), ("list", endless), ("any", object())]
    for name, value in wrong:
        with pytest.raises(ValueError, match=rf"^T\.{name} "):
            keys.item("T", {"id": "1", name: value})


def test_missing_and_unknown_names():
    keys = keys_for(Thing=entity({"total": "number"}))
    with pytest.raises(ValueError, match="Thing lacks a value for id, total"):
        keys.item("Thing", {"total": None})
    with pytest.raises(ValueError, match="no attribute 'totl'; did you mean 'total'"):
        keys.item("Thing", {"id": "1", "totl": 1})
    with pytest.raises(ValueError, match="no entity 'Thng'; did you mean 'Thing'"):
        keys.key("Thng", {})
    with pytest.raises(ValueError, match="Thing lacks a value for id"):
        keys.key("Thing", {"total": 1})


def test_a_stored_item_can_be_passed_back():
    attributes = {
        "id": {"type": "id", "field": None},
        "email": {"type": "email", "field": "e"},
        "kind": {"const": "thing", "field": "_t"},
        "tag": {"type": "string", "field": None},
    }
    keys = keys_for(T=entity(attributes, by_tag=written("TAG#{tag:escaped}", "{email}")))
    values = {"id": "1", "email": "a@b", "tag": "x #%"}
    row = keys.item("T", values)
    assert row == {"pk": "T#1", "sk": "T", "e": "a@b", "_t": "thing", "gsi1pk": "TAG#x%20%23%25", "gsi1sk": "a@b"}
    assert keys.item("T", row) == row
    assert keys.key("T", row) == {"pk": "T#1", "sk": "T"}
    assert keys.values(row) == {**values, "kind": "thing"}
    assert keys.item("T", {**row, "email": "c@d"}) == {**row, "e": "c@d", "gsi1sk": "c@d"}
    with pytest.raises(ValueError, match="not one of T's"):
        keys.item("T", {**row, "pk": "OTHER#1"})


def test_a_name_that_is_also_another_stored_name():
    attributes = {
        "a": {"type": "id", "field": "b"},
        "b": {"type": "id", "field": "a"},
        "id": {"type": "id", "field": None},
    }
    keys = keys_for({"partition_key": "id"}, T=entity(attributes))
    row = keys.item("T", {"id": "1", "a": "A", "b": "B"})
    assert row == {"id": "T#1", "sk": "T", "b": "A", "a": "B"}
    assert keys.item("T", row) == row


def test_an_attribute_that_an_index_happens_to_be_keyed_on():
    indexes = {"by_name": {"partition_key": "team", "sort_key": "name"}}
    keys = keys_for(
        {"indexes": indexes},
        A=entity({"team": "id", "name": "string"}, "A#{id}", p={"by": ["team"], "index": "by_name"}),
        B=entity({"name": "string"}, "B#{id}"),
    )
    for name, reason in (("", "is empty"), ("x" * 1025, "is too long")):
        with pytest.raises(ValueError, match=rf"B\.name {reason}"):
            keys.item("B", {"id": "1", "name": name})
        with pytest.raises(ValueError, match=rf"B\.name {reason}"):
            keys.update("B", {"id": "1"}, set={"name": name})
    with pytest.raises(ValueError, match="no attribute 'team'"):
        keys.item("B", {"pk": "B#1", "sk": "T", "id": "1", "name": "x", "team": "t"})


def test_a_key_that_is_being_replaced_keeps_its_own_promise():
    keys = keys_for(T=entity({"tag": "id"}, p=written("TAG#{tag}", "T")))
    attributes = dict(keys.layout.entities["T"].attributes)
    attributes["tag"] = attributes["tag"]._replace(value_type=ValueType("string"))
    with pytest.raises(ValueError, match=r"T\.tag holds the delimiter.*gsi1pk still needs"):
        with_entity(keys, "T", attributes=attributes).item("T", {"id": "1", "tag": "a#b"})


def test_the_shard_hash_never_changes():
    assert shard_of(["123456789"], 2**32) == 0xCBF43926 % 1_000_003  # CRC-32's published check value
    assert shard_of(["é", Decimal("1.50")], 2**32) == shard_of(["é\x001.5"], 2**32)


@pytest.mark.parametrize("shards", [2, 4, 8, 10, 16])
def test_numbered_ids_are_spread_over_the_shards(shards):
    assert len({shard_of([f"JOB#{number}", "JOB"], shards) for number in range(8)}) >= min(shards // 2 + 1, 4)
    counts = Counter(shard_of([f"JOB#{number}", f"JOB#{number}"], shards) for number in range(1000 * shards))
    assert min(counts.values()) > 850


def test_only_the_standard_library_is_loaded():
    lock = Path(__file__).parents[1] / "lock" / "fixtures" / "v1-planned.lock.json"
    program = f"""
import sys
before = set(sys.modules)
from singletable.keys import Inspection, Keys, Page, Query
keys = Keys.load({str(lock)!r})
item = keys.item("Order", dict(id={ULID!r}, email="a@b", line=1, status="open", total=1, note="x"))
keys.update("Order", item, set=dict(total=2)), keys.query("Order.queue"), keys.parse(item), keys.repair(item)
print({{name.split(".")[0] for name in sys.modules.keys() - before}} - sys.stdlib_module_names)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout == "{'singletable'}\n"


def outcome(build, *arguments):
    try:
        return build(*arguments)
    except ValueError as error:
        return str(error)


def test_the_compiled_item_is_the_checked_one():
    rng, layout, names = random.Random(0), keyed_on("id").layout, ["a", "b)s", "%", "'\n\\"]
    built = 0
    for _ in range(400):
        value_types = {name: ValueType("string", case=rng.choice([None, "upper"])) for name in names}
        value_types["n"] = ValueType("integer", width=rng.choice([None, 3]))
        slots = [
            Slot(name, value_types[name], rng.random() < 0.4, rng.choice([None, None, None, (3, "_")]))
            for name in rng.choices(list(value_types), k=rng.randint(0, 3))
        ]
        parts = [rng.choice(["", "K%s'"]), *slots, rng.choice(["", "{item}\\"])]
        template = Template.of(parts, rng.choice([None, None, "lower"]), rng.choice("#|^] "))
        attributes = {
            name: Attribute(name, value_type, name, rng.random() < 0.3) for name, value_type in value_types.items()
        }
        index_key = Key((KeyPart("g", template.natural_type, template),))
        stored = StoredEntity("T", attributes, Key((KeyPart("pk", "S", Template(("T",))),)), (index_key,))
        prepared = PreparedEntity(stored, layout)
        values = {name: rng.choice([*TEXTS, None, "é" * 600]) for name in names} | {
            "n": rng.choice([0, 42, -1, 10**39])
        }
        expected = outcome(prepared.checked_item, values, {})
        assert outcome(prepared.item, values) == expected
        built += isinstance(expected, dict)
    assert built > 100
