import pytest

from singletable.keys import Inspection, Keys
from tests.keys.building import NOON, ULID, entity, keys_for, with_entity, written
from tests.keys.test_update import applied, get
from tests.support.tables import create_table

VALUES = {"id": ULID, "status": "open", "at": NOON}


@pytest.fixture(scope="module")
def keys():
    attributes = {"id": "ulid", "kind": {"const": "order"}, "status": {"enum": ["open", "done"]}, "at": "timestamp"}
    return keys_for(
        Order=entity(attributes, "ORDER#{id}", queue=written("QUEUE", "{at}", when={"status": ["open"]})),
        Note=entity({"text": "string"}, "NOTE#{id}"),
    )


@pytest.fixture
def table(dynamodb, keys):
    return create_table(dynamodb, keys.layout)


def changed(row, **changes):
    return {field: value for field, value in (row | changes).items() if value is not None}


@pytest.mark.parametrize(
    ("damage", "found"),
    [
        ({"gsi1pk": None, "kind": None}, {"missing_keys": ("kind", "gsi1pk")}),
        ({"gsi1sk": "old"}, {"stale_keys": ("gsi1sk",)}),
        ({"status": "done"}, {"stale_keys": ("gsi1pk", "gsi1sk")}),
    ],
)
def test_repair_gives_what_a_put_would(table, keys, damage, found):
    row = changed(keys.item("Order", VALUES), **damage)
    table.put_item(Item=row | {"unknown": 1})
    assert keys.inspect(get(table)) == Inspection("Order", **found)
    assert applied(table, keys.repair(get(table)))
    assert get(table) == keys.item("Order", row) | {"unknown": 1}
    assert keys.repair(get(table)) is None


@pytest.mark.parametrize(
    "meanwhile", [None, {"status": "done"}, {"at": "2026-01-01T00:00:00.000Z"}, {"gsi1sk": "newer"}]
)
def test_repair_gives_way_to_any_later_write(table, keys, meanwhile):
    row = changed(keys.item("Order", VALUES), gsi1pk=None, gsi1sk=None)
    if meanwhile:
        table.put_item(Item=row | meanwhile)
    assert not applied(table, keys.repair(row))


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        ({"status": "lost"}, "Order: status is not in its enum (done, open)"),
        ({"at": "2025-01-10T12:00:00Z"}, "Order: at is not a real time in the form 2025-01-10T12:00:00.000Z"),
        ({"at": None}, "Order: at is required but missing"),
        ({"kind": "other"}, "Order: kind is not its const, 'order'"),
        ({"pk": "ORDER#7", "id": "7"}, "Order: id is not a ULID in upper case"),
        ({"pk": "ORDER#7#8", "id": "7#8"}, "Order: id is not a ULID in upper case"),
        ({"pk": "ORDER#7"}, "Order: id differs from its value in the table key"),
        ({"pk": f"ORDER#{ULID}#MORE"}, "matches no entity"),
        ({"sk": 7}, "matches no entity"),
    ],
)
def test_an_item_that_cannot_be_repaired_is_reported(keys, damage, problem):
    row = changed(keys.item("Order", VALUES), gsi1pk=None, **damage)
    assert keys.inspect(row).problems == (problem,)
    assert keys.repair(row) is None


def test_a_key_of_no_known_use_is_reported_and_left(keys):
    row = keys.item("Note", {"id": "1", "text": ""}) | {"gsi1pk": "QUEUE", "gsi1sk": "x"}
    assert keys.inspect(row) == Inspection("Note", stray_keys=("gsi1pk", "gsi1sk"))
    assert keys.repair(row) is None


def test_a_removed_entity_is_parsed_but_not_written(keys):
    row, later = keys.item("Order", VALUES), with_entity(keys, "Order", removed=True)
    assert later.parse(row)[0] == "Order"
    assert later.key("Order", row) == keys.key("Order", row)
    assert later.inspect(row) == Inspection("Order", removed=True)
    for write in (later.item, later.update):
        with pytest.raises(ValueError, match="was removed"):
            write("Order", VALUES)


def test_a_value_moves_from_a_retired_key_to_its_successor(dynamodb):
    attributes = {"tag": {"type": "string", "field": None}}
    keys = keys_for(T=entity(attributes, new=written("NEW", "{tag}"), old=written("OLD", "{tag:escaped}#T")))
    new, old = (keys.layout.access_paths[name].key for name in ("T.new", "T.old"))
    later, values = with_entity(keys, "T", keys=(new,), retired=(old,)), {"id": "1", "tag": "a#b"}
    table = create_table(dynamodb, keys.layout)
    row = with_entity(keys, "T", keys=(old,)).item("T", values)
    table.put_item(Item=row)

    assert later.inspect(row) == Inspection("T", missing_keys=new.fields, retired_keys=old.fields)
    assert applied(table, later.repair(row, keep_retired=True))
    assert get(table) == keys.item("T", values)
    assert later.repair(get(table), keep_retired=True) is None
    assert applied(table, later.repair(get(table)))
    assert get(table) == later.item("T", values)

    unreadable = row | {old.fields[1]: "a#b#c"}
    assert later.inspect(unreadable).blocked
    assert later.repair(unreadable) is None


def test_the_key_that_readers_use_outweighs_one_that_is_being_brought_in():
    keys = keys_for(T=entity({"tag": {"type": "id", "field": None}}, a=written("A", "{tag}"), b=written("B", "{tag}")))
    for name, read in keys.layout.access_paths.items():
        waiting = Keys(
            keys.layout._replace(access_paths={**keys.layout.access_paths, name: read._replace(ready=False)})
        )
        row = keys.item("T", {"id": "1", "tag": "fresh"}) | {read.key.fields[1]: "stale"}
        assert waiting.inspect(row).stale_keys == (read.key.fields[1],)


def test_a_repair_does_not_depend_on_what_a_document_holds(dynamodb):
    keys = keys_for(T=entity({"data": "optional map"}, p=written("P", "{id}", when={"data": {"exists": True}})))
    table, row = create_table(dynamodb, keys.layout), {"pk": "T#1", "sk": "T", "id": "1", "data": {"a": 1}}
    for meanwhile, succeeds in (({"b": 2}, True), (None, False)):
        table.put_item(Item=changed(row, data=meanwhile))
        assert applied(table, keys.repair(row)) == succeeds


def of_a_library(**changes):
    keys = keys_for(T=entity({"org": "id", "opt": "optional id"}, p=written("org_{org}", "t#opt_{opt}")))
    keys = Keys(keys.layout._replace(settings=keys.layout.settings._replace(library="electrodb")))
    return with_entity(keys, "T", keys=(keys.layout.entities["T"].keys[0]._replace(**changes),))


def test_a_blank_key_is_cut_at_the_missing_value(dynamodb):
    keys = of_a_library(blank=True)
    row = keys.item("T", {"id": "1", "org": "o"})
    assert (row["gsi1pk"], row["gsi1sk"]) == ("org_o", "t#opt_")
    assert keys.inspect(row).problems == ()
    assert keys.inspect(changed(row, gsi1pk=None, gsi1sk=None)).missing_keys == ("gsi1pk", "gsi1sk")
    table = create_table(dynamodb, keys.layout)
    table.put_item(Item=keys.item("T", {"id": "1", "org": "o", "opt": "x"}))
    assert applied(table, keys.update("T", get(table), remove=["opt"]))
    assert get(table) == row


@pytest.mark.parametrize("blank", [True, False])
def test_what_a_library_leaves_after_a_remove_is_in_order(blank):
    keys = of_a_library(blank=blank)
    assert keys.inspect({"pk": "T#1", "sk": "T", "id": "1", "org": "o", "gsi1pk": "org_o"}).problems == ()


def test_half_a_key_may_be_all_that_holds_a_value():
    keys = of_a_library()
    attributes = keys.layout.entities["T"].attributes
    keys = with_entity(keys, "T", attributes={**attributes, "org": attributes["org"]._replace(field=None)})
    row = {"pk": "T#1", "sk": "T", "id": "1", "gsi1pk": "org_o"}
    assert keys.inspect(row).problems == ()
    planned = Keys(keys.layout._replace(settings=keys.layout.settings._replace(library=None)))
    assert "org would be lost" in planned.inspect(row).problems[0]
    assert planned.repair(row) is None


def test_an_opaque_key_is_corrected_but_neither_added_nor_removed():
    keys, row = of_a_library(opaque=True), of_a_library().item("T", {"id": "1", "org": "o", "opt": "x"})
    for fine in (row, changed(row, gsi1pk=None, gsi1sk=None), changed(row, opt=None)):
        assert keys.inspect(fine).problems == ()
    assert keys.inspect(row | {"opt": "y"}).stale_keys == ("gsi1sk",)
    with pytest.raises(ValueError, match="only electrodb can write it"):
        keys.item("T", row)
