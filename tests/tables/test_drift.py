import random

import pytest

from tests.cli.running import singletable
from tests.tables.shop import GSI, NEAR, SCHEMA, SPARE, TTL, found, run, schema_in, stack, table, waiving
from tests.tables.sources import description, index, saved, template

UNKNOWN = {"Fn::ImportValue": "x"}


def gsi(projection=("status", "total"), keys=("gsi1pk", "gsi1sk"), name="gsi1"):
    return index(name, *keys, projection if isinstance(projection, str) else list(projection))


CASES = {
    "another key": (stack(key=("pk", "id")), "error table-key-mismatch", "sort_key: id", None),
    "another key type": (stack(types={"sk": "N"}), "error table-key-mismatch", "pk (S) / sk (N)", None),
    "TTL off": (stack(ttl={**TTL, "Enabled": "false"}), "error ttl-mismatch", "TTL is off", "table"),
    "TTL elsewhere": (stack(ttl={**TTL, "AttributeName": "t"}), "error ttl-mismatch", "TTL is on t", "table"),
    "no GSI": (stack(SPARE), "error missing-index", "queries fail for Order.in_region. add a GSI gsi1", "gsi1"),
    "no declared GSI": (stack(GSI), "error missing-index", "no GSI spare", "spare"),
    "no LSI": (stack(lsis=()), "error missing-index", "no LSI near", "near"),
    "swapped keys": (stack(gsi(keys=("gsi1sk", "gsi1pk")), SPARE), "error index-mismatch", "queries fail", "gsi1"),
    "no sort key": (stack(gsi(keys=("gsi1pk", "")), SPARE), "error index-mismatch", "keyed on gsi1pk (S),", "gsi1"),
    "index key type": (stack(types={"gsi1sk": "N"}), "error index-mismatch", "writes with gsi1sk are refused", None),
    "global for local": (stack(GSI, SPARE, NEAR, lsis=()), "error index-mismatch", "the plan's LSI", "near"),
    "narrow": (stack(gsi(["total"]), SPARE), "error projection-gap", "Order.in_region loses status.", "gsi1"),
    "narrow LSI": (
        stack(lsis=[index("near", "pk", "near_sk", "KEYS_ONLY")]),
        "warning projection-gap",
        "Order.by_status must fetch",
        "near",
    ),
    "ALL": (stack(gsi("ALL"), SPARE), "warning projection-excess", "every attribute", "gsi1"),
    "wide": (stack(gsi(["status", "total", "z"]), SPARE), "warning projection-excess", "update z,", "gsi1"),
    "another GSI": (stack(GSI, SPARE, index("old", "x")), "error unused-index", "GSI old", "old"),
    "another LSI": (stack(lsis=[NEAR, index("old", "pk", "x")]), "warning unused-index", "LSI old", "old"),
    "unknown TTL": (stack(ttl=UNKNOWN), "error unproven", "the table's TTL", "table"),
    "unknown name": (stack({**GSI, "IndexName": UNKNOWN}, SPARE), "error unproven", "which GSIs", "table"),
    "unknown projection": (stack({**GSI, "Projection": UNKNOWN}, SPARE), "error unproven", "of gsi1", "gsi1"),
}


@pytest.mark.parametrize("case", CASES)
def test_each_fault_gives_one_finding_that_its_waiver_silences(tmp_path, case):
    source, heading, phrase, party = CASES[case]
    result = run("drift", tmp_path, source)
    (finding,) = found(result)
    assert finding.startswith(heading) and phrase in finding
    assert result.status == heading.startswith("error")
    assert result.json["findings"][0]["at"] == ([party] if party else [])
    if party:
        waived = run("drift", tmp_path, source, schema=waiving(heading.split()[1], party))
        assert (waived.status, waived.rules) == (0, [])


def test_the_planned_table_passes_however_it_is_written(tmp_path):
    reordered = table(SPARE, gsi(["total", "sk", "gsi1pk", "status"]), BillingMode=UNKNOWN, TableName=UNKNOWN, New=1)
    random.Random(1).shuffle(reordered["AttributeDefinitions"])
    for source in (stack(), table(), {"Table": reordered}, template(reordered | {"TimeToLiveSpecification": TTL})):
        result = run("drift", tmp_path, source)
        assert (result.status, result.rules) == (0, [])
    assert [path.name for path in tmp_path.glob("*.lock.json")] == []


def test_a_renamed_index_is_suggested(tmp_path):
    missing, unused = found(run("drift", tmp_path, stack(gsi(name="ByRegion"), SPARE)))
    assert "ByRegion has the same keys" in missing and "unused-index" in unused


def test_the_order_in_a_multi_attribute_key_counts(tmp_path):
    schema = """
    table: {indexes: {multi: {partition_key: [a, b], sort_key: [c, d]}}}
    entities:
      Item:
        attributes: {id: ulid, a: id, b: id, c: id, d: id}
        key: {partition: "I#{id}", sort: ITEM}
        patterns: {all: {index: multi, by: [a, b]}}
    """
    sources = [description(index("multi", *keys)) for keys in (("a+b", "c+d"), ("a+b", "d+c"), ("a", "b+c+d"))]
    rules = [run("drift", tmp_path, source, schema=schema).rules for source in sources]
    assert rules == [[], ["index-mismatch"], ["index-mismatch"]]


def test_a_finding_points_at_the_source_and_the_schema(tmp_path):
    (finding,) = run("drift", tmp_path, stack(gsi(["total"]), SPARE)).json["findings"]
    lines = [(tmp_path / at["file"]).read_text().split("\n")[at["line"] - 1].strip() for at in finding["locations"]]
    assert lines == ['"Projection": {', "returns: [status, total]"]


def test_a_waiver_that_the_table_does_not_need_is_stale(tmp_path):
    assert run("drift", tmp_path, stack(), schema=waiving("unused-index", "old")).rules == ["stale-waiver"]
    assert run("drift", tmp_path, table(), schema=waiving("ttl-mismatch", "table")).rules == []
    assert run("drift", tmp_path, stack(), schema=waiving("ttl-mismatch", "Order.expires")).rules == []


def test_the_schema_s_findings_and_a_stale_lock_are_reported_too(tmp_path):
    schema_in(tmp_path, step=0)
    lock = (tmp_path / "shop.lock.json").read_bytes()
    twin = '  Twin:\n    attributes: {c: ulid, o: ulid}\n    key: {partition: "C#{c}", sort: "T#{o}"}\n'
    assert "stale-lock" in run("drift", tmp_path, stack(), schema=SCHEMA + twin).rules
    assert "key-collision" in run("drift", tmp_path, stack(), schema=SCHEMA + twin.replace("T#", "O#")).rules
    assert (tmp_path / "shop.lock.json").read_bytes() == lock


def test_the_defaults_that_were_taken_are_shown(tmp_path):
    source = stack({**GSI, "IndexName": {"Ref": "Name"}}, SPARE) | {"Parameters": {"Name": {"Default": "gsi1"}}}
    files = schema_in(tmp_path), saved(tmp_path, source)
    taken = singletable("drift", *files)
    assert taken.status == 0 and 'Defaults were taken for Name="gsi1"' in taken.out
    given = singletable("drift", *files, "--parameter", "Name=other", "--format", "json")
    assert (given.rules, given.json["defaults"]) == (["missing-index", "unused-index"], {})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "name the table"),
        (["two.json"], "pick one with --resource: A, B"),
        (["two.json", "--resource", "C"], "no table is named C; the source has A, B"),
        (["two.json", "--table", "t"], "not both"),
        (["two.json", "--parameter", "Env"], "takes KEY=VALUE"),
        (["--table", "t", "--resource", "A"], "not to --table"),
        (["absent.json"], "cannot read absent.json"),
        (["shop.yaml"], "has no DynamoDB table"),
        (["."], "without a manifest.json"),
    ],
)
def test_unusable_input_is_one_line_and_status_2(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, {"Resources": dict.fromkeys("AB", stack()["Resources"]["Table"])}, "two.json")
    result = singletable("drift", schema_in(tmp_path), *arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1) and cause in result.err


def test_an_imported_schema_needs_only_what_its_patterns_read(tmp_path):
    def key(prefix, *composite):
        return {"pk": {"field": f"{prefix}pk", "composite": composite}, "sk": {"field": f"{prefix}sk", "composite": []}}

    model = {
        "model": {"service": "shop", "entity": "order", "version": "1"},
        "attributes": {name: {"type": "string", "required": True} for name in ("id", "region", "status", "note")},
        "indexes": {"main": key("", "id"), "in_region": {"index": "gsi1", **key("gsi1", "region")}},
    }
    saved(tmp_path, [model], "entities.json")
    schema = """
    source: {electrodb: entities.json}
    table: {indexes: {gsi1: {partition_key: gsi1pk, sort_key: gsi1sk, projection: all}}}
    entities: {order: {patterns: {in_region: {returns: [status]}}}}
    """

    def drifted(*included):
        return [
            one for one in found(run("drift", tmp_path, description(gsi(included)), schema=schema)) if "error" in one
        ]

    assert drifted("status", "__edb_e__", "__edb_v__") == []
    assert "order.in_region loses __edb_e__, __edb_v__" in drifted("status")[0]
