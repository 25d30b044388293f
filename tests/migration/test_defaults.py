"""A required attribute with a default, and empty text that enters a derived key."""

from decimal import Decimal

import pytest

from singletable.base.findings import SchemaError
from singletable.keys import Keys
from tests.migration.rollout import locks_of
from tests.migration.test_attributes_in_transit import entity
from tests.support.sketch import planned, sound
from tests.support.tables import create_table


@pytest.mark.parametrize(
    ("declared", "stored"),
    [
        ("type: integer, default: 0", 0),
        ("type: number, default: 1.50", Decimal("1.5")),
        ("type: boolean, default: false", False),
        ("type: string, default: ''", ""),
        ("enum: [new, old], default: new", "new"),
        ("type: list, default: []", []),
        ("type: map, default: {}", {}),
    ],
    ids=["integer", "number", "boolean", "empty text", "enum", "list", "map"],
)
def test_item_supplies_the_default(declared, stored):
    (lock,) = locks_of(sound(entity(f"x: {{{declared}}}")).lock)
    for values in ({"id": "1"}, {"id": "1", "x": None}, {"id": "1", "undeclared": 1}):
        assert Keys(lock.layout).item("A", values)["x"] == stored


@pytest.mark.parametrize(
    ("declared", "words"),
    [
        ("type: integer, default: many", "is not a number"),
        ("enum: [new, old], default: other", "is not in its enum"),
        ("type: optional id, default: a", "is optional"),
        ("const: a, default: a", "is a const"),
        ("type: id, default: ''", "is empty"),
        ("type: set, default: []", "cannot default"),
    ],
    ids=["type", "enum", "optional", "const", "empty id", "set"],
)
def test_a_default_that_cannot_be_is_refused(declared, words):
    with pytest.raises(SchemaError, match=words):
        planned(entity(f"x: {{{declared}}}"))


def test_the_backfill_writes_the_default_and_the_key_made_of_it(dynamodb):
    before = sound(entity("g: id"))
    after = sound(entity("g: id, tier: {enum: [free, paid], default: free}", "p: {by: [tier]}"), before.lock)
    expand, switch, _ = (Keys(lock.layout) for lock in locks_of(after.lock))
    table, row = create_table(dynamodb, expand.layout), Keys(before.layout).item("A", {"id": "1", "g": "g"})
    table.put_item(Item=row)
    table.update_item(**expand.repair(row))
    assert [found["id"] for found in switch.query("A.p", {"tier": "free"}).run(table)] == ["1"]


def test_a_derived_key_takes_empty_text(dynamodb):
    patterns = (
        "named: {by: [name], order: [id]}, sorted: {by: [g], order: [name, id]}, last: {by: [id, g], order: [name]}"
    )
    keys = Keys(sound(entity("g: id, name: string", patterns)).layout)
    table = create_table(dynamodb, keys.layout)
    for number, name in enumerate(["b", "", " ", "a"]):
        table.put_item(Item=keys.item("A", {"id": str(number), "g": "g", "name": name}))

    def names(pattern, values, **bounds):
        return [keys.values(row)["name"] for row in keys.query(pattern, values, **bounds).run(table)]

    assert names("A.named", {"name": ""}) == [""]
    assert names("A.sorted", {"g": "g"}) == ["", " ", "a", "b"]
    assert names("A.sorted", {"g": "g"}, end="a") == ["", " ", "a"]
    assert names("A.sorted", {"g": "g"}, start=" ") == [" ", "a", "b"]
    assert names("A.last", {"id": "1", "g": "g"}) == names("A.last", {"id": "1", "g": "g"}, end="a") == [""]
    for row in table.scan()["Items"]:
        assert (keys.inspect(row).problems, keys.item("A", row), keys.parse(row)[0]) == ((), row, "A")
        table.update_item(**keys.update("A", row, set={"name": ""}))
    assert names("A.named", {"name": ""}) == [""] * 4


def test_a_written_key_still_refuses_empty_text():
    keys = Keys(sound(entity("name: string", 'p: {key: {partition: "N#{name}", sort: X}}')).layout)
    with pytest.raises(ValueError, match="is empty"):
        keys.item("A", {"id": "1", "name": ""})


def takes_empty_name(lock):
    try:
        Keys(lock.layout).item("A", {"id": "1", "g": "g", "name": ""})
    except ValueError:
        return False
    return True


@pytest.mark.parametrize(
    ("old", "new", "taken"),
    [
        ("by: [g]", 'key: {partition: "N#{name}", sort: X}', [False] * 4),
        ('key: {partition: "N#{name}", sort: X}', "by: [g]", [False, False, True, True]),
        ("by: [g]", "by: [name]", [True] * 4),
        ("by: [g], order: [name, id]", "by: [g], order: [id]", [True] * 4),
    ],
    ids=["written key comes", "written key goes", "derived key comes", "derived key goes"],
)
def test_a_key_that_no_pattern_reads_treats_empty_text_as_when_it_is_read(old, new, taken):
    before = sound(entity("g: id, name: string", f"p: {{{old}}}"))
    after = sound(entity("g: id, name: string", f"p: {{{new}}}"), before.lock)
    assert [takes_empty_name(lock) for lock in locks_of(after.lock)] == taken


def test_empty_text_is_refused_where_it_would_land_in_another_key_s_partition():
    schema = entity("g: id, name: string", "p: {by: [name]}")
    before = sound(schema)
    after = sound(schema + entity("g: id", 'all: {key: {partition: "A_BY_NAME#", sort: "{id}"}}', "B"), before.lock)
    assert len(after.layout.table.indexes) == 1
    assert (takes_empty_name(before.lock), takes_empty_name(after.lock)) == (True, False)


def test_empty_text_is_refused_where_it_would_sort_after_other_text():
    schema = entity("g: id, name: {type: string, pattern: '([a-z]{2})?'}", "p: {by: [g], order: [name, id]}")
    assert not takes_empty_name(sound("table: {delimiter: '|'}\n" + schema).lock)
