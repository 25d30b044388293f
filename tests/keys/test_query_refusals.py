"""What would widen a query, or what DynamoDB would refuse, raises before anything is sent. The table here is None."""

from base64 import urlsafe_b64decode, urlsafe_b64encode

import pytest

from tests.keys.building import entity, keys_for, written
from tests.support.tables import create_table


@pytest.fixture(scope="module")
def keys():
    def member(name, owner):
        own = {"by": ["tenant", owner], "collection": "mine", "index": "table", "filter": ["tags"], "max_items": 9}
        attributes = {"tenant": "id", owner: "id", "tags": "optional set", "title": "optional string"}
        return entity(attributes, "T#{tenant}", f"{name}#{{{owner}}}#{{id}}", own=own)

    doc = member("DOC", "owner")
    doc["patterns"]["titled"] = {"by": ["owner"], "order": ["title"], "shards": 2}
    doc["patterns"]["same"] = {"by": ["tenant", "owner"]}
    return keys_for(Doc=doc, Note=member("NOTE", "author"))


ANN = {"tenant": "a", "owner": "ann"}


@pytest.mark.parametrize("name", ["mine", "Doc.own"])
@pytest.mark.parametrize(
    ("values", "message"),
    [
        pytest.param({**ANN, "owner": None}, "lacks a value for owner", id="None in by"),
        pytest.param({"tenant": "a"}, "lacks a value for owner", id="by left out"),
        pytest.param({**ANN, "owner": ""}, "owner is empty", id="empty by"),
        pytest.param({**ANN, "owner": []}, "owner must be text", id="list in by"),
        pytest.param({**ANN, "owner": "a" * 1024}, "owner is too long", id="long by"),
        pytest.param({**ANN, "tags": None}, "None for tags", id="None in a filter"),
        pytest.param({**ANN, "tags": set()}, "tags must be a set", id="empty filter"),
        pytest.param({**ANN, "tag": None}, "did you mean 'tags'", id="None for an unknown name"),
        pytest.param(["a", "ann"], "as a mapping", id="no names"),
    ],
)
def test_nothing_widens_a_query(keys, name, values, message):
    with pytest.raises(ValueError, match=message):
        keys.query(name, values)


def test_two_names_for_one_attribute_must_agree(keys):
    assert keys.query("mine", {**ANN, "author": "ann"}).requests == keys.query("mine", ANN).requests
    for other in ("bob", None):
        with pytest.raises(ValueError, match="different values for author and owner"):
            keys.query("mine", {**ANN, "author": other})


def test_only_a_gsi_refuses_a_consistent_read(keys, dynamodb):
    query = keys.query("Doc.titled", {"owner": "ann"})
    for read in (query.run, query.iterate, query.page):
        with pytest.raises(ValueError, match="no consistent read of a GSI"):
            read(None, limit=1, consistent=True)
    assert keys.query("mine", ANN).run(create_table(dynamodb, keys.layout), consistent=True) == []


@pytest.mark.parametrize("limit", [0, -1, 1.5, "2", True])
def test_a_page_needs_a_whole_positive_limit(keys, limit):
    with pytest.raises(ValueError, match="limit must be"):
        keys.query("mine", ANN).page(None, limit)


def test_a_cursor_serves_only_its_own_query_and_only_unedited(keys, dynamodb):
    table = create_table(dynamodb, keys.layout)
    for id in "123":
        table.put_item(Item=keys.item("Doc", {**ANN, "id": id, "title": "t", "tags": {"x"}}))
    queries = [
        keys.query("mine", ANN),
        keys.query("mine", {**ANN, "owner": "bob"}),
        keys.query("Doc.own", ANN),
        keys.query("Doc.same", ANN),
        keys.query("Doc.own", {**ANN, "tags": {"x"}}),
        keys.query("Doc.own", {**ANN, "tags": {"y"}}),
        keys.query("Doc.own", ANN, descending=True),
        keys.query("Doc.titled", {"owner": "ann"}),
        keys.query("Doc.titled", {"owner": "ann"}, start="a"),
    ]
    given = [(query, cursor) for query in queries if (cursor := query.page(table, 1).cursor)]
    assert len(given) == 7
    for query, cursor in given:
        assert len(query.run(table, cursor=cursor)) == 2
        text = urlsafe_b64decode(cursor + "==")
        edits = [text.replace(b"ann", b"bob"), text.replace(b"T#a", b"T#b"), text.replace(b'"]', b'0"]')]
        edited = [urlsafe_b64encode(edit).decode() for edit in edits]
        tries = [(query, other) for other in (*edited, cursor[:-1], cursor + "!", cursor.encode(), 1, {})]
        for other, wrong in tries + [(other, cursor) for other in queries if other is not query]:
            with pytest.raises(ValueError, match="cursor is not one that this query gave"):
                other.page(None, 1, wrong)


def test_the_fields_of_a_multi_attribute_key_share_one_limit():
    indexes = {"several": {"partition_key": ["a", "b"], "sort_key": ["c", "d"]}}
    patterns = {
        "one": {"by": [*"abcd"], "index": "several"},
        "some": {"by": [*"abc"], "order": ["d"], "index": "several"},
    }
    keys = keys_for({"indexes": indexes}, T=entity(dict.fromkeys("abcd", "string"), **patterns))
    values = {"a": "a", "b": "b", "c": "c" * 1000}
    assert keys.query("T.one", {**values, "d": "d" * 24}).requests
    with pytest.raises(ValueError, match=r"c, d that are too long.*1,025 bytes"):
        keys.query("T.one", {**values, "d": "d" * 25})
    with pytest.raises(ValueError, match=r"a, b that are too long.*2,049 bytes"):
        keys.query("T.some", {**values, "a": "a" * 2048})
    [request] = keys.query("T.some", values, end="d" * 100).requests
    assert "d" * 24 in request["ExpressionAttributeValues"].values()


def test_bounds_that_no_key_can_hold():
    indexes = {"bytes": {"partition_key": "team", "sort_key": "hash"}}
    patterns = {"by_hash": {"by": ["team"], "order": ["hash"], "index": "bytes"}, "by_size": {"order": ["size"]}}
    keys = keys_for({"indexes": indexes}, T=entity({"team": "id", "hash": "binary", "size": "number"}, **patterns))
    with pytest.raises(ValueError, match=r"T\.hash \(as a bound\) is too long"):
        keys.query("T.by_hash", {"team": "t"}, end=b"x" * 1025)
    for bound in (1e200, float("nan"), 10**40 + 1):
        with pytest.raises(ValueError, match=r"T\.size \(as a bound\)"):
            keys.query("T.by_size", start=bound)


def test_a_long_when_is_split_into_lists_of_a_hundred_until_it_passes_4_kb():
    def query(count):
        pattern = {"by": ["id"], "index": "table", "when": {"n": list(range(count))}, "max_items": 9}
        return keys_for(T=entity({"n": "integer"}, some=pattern)).query("T.some", {"id": "1"})

    assert query(201).requests[0]["FilterExpression"].count(" IN ") == 3
    with pytest.raises(ValueError, match="4 KB"):
        query(700)


def test_when_on_a_value_that_keys_fold(dynamodb):
    attributes = {"country": {"type": "id", "case": "lower"}}
    patterns = {
        "indexed": written("C#{country}", "{id}", when={"country": ["NO", "SE"]}),
        "stored": {"by": ["country"], "index": "table", "when": {"country": "NO"}, "max_items": 9},
    }
    keys = keys_for(T=entity(attributes, "T#{country}", "{id}", **patterns))
    table = create_table(dynamodb, keys.layout)
    for id, country in (("1", "NO"), ("2", "no")):
        table.put_item(Item=keys.item("T", {"id": id, "country": country}))
    for name in patterns:
        for country in ("NO", "no"):
            assert [row["id"] for row in keys.query(f"T.{name}", {"country": country}).run(table)] == ["1"]
