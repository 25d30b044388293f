import itertools
import random

import pytest
from botocore.exceptions import ClientError

from tests.keys.building import NOON, entity, keys_for, with_entity, written
from tests.support.items import random_change, random_item
from tests.support.tables import create_table

ORDER = entity(
    {
        "store": "id",
        "status": {"enum": ["open", "held", "done"]},
        "at": "optional timestamp",
        "note": "optional string",
    },
    recent=written("STORE#{store}", "{status}#{id}"),
    queue=written("QUEUE#{store}", "{at}", when={"status": ["open", "held"]}),
)
VALUES = {"id": "1", "store": "s", "status": "open", "at": NOON}


@pytest.fixture(scope="module")
def keys():
    return keys_for(Order=ORDER)


@pytest.fixture
def table(dynamodb, keys):
    return create_table(dynamodb, keys.layout)


def put(table, keys, values, name="Order"):
    table.put_item(Item=keys.item(name, values))
    return get(table)


def get(table):
    (row,) = table.scan()["Items"]
    return row


def applied(table, arguments):
    try:
        table.update_item(**arguments)
    except ClientError as error:
        assert error.response["Error"]["Code"] == "ConditionalCheckFailedException"
        return False
    return True


def relied_on(arguments):
    words = arguments["ConditionExpression"].replace("(", " ").replace(")", " ").replace(",", " ").split()
    return {field for name, field in arguments["ExpressionAttributeNames"].items() if name in words}


def test_an_item_leaves_and_enters_a_sparse_key(table, keys):
    put(table, keys, VALUES)
    for sets, removes in [({"status": "done"}, []), ({"status": "held"}, []), ({}, ["at"]), ({"at": NOON}, [])]:
        before = keys.values(get(table))
        assert applied(table, keys.update("Order", get(table), set=sets, remove=removes))
        assert get(table) == keys.item("Order", {**before, **sets, **dict.fromkeys(removes)})


@pytest.mark.parametrize(
    ("change", "fields"),
    [
        ({"note": "x"}, set()),
        ({"at": None}, set()),
        ({"status": "done"}, {"store"}),
        ({"status": "held"}, {"store", "at"}),
        ({"at": NOON}, {"store", "status"}),
        ({"at": NOON, "store": "t", "status": "open"}, set()),
    ],
)
def test_it_relies_on_no_more_than_it_needs(keys, change, fields):
    assert relied_on(keys.update("Order", keys.item("Order", VALUES), set=change)) == {"pk", *fields}


def test_a_change_within_when_does_not_fail_another_writer(table, keys):
    row = put(table, keys, VALUES)
    assert applied(table, keys.update("Order", row, set={"status": "held"}))
    assert applied(table, keys.update("Order", row, set={"at": "2026-01-01T00:00:00.000Z"}))
    assert keys.inspect(get(table)).problems == ()


def test_two_writers_who_each_saw_the_key_absent(table, keys):
    row = put(table, keys, {**VALUES, "status": "done", "at": None})
    assert applied(table, keys.update("Order", row, set={"status": "open"}))
    assert not applied(table, keys.update("Order", row, set={"at": NOON}))


def test_no_race_leaves_a_stale_key(table, keys):
    rng, outcomes = random.Random(1), set()
    for _ in range(25):
        row = put(table, keys, {**random_item(rng, ORDER), "id": "1"})
        changes = [random_change(rng, ORDER, ["id"]) for _ in range(2)]
        updates = [keys.update("Order", row, set=sets, remove=removes) for sets, removes in changes]
        for order in itertools.permutations(updates):
            table.put_item(Item=row)
            outcomes.add(tuple(applied(table, update) for update in order))
            assert get(table) == keys.item("Order", get(table))
    assert outcomes == {(True, True), (True, False)}


def test_it_never_creates_an_item(table, keys):
    assert not applied(table, keys.update("Order", VALUES, set={"note": "x"}))


def test_a_partial_item(table, keys):
    row = put(table, keys, {**VALUES, "status": "done"})
    assert not applied(table, keys.update("Order", {"id": "1", "store": "s"}, set={"status": "open"}))
    with pytest.raises(ValueError, match=r"Order\.store is needed.*whole item"):
        keys.update("Order", {"id": "1"}, set={"status": "done"})
    keys_only = {field: value for field, value in row.items() if field.endswith(("pk", "sk"))}
    assert applied(table, keys.update("Order", keys_only, set={"status": "open", "at": NOON}))
    assert get(table) == keys.item("Order", VALUES)


def test_an_item_older_than_the_key_gets_both_parts(table, keys):
    table.put_item(Item={"pk": "T#1", "sk": "T", **VALUES, "at": None})
    assert applied(table, keys.update("Order", get(table), set={"status": "held"}))
    assert get(table) == {**keys.item("Order", {**VALUES, "status": "held", "at": None}), "at": None}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"set": {"id": "2"}}, r"Order\.id is part of the table key"),
        ({"remove": ["store"]}, r"Order\.store is required"),
        ({"set": {"note": "x"}, "remove": "note"}, "changed twice"),
        ({"set": {"gsi1pk": "x"}}, "no attribute 'gsi1pk'"),
        ({"set": {"status": "lost"}}, "not in its enum"),
    ],
)
def test_refusals(keys, change, message):
    with pytest.raises(ValueError, match=message):
        keys.update("Order", VALUES, **change)


def test_an_item_whose_values_give_another_key_is_refused(keys):
    with pytest.raises(ValueError, match="table key is not the one"):
        keys.update("Order", {**keys.item("Order", VALUES), "id": "2"}, set={"note": "x"})


def test_setting_a_table_key_attribute_to_its_value_is_no_change(table, keys):
    row = put(table, keys, VALUES)
    assert applied(table, keys.update("Order", row, set=VALUES))
    assert applied(table, keys.update("Order", row))
    assert get(table) == row


def test_retired_fields_go(table, keys):
    row = put(table, keys, VALUES)
    live, retired = keys.layout.entities["Order"].keys
    later = with_entity(keys, "Order", keys=(live,), retired=(retired,))
    assert applied(table, later.update("Order", {"id": "1"}, set={"note": "x"}))
    assert row.keys() - get(table).keys() == set(retired.fields)


def test_a_field_that_something_else_uses_stays(dynamodb):
    keys = keys_for(T=entity({"a": "optional id", "b": "optional id"}, p=written("P", "{a}"), q=written("Q", "{b}")))
    p, q = keys.layout.entities["T"].keys
    keys = with_entity(keys, "T", keys=(p, q._replace(partition=p.partition)))
    table = create_table(dynamodb, keys.layout)
    row = put(table, keys, {"id": "1", "a": "a", "b": "b"}, "T")
    assert applied(table, keys.update("T", row, remove=["a"]))
    assert get(table) == keys.item("T", {"id": "1", "b": "b"})
    assert not applied(table, keys.update("T", row, remove=["b"]))
    assert applied(table, keys.update("T", get(table), remove=["b"]))
    assert get(table) == keys.item("T", {"id": "1"})


def test_a_value_that_lives_only_in_keys(dynamodb):
    keys = keys_for(T=entity({"tag": {"type": "id", "field": None}, "n": "id"}, p=written("P", "{tag}#{n}")))
    table = create_table(dynamodb, keys.layout)
    row = put(table, keys, {"id": "1", "tag": "x", "n": "1"}, "T")
    assert applied(table, keys.update("T", {"id": "1", "tag": "x", "n": "1"}, set={"n": "2"}))
    assert applied(table, keys.update("T", get(table), set={"tag": "y"}))
    assert not applied(table, keys.update("T", row, set={"n": "3"}))
    assert keys.values(get(table)) == {"id": "1", "tag": "y", "n": "2"}


def test_such_a_value_is_never_lost(dynamodb):
    attributes = {"tag": {"type": "id", "field": None}, "n": "id"}
    keys = keys_for(T=entity(attributes, new=written("NEW", "{tag}"), old=written("OLD", "{tag}#{n}")))
    new, old = (keys.layout.access_paths[name].key for name in ("T.new", "T.old"))
    table = create_table(dynamodb, keys.layout)
    row = put(table, with_entity(keys, "T", keys=(old,)), {"id": "1", "tag": "x", "n": "1"}, "T")

    stored = keys.layout.entities["T"].attributes
    sparse = with_entity(keys, "T", keys=(old,), attributes={**stored, "n": stored["n"]._replace(optional=True)})
    with pytest.raises(ValueError, match=r"T\.tag would be lost"):
        sparse.update("T", row, remove=["n"])
    with pytest.raises(ValueError, match=r"T\.tag would be lost"):
        sparse.item("T", {"id": "1", "tag": "x"})

    later = with_entity(keys, "T", keys=(new,), retired=(old,))
    assert applied(table, later.update("T", row, set={"n": "2"}))
    assert get(table) == later.item("T", {"id": "1", "tag": "x", "n": "2"})
