"""Keys as applications spell them, from the schema to the table."""

from datetime import UTC, date, datetime

import pytest

from singletable.base.findings import SchemaError
from singletable.exporters.electrodb.entity import unsupported_in
from singletable.keys import Keys
from singletable.model.fingerprints import key_fingerprint
from singletable.report.samples import sample_items
from tests.cli.running import singletable
from tests.keys.building import entity, keys_for, written
from tests.support.planning import plan_of
from tests.support.tables import create_table

AT = datetime(2025, 1, 10, 12, tzinfo=UTC)
PARCELS = """
table: {ttl: expires}
entities:
  Parcel:
    attributes:
      id: ksuid
      at: {type: timestamp, format: FORMAT}
      expires: {type: timestamp, format: epoch, optional: true}
      rank: {type: integer, width: 3}
      street: optional id
      to: {type: map, field: address}
      to.town: string
      to.geo.zone: optional id
    key: {partition: "M#{at:%Y-%m}", sort: "{at}#{id}"}
    patterns:
      of_month: {by: [at], order: [at], index: table}
      of_town: {key: {partition: "TOWN#{to.town:quoted}", sort: "{rank:reversed}"}, order: [rank], returns: [to.town]}
      of_zone: {by: [to.geo.zone], filter: [to.town], max_items: 9}
      of_street: {key: {partition: "S#{street?}", sort: "P#{at:%Y}#{id}"}, by: [street, at]}
      at_once: {by: [at]}
"""
PARCEL = {"id": "0" * 27, "at": AT, "rank": 7, "to": {"town": "Ås", "floor": 2}}


@pytest.fixture
def keys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.yaml").write_text(PARCELS.replace("FORMAT", "pynamodb"))
    done = singletable("lock", "s.yaml")
    assert done.status == 0, done
    return Keys.load("s.lock.json")


@pytest.fixture
def table(keys, dynamodb):
    table = create_table(dynamodb, keys.layout)
    table.put_item(Item=keys.item("Parcel", PARCEL))
    return table


def only(table):
    (item,) = table.scan()["Items"]
    return item


def count(keys, table, name, values, **bounds):
    return len(keys.query(f"Parcel.{name}", values, **bounds).run(table))


@pytest.mark.parametrize("command", ["check", "plan", "cost", "diff", "report -o r.html", "export json-schema"])
def test_every_command_takes_them(keys, command):
    words = command.split()
    assert singletable(*words, *["s.yaml"] * (words[0] != "export")).status == 0


def test_an_item(keys):
    item = keys.item("Parcel", {**PARCEL, "expires": AT})
    assert (item["pk"], item["at"], item["expires"]) == ("M#2025-01", "2025-01-10T12:00:00.000000+0000", 1736510400)
    assert {"TOWN#%C3%85s", "992", "S#", "P#2025#" + "0" * 27} <= {v for v in item.values() if isinstance(v, str)}
    assert "to.town" not in item
    assert keys.parse(item)[1] == {"id": "0" * 27, "at": item["at"], "rank": 7, "to.town": "Ås"}
    assert keys.item("Parcel", keys.values(item)) == keys.item("Parcel", item) == item
    with pytest.raises(ValueError, match=r"lacks a value for to\.town"):
        keys.item("Parcel", {**PARCEL, "to": {}})


def test_a_query_gives_any_time_in_the_bucket(keys, table):
    times = [date(2025, 1, 31), datetime(2025, 1, 1, tzinfo=UTC), "2025-01-05", date(2025, 2, 1)]
    assert [count(keys, table, "of_month", {"at": at}) for at in times] == [1, 1, 1, 0]
    assert [count(keys, table, "of_month", {"at": AT}, start=date(2025, 1, day)) for day in (10, 11)] == [1, 0]
    assert [count(keys, table, "of_street", {"street": None, "at": date(y, 6, 1)}) for y in (2025, 2026)] == [1, 0]


def test_the_planner_never_answers_an_exact_question_from_a_bucket(keys, table):
    assert [count(keys, table, "at_once", {"at": at}) for at in (AT, AT.replace(day=11))] == [1, 0]


@pytest.mark.parametrize(
    "changes",
    [{"to": {"town": "Oslo", "floor": 2, "geo": {"zone": "z"}}}, {"to.town": "Oslo", "to.geo.zone": "z"}],
    ids=["map", "members"],
)
def test_an_update_of_the_map_rewrites_its_keys(keys, table, changes):
    table.update_item(**keys.update("Parcel", only(table), set={**changes, "street": "High"}))
    to = {"town": "Oslo", "floor": 2, "geo": {"zone": "z"}}
    assert only(table) == keys.item("Parcel", {**PARCEL, "to": to, "street": "High"})
    assert [count(keys, table, "of_zone", {"to.geo.zone": "z", "to.town": town}) for town in ("Oslo", "Ås")] == [1, 0]
    table.update_item(**keys.update("Parcel", only(table), remove=["to.geo.zone", "street"]))
    assert only(table) == keys.item("Parcel", {**PARCEL, "to": {**to, "geo": {}}})


@pytest.mark.parametrize("changes", [{"rank": 8}, {"to.geo.zone": "z"}], ids=["key", "member"])
def test_an_update_from_a_stale_map_fails(keys, table, changes):
    stale = only(table)
    table.update_item(**keys.update("Parcel", stale, set={"to.town": "Oslo"}))
    with pytest.raises(table.meta.client.exceptions.ConditionalCheckFailedException):
        table.update_item(**keys.update("Parcel", stale, set=changes))


def test_a_repair_follows_the_map_and_fails_if_that_has_changed_again(keys, table):
    moved = {**only(table), "address": {"town": "Oslo"}}
    with pytest.raises(table.meta.client.exceptions.ConditionalCheckFailedException):
        table.update_item(**keys.repair(moved))
    table.put_item(Item=moved)
    table.update_item(**keys.repair(moved))
    assert only(table) == keys.item("Parcel", {**PARCEL, "to": {"town": "Oslo"}})


def test_an_item_in_the_wrong_bucket_is_broken(keys):
    item = keys.item("Parcel", PARCEL)
    assert keys.inspect({**item, "pk": "M#2025-02"}).broken == (("at", "does not give the table key in pk"),)
    assert [name for name, _ in keys.inspect({**item, "at": "soon"}).broken] == ["at"]


@pytest.mark.parametrize(
    ("old", "new"),
    [("FORMAT", "micros"), ("%Y-%m", "%Y%m"), ("to.town: string", "to.town: {type: string, field: to.town}")],
    ids=["format", "bucket", "member"],
)
def test_what_strands_stored_items_is_breaking(keys, tmp_path, old, new):
    (tmp_path / "s.yaml").write_text(PARCELS.replace(old, new).replace("FORMAT", "pynamodb"))
    assert "breaking-change" in str(singletable("lock", "s.yaml"))
    assert singletable("lock", "s.yaml", "--allow-breaking", "Parcel").status == 0
    assert singletable("check", "s.yaml").status == 0
    moved = Keys.load("s.lock.json")
    values = {**PARCEL, "to.town": "Ås"}
    assert moved.inspect(moved.item("Parcel", values)).problems == ()


@pytest.mark.parametrize(
    ("old", "new"), [(":quoted", ""), (":reversed", ""), ("street?", "street"), ("to.town", "to.city")]
)
def test_another_spelling_is_another_key(keys, tmp_path, old, new):
    def fingerprints():
        parcel = Keys.load("s.lock.json").layout.entities["Parcel"]
        return {key_fingerprint(parcel, key) for key in parcel.keys}

    before = fingerprints()
    (tmp_path / "s.yaml").write_text(PARCELS.replace(old, new).replace("FORMAT", "pynamodb"))
    assert singletable("lock", "s.yaml").status == 0
    assert fingerprints() > before


def test_an_optional_value_in_the_table_key():
    keys = keys_for(T=entity({"street": {"type": "id", "optional": True, "field": None}}, sort="S#{street?}#"))
    for values, sort in [({"id": "1"}, "S##"), ({"id": "1", "street": "a"}, "S#a#")]:
        item = keys.item("T", values)
        assert (item["sk"], keys.values(item), keys.inspect(item).problems) == (sort, values, ())
        assert keys.key("T", values) == keys.key("T", item) == {"pk": "T#1", "sk": sort}
    with pytest.raises(ValueError, match="part of the table key"):
        keys.update("T", item, remove=["street"])
    with pytest.raises(ValueError, match="part of the table key"):
        keys.update("T", {"id": "1"}, set={"street": "a"})


def test_an_epoch_has_ten_digits_only_in_a_key():
    epoch, early = {"type": "timestamp", "format": "epoch"}, datetime(1969, 12, 31, tzinfo=UTC)
    keys = keys_for(T=entity({"born": epoch, "at": epoch, "on": "date"}, sort="{at}#{on:epoch}"))
    values = {"id": "1", "born": early, "at": AT, "on": AT.date()}
    assert [keys.item("T", values)[field] for field in ("born", "sk")] == [-86_400, "1736510400#1736467200"]
    for wrong in ({"at": early}, {"on": early.date()}):
        with pytest.raises(ValueError, match="September 2001 to 2286"):
            keys.item("T", values | wrong)


def test_a_dot_is_part_of_a_name_unless_a_map_is_declared():
    keys = keys_for(T=entity({"to.town": "id"}, sort="{to.town}"))
    assert keys.item("T", {"id": "1", "to.town": "a"}) == {"id": "1", "to.town": "a", "pk": "T#1", "sk": "a"}


def test_a_pattern_without_a_query_is_read_through_its_collection(dynamodb):
    paid = {"index": "paid", "collection": "purchase", "query": False, "key": {"partition": "PAY#{payment}"}}
    entities = {name: entity({"payment": "id"}, f"{name}#{{id}}", paid=paid) for name in "AB"}
    keys = keys_for({"indexes": {"paid": {"partition_key": "paypk"}}}, **entities)
    table = create_table(dynamodb, keys.layout)
    for name in "AB":
        table.put_item(Item=keys.item(name, {"id": "1", "payment": "p"}))
    assert len(keys.query("purchase", {"payment": "p"}).run(table)) == 2
    with pytest.raises(ValueError, match="query its collection purchase"):
        keys.query("A.paid", {"payment": "p"})


ATTRIBUTES = {"at": "timestamp", "day": "date", "name": "string", "note": "optional id", "to": "map"}


def plan_with(partition="T#{id}", sort="T", table=None, attributes=None, **patterns):
    entities = {"T": entity(ATTRIBUTES | (attributes or {}), partition, sort, **patterns)}
    return plan_of({"name": "test", "table": table or {}, "entities": entities})


@pytest.mark.parametrize(
    ("rules", "arguments"),
    [
        (["ambiguous-key"], {"sort": "{at:%Y-%m}"}),
        (["query-leak"], {"p": written("P#{name}{id}", "T", query=False, collection="all")}),
        (["sort-order"], {"p": written("P#{id}", "{at:%F}", order=["at"])}),
        (["sort-order"], {"p": written("P#{id}", "{name:quoted}", order=["name"])}),
        (["query-leak"], {"p": written("P#{id}", "N#{note?}{at}", by=["id", "note"])}),
        ([], {"p": written("P#{id}#{day:%Y}", "{day:%m-%d}", order=["day"])}),
        ([], {"p": written("P#{id}", "{at:%Y}#{at:%m}#{at}", by=["id", "at"], order=["at"])}),
        ([], {"p": written("P#{id}", "{name:quoted}#{note?}#{at}", by=["id", "name"])}),
    ],
    ids=[
        "ambiguous",
        "collection",
        "bucket order",
        "quoted order",
        "leak",
        "split date",
        "bucket prefix",
        "not sparse",
    ],
)
def test_findings(rules, arguments):
    plan = plan_with(**arguments)
    assert [finding.rule for finding in plan.findings if finding.severity == "error"] == rules
    assert sample_items(plan)["T"]


@pytest.mark.parametrize(
    ("phrase", "arguments"),
    [
        ("needs an integer with a `width`", {"sort": "{id:reversed}"}),
        ("needs a timestamp,", {"sort": "{day:%H}"}),
        ("cannot hold %b", {"sort": "{at:%b}"}),
        ("could give an empty key", {"sort": "{note?}"}),
        ("is for an optional attribute", {"sort": "T#{name?}"}),
        ("declare that member's type", {"sort": "{to.town}"}),
        ("only a timestamp takes", {"attributes": {"day": {"type": "date", "format": "epoch"}}}),
        ("would be lost", {"sort": "{at:%Y}", "attributes": {"at": {"type": "timestamp", "field": None}}}),
        (
            "never expire",
            {"table": {"ttl": "at"}, "attributes": {"at": {"type": "timestamp", "format": "epoch_millis"}}},
        ),
        ("no key to state", {"p": {"by": ["name"], "query": False}}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes(phrase, arguments):
    with pytest.raises(SchemaError, match=phrase):
        plan_with(**arguments)


@pytest.mark.parametrize(("partition", "rules"), [("D#{at:%F}", ["hot-partition"]), ("D#{at:%F}#{id}", [])])
def test_a_bucket_is_a_period(partition, rules):
    busy = entity(ATTRIBUTES, p=written(partition, "{at}")) | {"workload": {"peak_writes": 5000, "item_size": 500}}
    assert [finding.rule for finding in plan_of({"name": "test", "entities": {"T": busy}}).errors] == rules


def test_electrodb_cannot_write_a_modifier():
    key = plan_with(sort="{name:quoted}#{note?}").layout.entities["T"].key
    assert [cause for cause, _ in unsupported_in(key)] == [
        "it has {name:quoted} and {note?}, which ElectroDB cannot write"
    ]
