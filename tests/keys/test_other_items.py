"""Nothing changes, erases or condemns what is not its own."""

import marshal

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


def sharing(first, second):
    keys = keys_for(A=entity(first), B=entity(second, sort="B"))
    return with_entity(keys, "B", key=keys.layout.entities["A"].key)


@pytest.mark.parametrize(
    ("first", "second", "theirs", "own"),
    [
        ({"type": {"const": "a"}}, {"type": "id"}, {}, {"type": "llc"}),
        ({"email": "optional email"}, {"plan": "optional id"}, {"email": "a@b"}, {}),
        ({"x": {"enum": ["a", "b"]}}, {"x": {"enum": ["b", "c"]}}, {"x": "a"}, {"x": "b"}),
        ({"x": "integer"}, {"x": "id"}, {"x": 1}, {"x": "1"}),
        ({"x": "map"}, {"x": "optional list"}, {"x": {}}, {}),
    ],
    ids=["a const in a free field", "optional attributes", "overlapping enums", "types", "documents"],
)
def test_an_update_uses_whatever_tells_two_entities_apart(dynamodb, first, second, theirs, own):
    keys = sharing(first, second)
    table = create_table(dynamodb, keys.layout)
    row = put(table, keys, {"id": "1", **theirs}, "A")
    assert not applied(table, keys.update("B", {"id": "1"}, set={"n": 1}))
    assert applied(table, keys.update("A", {"id": "1"}, set={"n": 1}))
    with pytest.raises(ValueError, match="not one of B's"):
        keys.update("B", row, set={"n": 1})
    put(table, keys, {"id": "1", **own}, "B")
    assert applied(table, keys.update("B", {"id": "1"}, set={"n": 1}))


def test_an_item_cannot_be_made_to_look_like_its_rival():
    keys = sharing({"email": "email"}, {})
    with pytest.raises(ValueError, match="'email' would make this B look like one of A's"):
        keys.item("B", {"id": "1", "email": "a@b"})
    with pytest.raises(ValueError, match="'email' would make this B look like one of A's"):
        keys.update("B", {"id": "1"}, set={"email": "a@b"})


def test_a_row_of_a_narrow_index_is_plain_data(dynamodb):
    attributes = {"owner": "id", "body": "optional string"}
    keys = keys_for(T=entity(attributes, mine=written("O#{owner}", "{id}", returns=["owner", "id"])))
    table = create_table(dynamodb, keys.layout)
    whole = put(table, keys, {"id": "1", "owner": "a", "body": "text"}, "T")
    (row,) = keys.query("T.mine", {"owner": "a"}).run(table)
    assert marshal.loads(marshal.dumps(row)) == row
    assert keys.item("T", whole | row) == whole
    assert applied(table, keys.update("T", row, set={"owner": "b"}))
    assert get(table) == keys.item("T", whole | {"owner": "b"})


@pytest.mark.parametrize("spec", ["id", {"const": "t"}], ids=["a required attribute", "a const"])
def test_a_row_without_what_every_item_stores_cannot_be_put_back(spec):
    key_only = {"type": "id", "field": None}
    attributes = {"id": key_only, "owner": key_only, "kind": spec, "body": "optional string"}
    keys = keys_for(T=entity(attributes, p=written("O#{owner}", "{id}", returns="keys")))
    with pytest.raises(ValueError, match="a put would erase the rest"):
        keys.item("T", {"pk": "T#1", "sk": "T", "gsi1pk": "O#a", "gsi1sk": "1"})


def test_a_whole_item_that_lacks_a_key_can_be_put_back():
    patterns = {"p": written("O#{owner}", "{id}", returns=["id", "owner"]), "q": written("ALL", "{id}")}
    keys = keys_for(T=entity({"owner": "id", "body": "optional string"}, **patterns))
    whole, other = keys.item("T", {"id": "1", "owner": "a"}), keys.layout.access_paths["T.q"].key.fields
    assert keys.item("T", {field: value for field, value in whole.items() if field not in other}) == whole


@pytest.mark.parametrize("id_field", [None, "id"], ids=["key-only", "a shared id"])
def test_a_key_alone_does_not_make_a_foreign_item_a_leftover(id_field):
    attributes = {"id": {"type": "id", "field": id_field}, "x": {"type": "id", "field": None}}
    keys = keys_for(V=entity(attributes, "USER#{id}", "{x}"))
    row, later = keys.item("V", {"id": "1", "x": "PROFILE"}), with_entity(keys, "V", removed=True)
    assert later.inspect(row).removed
    assert later.inspect(row | {"email": "a@b"}) == Inspection(None)


@pytest.fixture(scope="module")
def visits():
    attributes = {"at": "timestamp", "kind": {"const": "visit"}, "n": "integer"}
    return keys_for(Visit=entity(attributes, "USER#{id}", "{at}", p=written("N#{n}", "V")))


@pytest.mark.parametrize(
    ("change", "is_leftover"),
    [
        ({}, True),
        ({"gsi1pk": None, "gsi1sk": None, "colour": "red"}, True),
        ({"n": 8}, True),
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
