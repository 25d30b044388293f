"""What writers may and must give while attributes change, and what the items keep afterwards."""

import pytest

from singletable.keys import Keys
from tests.migration.rollout import locks_of
from tests.support.sketch import key_of, only, planned, sound
from tests.support.tables import create_table


def entity(attributes, patterns="", name="A", sort="X"):
    key = f'{{partition: "{name}#{{id}}", sort: "{sort}"}}'
    return f"{name}: {{attributes: {{id: id, {attributes}}}, key: {key}, patterns: {{{patterns}}}}}\n"


def locks(before, after):
    return list(locks_of(sound(after, sound(before).lock).lock))


SHARED = "p: {by: [g]}, q: {by: [g], order: [h]}"
WHEN = "p: {by: [g], when: {h: [x, y]}}, q: {by: [g]}"


@pytest.mark.parametrize(
    ("before", "after", "patterns", "values"),
    [("h: id", "h: optional id", SHARED, {}), ("h: {enum: [x, y]}", "h: {enum: [x, y, z]}", WHEN, {"h": "z"})],
)
def test_an_item_that_an_old_pattern_would_get_wrong_is_refused_until_the_switch(before, after, patterns, values):
    steps = locks(*(entity(f"g: id, {h}", patterns) for h in (before, after)))
    item = {"id": "1", "g": "g", **values}
    for lock in steps[:2]:
        with pytest.raises(ValueError, match="h"):
            Keys(lock.layout).item("A", item)
    assert Keys(steps[-1].layout).item("A", item)["gsi1pk" if values else "gsi2pk"]


@pytest.mark.parametrize(("sides", "step"), [((0, 1), 0), ((1, 0), 1)], ids=["arriving", "leaving"])
def test_an_item_without_an_attribute_that_comes_or_goes_can_be_updated(sides, step, dynamodb):
    schemas = [entity("g: id", "p: {by: [g]}"), entity("g: id, h: id", "p: {by: [g], order: [h]}")]
    layout = locks(*(schemas[side] for side in sides))[step].layout
    table, row = create_table(dynamodb, layout), Keys(sound(schemas[0]).layout).item("A", {"id": "1", "g": "old"})
    table.put_item(Item=row)
    table.update_item(**Keys(layout).update("A", row, set={"g": "new"}))
    assert table.scan()["Items"][0]["g"] == "new"
    with pytest.raises(ValueError, match="lacks a value for h"):
        Keys(layout).item("A", {"id": "2", "g": "g"})


def test_a_removed_attribute_stays_in_the_proofs():
    without = entity("g: id") + entity("x: optional number", name="B")
    (lock,) = locks(entity("g: id") + entity("g: id", name="B"), without)
    indexed = "table: {indexes: {byg: {partition_key: g}}}\n" + without.replace(
        "patterns: {}", "patterns: {p: {by: [g], index: byg}}", 1
    )
    sound(indexed)
    assert "B(former g=" in only(planned(indexed, lock), "query-leak").example


KEY_ONLY = entity("k: {type: id, field: null}", 'p: {key: {partition: "K#{k}", sort: X}}')


def test_a_value_that_lived_only_in_a_key_goes_with_it():
    row = Keys(sound(KEY_ONLY).layout).item("A", {"id": "1", "k": "k"})
    (cleaning,) = [lock for lock in locks(KEY_ONLY, entity("x: optional id"))[:-1] if lock.migration.current.cleans]
    assert "REMOVE" in Keys(cleaning.layout).repair(row)["UpdateExpression"]


@pytest.mark.parametrize("before", [KEY_ONLY, entity("k: {type: id, field: null}", "p: {by: [k]}", sort="K#{k}")])
def test_renaming_a_value_that_lives_only_in_keys_moves_nothing(before):
    (lock,) = locks(before, before.replace("k: {type", "j: {type").replace("{k}", "{j}").replace("[k]", "[j]"))
    assert lock.layout.table == sound(before).table


@pytest.mark.parametrize(
    ("collections", "moved"), [("cc-", "C"), ("-cc", "A"), ("---", "BC"), ("dcc", "A"), ("ddd", "")]
)
def test_those_who_leave_a_collection_move_and_the_rest_stay(collections, moved):
    def schema(names):
        return "".join(
            entity("g: id", "p: {by: [g]}" if own == "-" else f"p: {{by: [g], collection: {own}}}", name)
            for name, own in zip("ABC", names, strict=True)
        )

    before = sound(schema("ccc"))
    after = sound(schema(collections), locks(schema("ccc"), schema(collections))[-1])
    assert "".join(name for name in "ABC" if key_of(after, f"{name}.p") != key_of(before, f"{name}.p")) == moved


def test_two_members_of_one_entity_share_the_locked_key_of_either():
    before = entity("g: id", 'z: {key: {partition: "G#{g}", sort: "A#{id}"}}')
    (lock,) = locks(before, entity("g: id", "a: {by: [g], collection: c}, z: {by: [g], collection: c}"))
    assert lock.layout.access_paths["A.a"].key == sound(before).layout.access_paths["A.z"].key
