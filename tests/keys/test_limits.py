from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from functools import reduce

import pytest

from tests.keys.building import NOON, entity, keys_for, with_entity

SECONDS = 1_900_000_000


@pytest.fixture(scope="module", params=["optional integer", "optional number", None], ids=str)
def sessions(request):
    declared = {"exp": {"type": request.param.split()[1], "optional": True}} if request.param else {}
    return keys_for({"ttl": "exp"}, T=entity(declared), Other=entity({"exp": "integer"}, "O#{id}"))


@pytest.mark.parametrize("value", [SECONDS * 1000, 3600, -1, timedelta(days=1), NOON, str(SECONDS), True], ids=str)
def test_a_ttl_that_would_never_expire_is_refused_and_reported(sessions, value):
    with pytest.raises(ValueError, match=r"T\.exp is the table's TTL"):
        sessions.item("T", {"id": "1", "exp": value})
    with pytest.raises(ValueError, match=r"T\.exp is the table's TTL"):
        sessions.update("T", {"id": "1"}, set={"exp": value})
    assert [name for name, _ in sessions.inspect({"pk": "T#1", "sk": "T", "id": "1", "exp": value}).broken] == ["exp"]


def test_a_ttl_of_zero_means_never(sessions):
    item = sessions.item("T", {"id": "1", "exp": 0})
    assert (item["exp"], sessions.inspect(item).problems) == (0, ())


@pytest.mark.parametrize(
    ("declared", "order"),
    [({}, []), ({"exp": "integer"}, []), ({"exp": {"type": "integer", "width": 14}}, ["exp"])],
    ids=["undeclared", "declared", "in the key"],
)
def test_a_bad_ttl_does_not_keep_an_item_out_of_an_index(declared, order):
    other = entity({"exp": "integer"}, "O#{id}")
    keys = keys_for({"ttl": "exp"}, T=entity({"o": "id", **declared}, p={"by": ["o"], "order": order}), Other=other)
    row = {"pk": "T#1", "sk": "T", "id": "1", "o": "a", "exp": SECONDS * 1000}
    found = keys.inspect(row)
    assert ([name for name, _ in found.broken], found.blocked) == (["exp"], False)
    assert "gsi1pk" in found.missing_keys
    assert keys.inspect(row | keys.differences(row)).missing_keys == ()


def test_a_datetime_is_stored_as_epoch_seconds(sessions):
    moment = datetime.fromtimestamp(SECONDS + 0.9, timezone(timedelta(hours=2)))
    assert sessions.item("T", {"id": "1", "exp": moment})["exp"] == SECONDS
    assert SECONDS in sessions.update("T", {"id": "1"}, set={"exp": moment})["ExpressionAttributeValues"].values()
    assert sessions.item("T", {"id": "1", "exp": datetime.max.replace(tzinfo=UTC)})["exp"] == 253_402_300_799
    with pytest.raises(ValueError, match="naive datetime"):
        sessions.item("T", {"id": "1", "exp": moment.replace(tzinfo=None)})


def test_a_bad_ttl_can_be_mended_and_hides_no_leftover(sessions):
    row = {"pk": "T#1", "sk": "T", "id": "1", "exp": Decimal(SECONDS * 1000)}
    assert sessions.update("T", row, set={"exp": SECONDS})["UpdateExpression"].startswith("SET")
    assert with_entity(sessions, "T", removed=True).inspect(row).removed


def nested(levels):
    return reduce(lambda inner, _: {"a": inner}, range(levels), 1)


@pytest.fixture(scope="module")
def keys():
    return keys_for(T=entity({"text": "optional string", "data": "optional any"}))


@pytest.mark.parametrize("name", ["data", "undeclared"])
@pytest.mark.parametrize(
    ("value", "message"),
    [
        pytest.param("é" * 205_000, "400 KB", id="large text"),
        pytest.param([b"x" * 1000] * 410, "400 KB", id="large list"),
        pytest.param(nested(32), "32 levels", id="deep"),
        pytest.param({"a": set()}, "not empty", id="empty set"),
        pytest.param({1, "a"}, "set of texts", id="mixed set"),
        pytest.param([1e200], "range", id="huge number"),
        pytest.param([10**38 + 1], "38", id="long number"),
        pytest.param([float("nan")], "finite", id="NaN"),
        pytest.param({"": 1}, "empty", id="empty name"),
    ],
)
def test_what_dynamodb_would_refuse(keys, name, value, message):
    with pytest.raises(ValueError, match=message):
        keys.item("T", {"id": "1", name: value})
    with pytest.raises(ValueError, match=message):
        keys.update("T", {"id": "1"}, set={name: value})


def test_the_limits_themselves_are_allowed(keys):
    assert keys.item("T", {"id": "1", "data": nested(31)})
    text = "x" * (400 * 1024 - len("pkT#1skTid1text"))
    row = keys.item("T", {"id": "1", "text": text})
    assert keys.update("T", row, set={"n": 1}, remove=["text"])
    for build in (lambda: keys.item("T", row | {"text": f"{text}x"}), lambda: keys.update("T", row, set={"n": 1})):
        with pytest.raises(ValueError, match="400 KB"):
            build()


def test_an_expression_over_4_kb(keys):
    with pytest.raises(ValueError, match=r"UpdateExpression.*4 KB"):
        keys.update("T", {"id": "1"}, set={f"n{number}": 1 for number in range(400)})


def test_the_sort_attributes_of_a_key_share_its_limit():
    indexes = {"multi": {"partition_key": "p", "sort_key": ["a", "b"]}}
    keys = keys_for({"indexes": indexes}, T=entity({"p": "id", "a": "id", "b": "id"}))
    row = keys.item("T", {"id": "1", "p": "p", "a": "x" * 512, "b": "x" * 512})
    with pytest.raises(ValueError, match="1,025 bytes"):
        keys.item("T", row | {"a": "x" * 513})
    with pytest.raises(ValueError, match="1,025 bytes"):
        keys.update("T", row, set={"a": "x" * 513})


@pytest.mark.parametrize("value", ["", 7, "x" * 2049], ids=["empty", "a number", "too long"])
def test_an_undeclared_attribute_that_an_index_is_keyed_on(value):
    keys = keys_for({"indexes": {"old": {"partition_key": "legacy"}}}, T=entity({}))
    with pytest.raises(ValueError, match=r"T\.legacy"):
        keys.item("T", {"pk": "T#1", "sk": "T", "id": "1", "legacy": value})
