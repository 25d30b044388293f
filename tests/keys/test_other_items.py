"""Nothing changes, erases or condemns what is not its own."""

import copy

import pytest

from singletable.keys import Inspection
from tests.keys.building import NOON, entity, keys_for, with_entity, written
from tests.keys.test_update import applied, get, put
from tests.support.tables import create_table


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"type": {"const": "a"}}, {"type": {"const": "b"}}),
        ({"type": {"const": "a"}}, {}),
        ({"type": {"enum": ["a", "c"]}}, {"type": {"enum": ["b"]}}),
        ({"x": "id"}, {"y": "id"}),
        ({"x": "id"}, {}),
    ],
    ids=["two consts", "one const", "enums", "required attributes", "one more attribute"],
)
def test_an_update_stays_off_an_item_that_shares_its_key(dynamodb, first, second):
    keys = keys_for(A=entity(first), B=entity(second, sort="B"))
    keys = with_entity(keys, "B", key=keys.layout.entities["A"].key)
    table = create_table(dynamodb, keys.layout)
    for own, other, attributes in (("A", "B", first), ("B", "A", second)):
        row = put(table, keys, {"id": "1", **dict.fromkeys(attributes, own.lower())}, own)
        assert not applied(table, keys.update(other, {"id": "1"}, set={"n": 1}))
        assert applied(table, keys.update(own, row, set={"n": 2}))
        assert get(table) == row | {"n": 2}
        if "type" in attributes:
            with pytest.raises(ValueError, match=f"not one of {other}'s"):
                keys.update(other, row, set={"n": 1})


def test_values_keeps_whatever_is_stored():
    keys = keys_for({"indexes": {"old": {"partition_key": "legacy"}}}, T=entity({"flagged_at": "optional timestamp"}))
    row = keys.item("T", {"id": "1", "colour": "red"}) | {"legacy": "x", "flaggedAt": 1}
    assert keys.values(row) == {"id": "1", "colour": "red", "legacy": "x", "flaggedAt": 1}
    assert keys.item("T", {**keys.values(row)}) == row


def test_a_row_of_a_narrow_index_cannot_be_put_back(dynamodb):
    attributes = {"owner": "id", "body": "optional string"}
    keys = keys_for(T=entity(attributes, mine=written("O#{owner}", "{id}", returns=["owner", "id"])))
    table = create_table(dynamodb, keys.layout)
    whole = put(table, keys, {"id": "1", "owner": "a", "body": "text"}, "T")
    (row,) = keys.query("T.mine", {"owner": "a"}).run(table)
    for given in (row, {**row, "owner": "b"}, copy.deepcopy(row), {**keys.values(row)}):
        with pytest.raises(ValueError, match="a put would erase the rest"):
            keys.item("T", given)
    assert keys.item("T", {**keys.values(row), "id": "2"})["pk"] == "T#2"
    assert applied(table, keys.update("T", row, set={"owner": "b"}))
    assert get(table) == keys.item("T", whole | {"owner": "b"})


def test_a_row_that_shows_it_is_partial_cannot_be_put_back_either():
    keys = keys_for(
        T=entity({"owner": "id", "body": "optional string"}, p=written("O#{owner}", "{id}", returns="keys"))
    )
    values = keys.values({"pk": "T#1", "sk": "T", "gsi1pk": "O#a", "gsi1sk": "1"})
    with pytest.raises(ValueError, match="a put would erase the rest"):
        keys.item("T", values)


def test_a_row_without_a_key_that_every_item_has_is_partial():
    patterns = {"p": written("O#{owner}", "{id}", returns=["id", "owner"]), "q": written("ALL", "{id}")}
    keys = keys_for(T=entity({"owner": "id", "body": "optional string"}, **patterns))
    whole, other = keys.item("T", {"id": "1", "owner": "a"}), keys.layout.access_paths["T.q"].key.fields
    assert keys.item("T", whole) == whole
    with pytest.raises(ValueError, match="a put would erase the rest"):
        keys.item("T", {field: value for field, value in whole.items() if field not in other})


@pytest.fixture(scope="module")
def visits():
    attributes = {"at": "timestamp", "kind": {"const": "visit"}, "n": "integer"}
    return keys_for(Visit=entity(attributes, "USER#{id}", "{at}", p=written("N#{n}", "V")))


@pytest.mark.parametrize(
    ("change", "is_leftover"),
    [
        ({}, True),
        ({"gsi1pk": None, "gsi1sk": None, "colour": "red"}, True),
        ({"sk": "PROFILE"}, False),
        ({"sk": "PROFILE", "at": "PROFILE"}, False),
        ({"kind": "login"}, False),
        ({"kind": None}, False),
        ({"n": None}, False),
        ({"n": "7"}, False),
        ({"id": "2"}, False),
        ({"gsi1pk": "LOGIN"}, False),
    ],
    ids=str,
)
def test_a_leftover_is_what_the_removed_entity_could_have_written(visits, change, is_leftover):
    row = visits.item("Visit", {"id": "1", "at": NOON, "n": 7}) | change
    row, later = {f: v for f, v in row.items() if v is not None}, with_entity(visits, "Visit", removed=True)
    assert later.inspect(row) == (Inspection("Visit", removed=True) if is_leftover else Inspection(None))
    assert later.repair(row) is None


def test_an_item_with_another_const_is_not_parsed(visits):
    with pytest.raises(ValueError, match="matches no entity"):
        visits.parse(visits.item("Visit", {"id": "1", "at": NOON, "n": 7}) | {"kind": "login"})


def test_only_what_a_retired_key_could_have_held_is_removed(visits):
    later = with_entity(visits, "Visit", keys=(), retired=visits.layout.entities["Visit"].keys)
    row = visits.item("Visit", {"id": "1", "at": NOON, "n": 7})
    assert later.differences(row | {"gsi1pk": "N#6"}) == {"gsi1pk": None, "gsi1sk": None}
    assert later.inspect(row | {"gsi1pk": "A", "gsi1sk": "B"}) == Inspection("Visit", stray_keys=("gsi1pk", "gsi1sk"))
