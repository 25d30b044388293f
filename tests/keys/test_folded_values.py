import pytest

from singletable.model.attribute import ValueType
from singletable.model.layout import KeyPart
from singletable.model.template import Slot, Template
from tests.keys.building import entity, keys_for, with_entity, written
from tests.keys.test_update import applied, get, put
from tests.support.tables import create_table

LOWER = {"type": "id", "case": "lower"}
FOLDED_KEY = {"template": "C#{c}", "case": "lower"}
DOMESTIC = written("CITY#{city}", "{id}", when={"c": "NO", "open": True})
FOLDINGS = pytest.mark.parametrize(
    ("spec", "partition"), [(LOWER, "C#{c}"), ({"type": "id"}, FOLDED_KEY)], ids=["attribute", "template"]
)
SHOP = {"id": "1", "c": "NO", "city": "oslo", "open": True}


def shops(spec, partition, pattern=DOMESTIC):
    return keys_for(T=entity({"c": spec, "city": "id", "open": "boolean"}, partition, "S#{id}", p=pattern))


@FOLDINGS
def test_when_is_judged_on_the_stored_value(dynamodb, spec, partition):
    keys = shops(spec, partition)
    table, change = create_table(dynamodb, keys.layout), {"city": "bergen", "open": True}
    row = put(table, keys, SHOP, "T")
    with pytest.raises(ValueError, match=r"T\.c is needed"):
        keys.update("T", keys.key("T", row), set=change)
    assert not applied(table, keys.update("T", {"id": "1", "c": "no"}, set=change))
    assert applied(table, keys.update("T", row, set=change))
    assert get(table) == keys.item("T", SHOP | change)


@FOLDINGS
def test_a_key_that_no_spelling_could_satisfy_needs_no_more(dynamodb, spec, partition):
    keys = shops(spec, partition)
    table = create_table(dynamodb, keys.layout)
    put(table, keys, SHOP | {"c": "SE"}, "T")
    assert applied(table, keys.update("T", {"id": "1", "c": "se"}, set={"city": "lund"}))
    assert get(table) == keys.item("T", SHOP | {"c": "SE", "city": "lund"})


@FOLDINGS
def test_a_value_that_lives_only_in_a_folded_key_stays_in_its_sparse_key(dynamodb, spec, partition):
    keys = shops(spec | {"field": None}, partition)
    table = create_table(dynamodb, keys.layout)
    row = put(table, keys, SHOP, "T")
    assert row["gsi1pk"] == "CITY#oslo"
    assert keys.inspect(row).problems == ()
    assert keys.item("T", row) == keys.item("T", keys.values(row)) == row
    assert keys.inspect({f: v for f, v in row.items() if f != "gsi1pk"}).missing_keys == ("gsi1pk",)
    for is_open in (False, True):
        assert applied(table, keys.update("T", get(table), set={"open": is_open}))
        assert ("gsi1pk" in get(table)) == is_open


@FOLDINGS
def test_any_spelling_will_do_for_a_key_that_folds_alike(dynamodb, spec, partition):
    keys = shops(spec, partition, written(partition, "{city}", dedicated=True))
    table = create_table(dynamodb, keys.layout)
    put(table, keys, SHOP | {"c": "Acme"}, "T")
    assert applied(table, keys.update("T", {"id": "1", "c": "acme"}, set={"city": "bergen"}))
    assert get(table) == keys.item("T", SHOP | {"c": "Acme", "city": "bergen"})


def test_folded_text_is_not_copied_into_a_key_that_keeps_case(dynamodb):
    pattern = written("EXACT#{c}", "{city}", when={"open": True})
    keys = shops({"type": "id", "field": None}, FOLDED_KEY, pattern)
    table = create_table(dynamodb, keys.layout)
    row = put(table, keys, SHOP | {"open": False}, "T")
    with pytest.raises(ValueError, match=r"T\.c survives only folded"):
        keys.update("T", row, set={"open": True})
    with pytest.raises(ValueError, match=r"T\.c survives only folded"):
        keys.item("T", row | {"open": True})
    assert keys.inspect(row | {"open": True}).blocked
    assert applied(table, keys.update("T", row, set={"open": True, "c": "NO"}))
    assert applied(table, keys.update("T", get(table), set={"city": "bergen"}))
    assert get(table) == keys.item("T", SHOP | {"city": "bergen"})


def test_a_key_that_folds_the_other_way_is_not_doubted_while_it_agrees():
    keys = shops({"type": "id", "field": None}, FOLDED_KEY, written({"template": "U#{c}", "case": "upper"}, "{city}"))
    row = keys.item("T", SHOP)
    assert keys.inspect(row).problems == ()
    assert keys.item("T", row) == row


@FOLDINGS
def test_values_leaves_out_what_only_parse_may_give(spec, partition):
    keys = shops(spec, partition)
    key = keys.key("T", SHOP)
    assert keys.parse(key) == ("T", {"c": "no", "id": "1"})
    assert keys.values(key) == {"id": "1"}


def test_padding_hides_a_value_too():
    keys = shops("id", "C#{c}", written("P#{c}", "{city}"))
    padded = KeyPart("pk", "S", Template(("C#", Slot("c", ValueType("id"), pad=(4, "0")))))
    keys = with_entity(keys, "T", key=keys.layout.entities["T"].key._replace(partition=(padded,)))
    row = keys.item("T", SHOP | {"c": "07"})
    assert keys.values(keys.key("T", row)) == {"id": "1"}
    assert keys.values({field: row[field] for field in ("pk", "sk", "gsi1pk", "gsi1sk")})["c"] == "07"
    with pytest.raises(ValueError, match=r"T\.c is needed"):
        keys.update("T", keys.key("T", row), set={"city": "bergen"})


def test_a_table_key_that_was_not_folded_is_reported():
    keys = shops(LOWER, "C#{c}")
    assert keys.inspect(keys.item("T", SHOP) | {"pk": "C#NO"}).problems == ("T: c does not give the table key in pk",)


def test_any_spelling_of_a_value_that_an_index_key_folds_will_do(dynamodb):
    keys = keys_for(T=entity({"org": LOWER, "city": "id"}, p={"by": ["org"], "order": ["city"]}))
    table = create_table(dynamodb, keys.layout)
    row = put(table, keys, {"id": "1", "org": "Acme", "city": "a"}, "T")
    assert not applied(table, keys.update("T", row | {"org": "other"}, set={"city": "b"}))
    assert applied(table, keys.update("T", {"id": "1", "org": "acme"}, set={"city": "b"}))
    assert get(table) == keys.item("T", row | {"city": "b"})
