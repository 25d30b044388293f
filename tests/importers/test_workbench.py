import json

import pytest
import yaml
from boto3.dynamodb.types import TypeSerializer

from singletable.keys import Keys
from singletable.project import Project
from tests.cli.running import singletable


def keys(*names, type="S"):
    fields = ({"AttributeName": name, "AttributeType": type} for name in names)
    return dict(zip(("PartitionKey", "SortKey"), fields, strict=False))


def index(*names, **projection):
    return {"IndexName": "GSI1", "KeyAttributes": keys(*names), "Projection": projection or {"ProjectionType": "ALL"}}


def table(rows=(), name="App", **more):
    data = [TypeSerializer().serialize(row)["M"] for row in rows]
    return {"TableName": name, "KeyAttributes": keys("PK", "SK"), "TableData": data, **more}


def run(folder, *tables, options=(), schema="s.yaml"):
    (folder / "model.json").write_text(json.dumps({"DataModel": tables}))
    return singletable("import", "workbench", folder / "model.json", "-o", folder / schema, *options)


def converted(folder, rows=(), **more):
    """The entities, once every row has been found to fit."""
    result = run(folder, table(rows, **more))
    assert result.status == 0, result.words
    plan = Project.open(folder / "s.yaml").check()
    assert [Keys(plan.layout).inspect(row).problems for row in rows] == [()] * len(rows)
    return yaml.safe_load((folder / "s.yaml").read_text(encoding="utf-8"))["entities"]


def test_rows_are_grouped_by_the_labels_in_their_keys(tmp_path):
    rows = [
        {"PK": "USER#alice", "SK": "PROFILE", "email": "a@example.com", "age": 30},
        {"PK": "USER#bob", "SK": "PROFILE", "email": "b@example.com"},
        {"PK": "USER#alice", "SK": "ORDER#2025-01-10#7", "day": "2025-01-10", "GSI1PK": "ORDER#7", "GSI1SK": "ORDER"},
    ]
    entities = converted(tmp_path, rows, GlobalSecondaryIndexes=[index("GSI1PK", "GSI1SK")])
    assert entities["UserProfile"]["key"] == {"partition": "USER#{user_id}", "sort": "PROFILE"}
    assert entities["UserProfile"]["attributes"]["age"] == "optional number"
    assert entities["Order"]["key"]["sort"] == "ORDER#{day}#{id}"
    assert entities["Order"]["attributes"]["day"] == "date"
    assert entities["Order"]["patterns"]["by_id"]["key"] == {"partition": "ORDER#{id}", "sort": "ORDER"}


def test_ids_that_are_equal_by_chance_stay_apart(tmp_path):
    entities = converted(tmp_path, [{"PK": "c#1", "SK": "o#1", "Type": "order", "Qty": 1}])
    assert entities["order"]["key"] == {"partition": "c#{c_id}", "sort": "o#{o_id}"}
    assert entities["order"]["attributes"]["Type"] == {"const": "order"}


@pytest.mark.parametrize(
    "rows",
    [
        [{"PK": "DIR#1", "SK": "PATH#a1"}, {"PK": "DIR#1", "SK": "PATH#a1#b2", "Type": "x"}],
        [{"PK": "DIR#1", "SK": "PATH#a1", "Type": "x"}, {"PK": "DIR#1", "SK": "PATH#a1#b2", "Type": "x"}],
        [
            {"PK": "#A#{1}", "SK": "#META#", "odd": "{1}", "no": None, "mixed": 1},
            {"PK": "#A#2", "SK": "#META#", "mixed": ""},
        ],
        [{"PK": "A#1", "SK": "A", "GSI1PK": "B#7", "GSI1SK": "C#8"}, {"PK": "A#2", "SK": "A"}],
        [{"PK": "Пользователь#1", "SK": "2025-01-10T12:00:00.000Z", "tags": {"a"}, "on": True, "note": ""}],
    ],
)
def test_awkward_rows_fit_their_schema(tmp_path, rows):
    assert converted(tmp_path, rows, GlobalSecondaryIndexes=[index("GSI1PK", "GSI1SK")])


def test_a_facet_without_rows_takes_its_keys_from_its_aliases(tmp_path):
    aliases = {"PartitionKeyAlias": "USER#<userId>", "SortKeyAlias": "PROFILE"}
    facet = {"FacetName": "User", "KeyAttributeAlias": aliases, "NonKeyAttributes": ["age"]}
    more = {"TableFacets": [facet], "NonKeyAttributes": [{"AttributeName": "age", "AttributeType": "N"}]}
    user = converted(tmp_path, **more)["User"]
    assert user["key"] == {"partition": "USER#{userId}", "sort": "PROFILE"}
    assert user["attributes"] == {"userId": {"type": "id", "field": None}, "age": "optional number"}


@pytest.mark.parametrize(
    ("alias", "template"),
    [
        ("LINE_ITEM#${lineId}", "LINE_ITEM#{lineId}"),
        ("V2#line", "V2#{line}"),
        ("line-{n}#Total", "line-{n}#Total"),
        ("Profile", "Profile"),
    ],
)
def test_only_the_names_in_an_alias_become_values(tmp_path, alias, template):
    facet = {"FacetName": "Line", "KeyAttributeAlias": {"PartitionKeyAlias": "CART#id", "SortKeyAlias": alias}}
    assert converted(tmp_path, TableFacets=[facet])["Line"]["key"]["sort"] == template


@pytest.mark.parametrize(
    "keys",
    [
        {
            ("a#1#album", "s#1"): ("a#{a_id}#album", "s#{s_id}"),
            ("a#1#tour", "s#1#v#2"): ("a#{a_id}#tour", "s#{s_id}#v#{v_id}"),
            ("a#1", '"info"'): ("a#{a_id}", '"info"'),
        },
        {("dir#1", "parent#dir#2"): ("dir#{dir_id}", "parent#dir#{dir_id_2}")},
        {
            ("SHOP_1", "PROFILE"): ("SHOP_{shop_id}", "PROFILE"),
            ("SHOP_1", "SALE_7"): ("SHOP_{shop_id}", "SALE_{sale_id}"),
        },
    ],
)
def test_labels_are_found_wherever_they_stand(tmp_path, keys):
    entities = converted(tmp_path, [{"PK": partition, "SK": sort} for partition, sort in keys])
    assert sorted(tuple(entity["key"].values()) for entity in entities.values()) == sorted(keys.values())
    assert Project.open(tmp_path / "s.yaml").check().errors == ()


def test_a_sort_key_without_a_label_raises_no_alarm_that_its_rows_do_not(tmp_path):
    sorts = [("Head", "Film"), ("rev-1", "Review"), ("rev-2", "Review")]
    entities = converted(tmp_path, [{"PK": f"F#{n}", "SK": sk, "Type": type} for n in "12" for sk, type in sorts])
    assert entities["Review"]["key"]["sort"] == "rev-{rev_id}"
    assert Project.open(tmp_path / "s.yaml").check().errors == ()


def test_a_table_without_rows_is_one_entity_on_its_own_attributes(tmp_path):
    assert converted(tmp_path, KeyAttributes=keys("year", type="N"))["App"]["attributes"] == {"year": "number"}


def test_one_of_several_tables_is_picked(tmp_path):
    tables = [table([{"PK": f"{label}#1", "SK": label}], name) for name, label in (("One", "A"), ("Two", "B"))]
    assert "pick one of One, Two with --models-of" in run(tmp_path, *tables).err
    assert run(tmp_path, *tables, options=["--models-of", "Two"], schema="s.json").status == 0
    assert list(json.loads((tmp_path / "s.json").read_text())["entities"]) == ["B"]


def test_a_schema_that_was_edited_is_not_overwritten(tmp_path):
    model = table([{"PK": "A#1", "SK": "A"}])
    assert (run(tmp_path, model).status, run(tmp_path, model).status) == (0, 0)
    edited = (tmp_path / "s.yaml").read_text() + "# mine\n"
    (tmp_path / "s.yaml").write_text(edited)
    assert (run(tmp_path, model).status, (tmp_path / "s.yaml").read_text()) == (2, edited)


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ([], "DataModel"),
        ([table([{"PK": "A#1"}])], 'has no text or number in the key "SK"'),
        ([table(KeyAttributes=keys("PK", type="B"))], "binary table key"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused(tmp_path, tables, cause):
    result = run(tmp_path, *tables)
    assert (result.status, cause in result.err, (tmp_path / "s.yaml").exists()) == (2, True, False)


@pytest.mark.parametrize("users", ["a", "ab"])
def test_a_segment_that_is_constant_in_every_row_is_a_literal(tmp_path, users):
    rows = [
        {"PK": f"USER#{user}", "SK": f"PREFS#{kind}", "EntityType": kind.title(), "channel": kind}
        for user in users
        for kind in ("mail", "push")
    ]
    assert [entity["key"]["sort"] for entity in converted(tmp_path, rows).values()] == ["PREFS#mail", "PREFS#push"]
    assert Project.open(tmp_path / "s.yaml").check().errors == ()
