from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pytest

from singletable.model.attribute import Attribute, ValueType
from tests.keys.building import NOON, entity, keys_for, with_entity, written
from tests.support.tables import create_table


@pytest.fixture(scope="module")
def keys():
    attributes = {"status": {"type": "id", "field": "s"}, "flagged_at": "optional timestamp", "date": "optional date"}
    indexes = {"teams": {"partition_key": "team"}, "unused": {"partition_key": "legacy"}}
    return keys_for(
        {"indexes": indexes},
        T=entity(attributes, queue=written("Q#{status}", "{flagged_at}#{date}")),
        Member=entity({"team": "id"}, "M#{id}", of_team={"by": ["team"], "index": "teams"}),
    )


VALUES = {"id": "1", "status": "open"}


def test_they_survive_a_put_a_read_and_updates(dynamodb, keys):
    table = create_table(dynamodb, keys.layout)
    inner = [datetime(2025, 1, 10, 12, tzinfo=UTC), date(2025, 1, 10), UUID(int=0)]
    table.put_item(Item=keys.item("T", {**VALUES, "a.b": 0.1, "data": {"at": inner}, "null": None, "bytes": b"x"}))
    (row,) = table.scan()["Items"]
    assert (row["a.b"], row["data"], row["null"]) == (Decimal("0.1"), {"at": [NOON, NOON[:10], str(UUID(int=0))]}, None)
    assert keys.item("T", row) == row
    table.update_item(**keys.update("T", row, set={"a.b": 2.5, "views": 1}, remove=["data", "null", "bytes"]))
    assert table.scan()["Items"] == [keys.item("T", {**VALUES, "a.b": 2.5, "views": 1})]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("flaggedAt", NOON, "no attribute 'flaggedAt'; did you mean 'flagged_at'"),
        ("flagegd_at", NOON, "did you mean 'flagged_at'"),
        ("team", "t", "'team', and that field is a key"),
        ("legacy", "t", "'legacy', and that field is a key"),
        ("", 1, "must be text, and not empty"),
        ("other", object(), r"T\.other holds"),
    ],
)
def test_refusals(keys, name, value, message):
    with pytest.raises(ValueError, match=message):
        keys.item("T", {**VALUES, name: value})
    with pytest.raises(ValueError, match=message):
        keys.update("T", VALUES, set={name: value})


def test_a_name_that_is_stored_or_stands_beside_its_neighbour_is_no_misspelling(keys):
    assert keys.item("T", {**VALUES, "status2": 1})["status2"] == 1
    row = {**keys.item("T", VALUES), "flaggedAt": 1, "legacy": "x"}
    assert keys.item("T", row) == row
    assert "flaggedAt" in keys.update("T", row, remove=["flaggedAt"])["ExpressionAttributeNames"].values()


def test_another_entitys_keys_are_not_copied(keys):
    flagged = keys.item("T", {**VALUES, "flagged_at": NOON, "date": NOON[:10]})
    fields = keys.layout.access_paths["T.queue"].key.fields
    member = keys.item("Member", {"id": "1", "team": "t"})
    assert keys.item("Member", member | {field: flagged[field] for field in fields}) == member


def test_an_attribute_that_the_schema_gave_up_stays_until_it_is_removed(keys):
    keys = with_entity(keys, "T", former=(Attribute("team", ValueType("id"), "team"),))
    row = {**keys.item("T", VALUES), "team": "t"}
    assert keys.item("T", row) == row
    assert keys.update("T", row, remove=["team"])["UpdateExpression"].startswith("REMOVE")
