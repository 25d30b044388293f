"""Public applications: their keys, their faults, and their tables."""

import json
import re
from decimal import Decimal

import pytest
from boto3.dynamodb.types import TypeDeserializer

from singletable.importers.javascript import javascript_text
from singletable.keys import Keys
from singletable.model.key_condition import key_condition
from singletable.project import Project
from tests.cli.running import singletable
from tests.importers.support import node, sent, shape

AGREEING = ["deepracer", "electrodb-taskmanager", "electrodb-versioncontrol", "seatle", "thatblog"]
APPS = [*AGREEING, "electrodb-library", "mastra", "media-downloader"]


def imported(corpus, folder, app, adopt=False):
    table = ["--adopt", corpus / f"electrodb/{app}.table.json"] if adopt else []
    path = folder / f"{app}.yaml"
    return path, singletable(
        "import", "electrodb", corpus / f"electrodb/{app}.json", "-o", path, *table, "--format", "json"
    )


def said(result, rule):
    return " | ".join(f"{each['message']} {each['help']}" for each in result.json["findings"] if each["rule"] == rule)


@pytest.mark.parametrize("app", APPS)
def test_keys_and_key_conditions_are_electrodbs(corpus, tmp_path, app):
    path, result = imported(corpus, tmp_path, app)
    assert result.status == 0
    layout = Project.open(path, False).check().layout
    expected = json.loads((corpus / f"electrodb/{app}.keys.json").read_text())
    assert sorted(layout.entities) == sorted(each["entity"] for each in expected)
    defaults = {
        model["model"]["entity"]: {name: a["default"] for name, a in model["attributes"].items() if "default" in a}
        for model in json.loads((corpus / f"electrodb/{app}.json").read_text())
    }
    for each in expected:
        full = each["samples"][0]
        item = Keys(layout).item(each["entity"], json.loads(json.dumps(full["item"]), parse_float=Decimal))
        wanted = full["keys"] | full["identifiers"]
        assert {field: item.get(field) for field in wanted} == wanted
        texts = {name: javascript_text(value) for name, value in full["item"].items()}
        for pattern, query in each["queries"].items():
            read = layout.access_paths[f"{each['entity']}.{pattern}"]
            operator = "begins_with" if "begins_with" in query["condition"] else "=" if "sk" in query else None
            assert read.index == query["index"]
            assert sent(key_condition(read.key, read.pattern.by), texts) == (query["pk"], operator, query.get("sk"))
        for sample in each["samples"][1:]:
            assert_sparse_keys(layout, each["entity"], sample | {"item": defaults[each["entity"]] | sample["item"]})


def assert_sparse_keys(layout, entity, sample):
    """Of an item with values missing: each key that was written is ours, cut where we say that it can be."""
    texts = {name: javascript_text(value) for name, value in sample["item"].items()}
    for key in (layout.entities[entity].key, *layout.entities[entity].keys):
        if sample.get("keys", {}).keys() >= set(key.fields):
            assert key.blank or texts.keys() >= set(key.names)
            assert [javascript_text(sample["keys"][field]) for field in key.fields] == [
                template.up_to(texts).render(texts) for template in key.templates
            ]


@pytest.mark.parametrize(
    ("app", "rule", "phrases"),
    [
        ("mastra", "missing-index", [f"no GSI gsi{number}" for number in range(3, 8)]),
        ("media-downloader", "missing-index", ["no GSI gsi1", "UserCollection has the same keys"]),
        ("media-downloader", "unused-index", ["StatusIndex"]),
        ("electrodb-library", "index-conflict", ["genre.title", "gsi13sk"]),
        ("electrodb-library", "unused-index", ["gsi4pk-gsi4sk-index", "gsi5pk-gsi5sk-index"]),
        ("electrodb-versioncontrol", "unused-index", ["gsi5pk-gsi5sk-index"]),
        ("thatblog", "projection-gap", ["user.byEmail", "KEYS_ONLY"]),
        ("thatblog", "unused-index", ["ls4", "ls5"]),
    ],
)
def test_known_faults_are_found_by_drift_and_by_adoption(corpus, tmp_path, app, rule, phrases):
    path, _ = imported(corpus, tmp_path, app)
    drift = singletable("drift", path, corpus / f"electrodb/{app}.table.json", "--format", "json")
    _, adoption = imported(corpus, tmp_path, app, adopt=True)
    for phrase in phrases:
        assert phrase in said(drift, rule)
        assert phrase in said(adoption, rule)
    assert adoption.status == (app not in AGREEING)
    assert ("Mend the errors below first" in str(adoption.json["notes"])) == (app not in AGREEING)


def test_an_index_on_the_tables_sort_key_holds_every_item(corpus, tmp_path):
    path, result = imported(corpus, tmp_path, "deepracer", adopt=True)
    plan = Project.open(path, False).check()
    assert {name for name, _ in plan.members["sk-index"]} == set(plan.layout.entities)
    assert any("Any item with sk is written to sk-index" in note for note in result.json["notes"])


@pytest.mark.parametrize("app", ["seatle", "electrodb-taskmanager"])
def test_collections_that_overlap_on_purpose_raise_no_alarm(corpus, tmp_path, app):
    path, _ = imported(corpus, tmp_path, app)
    assert singletable("check", path).status == 0
    assert singletable("drift", path, corpus / f"electrodb/{app}.table.json").status == 0


@pytest.mark.parametrize("app", AGREEING)
def test_an_adopted_table_is_planned_and_synthesized_as_it_is(corpus, tmp_path, app):
    from aws_cdk import App, Stack
    from aws_cdk.assertions import Template

    from constructs_singletable import SingleTable, SingleTableV1

    source = corpus / f"electrodb/{app}.table.json"
    path, _ = imported(corpus, tmp_path, app, adopt=True)
    assert singletable("check", path, "--baseline").status == 0
    assert singletable("check", path, "--strict").status == 0
    assert singletable("lock", path, "--adopt", source).status == 0
    real = shape(json.loads(source.read_text()))
    assert shape(singletable("plan", path, "--format", "json").json["table"]) == real
    stack = Stack(App(outdir=str(tmp_path / "cdk.out")), "Stack")
    SingleTable(stack, "Two", schema=path)
    SingleTableV1(stack, "One", schema=path)
    resources = Template.from_stack(stack).to_json()["Resources"].values()
    tables = [resource["Properties"] for resource in resources if resource["Type"].startswith("AWS::DynamoDB::")]
    assert [shape(table) for table in tables] == [real, real]


@pytest.mark.parametrize(
    ("name", "errors"), [("local-indexes", []), ("mapped", []), ("overview", []), ("sensedeep", ["unproven"])]
)
def test_onetable_schemas_import(corpus, tmp_path, name, errors):
    assert singletable("import", "onetable", corpus / f"onetable/{name}.json", "-o", tmp_path / "s.yaml").status == 0
    assert [finding.rule for finding in Project.open(tmp_path / "s.yaml").check().errors] == errors


@pytest.mark.parametrize(
    ("name", "entities", "errors"),
    [
        ("chat-system", 2, []),
        ("complaint-management", 2, []),
        ("device-state-log", 1, []),
        ("online-shop-facets", 9, []),
        ("online-shop", 9, []),
        ("recurring-payments", 2, []),
    ],
)
def test_workbench_models_become_schemas_that_their_rows_fit(corpus, tmp_path, name, entities, errors):
    file = corpus / f"workbench/{name}.json"
    assert singletable("import", "workbench", file, "-o", tmp_path / "s.yaml").status == 0
    plan = Project.open(tmp_path / "s.yaml").check()
    assert (len(plan.layout.entities), [finding.rule for finding in plan.errors]) == (entities, errors)
    table = json.loads(file.read_text())["DataModel"][0]
    rows = [row for holder in (table, *table.get("TableFacets", [])) for row in holder.get("TableData", [])]
    problems = [Keys(plan.layout).inspect(TypeDeserializer().deserialize({"M": row})).problems for row in rows]
    assert problems == [()] * len(rows)


@pytest.mark.parametrize("app", APPS)
def test_errors_are_just_the_queries_that_fail_with_the_real_electrodb(corpus, tmp_path, dynamodb, app):
    models, samples, real = (
        json.loads((corpus / f"electrodb/{app}{end}.json").read_text()) for end in ("", ".keys", ".table")
    )
    dynamodb.create_table(TableName="app", BillingMode="PAY_PER_REQUEST", **real)
    cases = [{"model": model, "item": each["samples"][0]["item"]} for model, each in zip(models, samples, strict=True)]
    answers = node("run_queries.cjs", {"table": "app", "cases": cases})
    broken = {pattern for pattern, answer in answers.items() if not answer.get("returned")}

    path, _ = imported(corpus, tmp_path, app, adopt=True)
    plan = Project.open(path, False).check()
    findings = singletable("drift", path, corpus / f"electrodb/{app}.table.json", "--format", "json").json["findings"]
    # On an LSI the gap is a warning, as DynamoDB can fetch the rest; ElectroDB does not ask it to.
    faults = [each for each in findings if each["severity"] == "error" or each["rule"] == "projection-gap"]
    blamed = [
        {name for name in plan.layout.access_paths if re.search(rf"{re.escape(name)}\b", each["message"])}
        for each in faults
    ]
    assert all(blamed)
    assert set().union(*blamed) == broken
