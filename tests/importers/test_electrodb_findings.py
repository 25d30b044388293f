"""What the checks say about ElectroDB's models, and what refinements do."""

import pytest

from singletable.base.errors import InputError
from singletable.base.findings import SchemaError
from singletable.importers.javascript import whole_value_pattern
from singletable.model.table import KEYS_ONLY
from tests.importers.support import REQUIRED, checked, found, gsi, key, model, rules

OPTIONAL = {"type": "string"}


def refined(name="task", **entity):
    return {"entities": {name: entity}}


def task(**options):
    attributes = {"team": REQUIRED, "due": REQUIRED, "n": {"type": "number"}, "title": {"type": "string", "field": "t"}}
    return model("task", attributes, by_team=gsi(1, ["team"], ["due"], **options))


def test_names_that_differ_only_in_case_collide(tmp_path):
    (collision,) = found(checked(tmp_path, [model("User"), model("user")]), "key-collision")
    lines = (tmp_path / "models.json").read_text().splitlines()
    assert collision.locations[0].file.endswith("models.json")
    assert lines[collision.locations[0].line - 1].strip() == '"sk": {'


def test_a_collection_reads_another_whose_name_it_starts(tmp_path):
    models = [model(name, by_id=gsi(1, ["id"], collection=name)) for name in ("work", "workflow")]
    (leak,) = found(checked(tmp_path, models), "query-leak")
    assert "the collection work can also read, and pay for, workflow items" in leak.message


def test_members_of_a_clustered_collection_overlap_on_purpose(tmp_path):
    options = {"type": "clustered", "collection": "work"}
    models = [model(name, {"n": REQUIRED}, by_id=gsi(1, ["id"], ["n"], **options)) for name in ("a", "b")]
    assert checked(tmp_path, models).errors == ()
    del options["collection"]
    models = [model(name, {"n": REQUIRED}, by_id=gsi(1, ["id"], ["n"], **options)) for name in ("a", "b")]
    assert rules(checked(tmp_path, models).errors) == ["query-leak"] * 2


def test_one_name_in_two_services_is_two_entities_and_two_collections(tmp_path):
    models = [model("user", service=name, by_id=gsi(1, ["id"], collection="all")) for name in ("a", "b")]
    plan = checked(tmp_path, [*models, models[0]])
    assert (list(plan.layout.entities), list(plan.layout.collections())) == (["a_user", "b_user"], ["a_all", "b_all"])
    assert plan.errors == ()


@pytest.mark.parametrize(
    ("partition", "sort", "blank"),
    [
        (["opt"], ["id"], 'gsi1pk="$app#opt_"'),
        (["id"], "Q#${opt}", 'gsi1sk="q#"'),
        (["id"], "${opt}", None),
        (["opt"], [], None),
        (["opt"], ["opt"], None),
        (["id", "opt"], ["id"], None),
    ],
)
def test_blank_keys(tmp_path, partition, sort, blank):
    models = [model("task", {"opt": OPTIONAL}, p=gsi(1, partition, sort))]
    examples = [finding.example for finding in found(checked(tmp_path, models), "blank-key")]
    assert examples == ([f"such an item gets {blank}"] if blank else [])
    assert found(checked(tmp_path, models, **refined(attributes={"opt": {"optional": False}})), "blank-key") == []
    assert len(found(checked(tmp_path, models, **refined(attributes={"opt": "date"})), "blank-key")) == bool(blank)


def test_a_constant_partition_is_missed_by_updates(tmp_path):
    queue = [model("task", {"opt": OPTIONAL}, p=gsi(1, "QUEUE", ["opt"]))]
    assert [finding.severity for finding in found(checked(tmp_path, queue), "unserved-pattern")] == ["warning"]
    queue[0]["attributes"]["opt"] = OPTIONAL | {"readOnly": True}
    assert found(checked(tmp_path, queue), "unserved-pattern") == []


def test_a_condition_is_unproven_until_it_is_described_or_waived(tmp_path):
    models = {"extracted": True, "models": [task(condition=True)]}
    (uncertainty,) = checked(tmp_path, models).errors
    assert (uncertainty.rule, "opaque" in uncertainty.message) == ("unproven", True)
    described = checked(tmp_path, models, **refined(patterns={"by_team": {"when": {"n": {"exists": True}}}}))
    assert (described.errors, described.layout.access_paths["task.by_team"].key.opaque) == ((), False)
    waiver = {"rule": "unproven", "at": "task.by_team", "reason": "read by hand"}
    assert checked(tmp_path, models, waivers=[waiver]).errors == ()


def test_a_setter_counts_only_in_a_key_and_until_it_has_a_type(tmp_path):
    models = [task()]
    models[0]["attributes"] |= {"due": REQUIRED | {"set": True}, "title": OPTIONAL | {"set": True}}
    assert [finding.parties for finding in checked(tmp_path, models).errors] == [(("task.due", "task"),)]
    assert checked(tmp_path, models, **refined(attributes={"due": "timestamp"})).errors == ()


def test_a_sample_that_differs_is_unproven(tmp_path):
    models = [model("task") | {"samples": {"primary": {"values": {"id": "1Ab"}, "keys": ["$app#id_1ab", "$task#1"]}}}]
    assert [finding.message for finding in checked(tmp_path, models).errors] == [
        'your ElectroDB built "$task#1" for task.primary, not "$task_1"'
    ]


def test_projections_hold_stored_fields_and_both_identifiers(tmp_path):
    wanted = ("__edb_e__", "__edb_v__", "t")
    assert checked(tmp_path, [task(projection=["title"])]).table.indexes[0].projection.fields == wanted
    narrowed = refined(patterns={"by_team": {"returns": ["title"]}})
    assert checked(tmp_path, [task()], **narrowed).table.indexes[0].projection.fields == wanted
    assert checked(tmp_path, [task(projection="keys_only")]).table.indexes[0].projection == KEYS_ONLY
    lacking = {"indexes": {"gsi1": {"projection": ["t"]}}}
    assert "__edb_e__" in found(checked(tmp_path, [task()], table=lacking, **narrowed), "projection-gap")[0].message


def test_an_index_on_the_tables_partition_is_local_unless_the_schema_says_otherwise(tmp_path):
    models = [model("task", {"due": REQUIRED}, p={"index": "due", "pk": key("pk", ["id"]), "sk": key("ls", ["due"])})]
    assert checked(tmp_path, models).table.indexes[0].local
    declared = {"indexes": {"due": {"partition_key": "pk", "sort_key": "ls"}}}
    assert not checked(tmp_path, models, table=declared).table.indexes[0].local


def test_a_multi_attribute_index_with_an_optional_sort_attribute(tmp_path):
    index = {"index": "both", "type": "composite", "pk": {"composite": ["team", "id"]}, "sk": {"composite": ["n"]}}
    plan = checked(tmp_path, [model("task", {"team": REQUIRED, "n": {"type": "number", "field": "nn"}}, p=index)])
    assert plan.errors == ()
    assert [tuple(field) for field in plan.table.indexes[0].key_fields] == [("team", "S"), ("id", "S"), ("nn", "N")]


def test_order_is_proved_where_it_is_declared(tmp_path):
    padded = {"type": "number", "required": True, "padding": {"length": 4, "char": "0"}}
    models = [model("task", {"n": padded}, sort=["n"])]
    ordered = {"primary": {"order": ["n"]}}
    assert checked(tmp_path, models).errors == ()
    assert rules(checked(tmp_path, models, **refined(patterns=ordered)).errors) == ["sort-order"]
    narrow = checked(tmp_path, models, **refined(patterns=ordered, attributes={"n": {"type": "integer", "width": 4}}))
    assert narrow.errors == ()
    assert narrow.layout.entities["task"].key.sort[0].template.render({"n": "7"}) == "$task_1#n_0007"


def test_a_string_that_may_hold_the_delimiter_is_ambiguous(tmp_path):
    models = [model("task", {"a": REQUIRED, "b": REQUIRED}, sort=["a", "b"])]
    plan = checked(tmp_path, models, **refined(attributes={"a": "string", "b": "string"}))
    assert rules(plan.errors) == ["ambiguous-key"]


@pytest.mark.parametrize(
    ("schema", "message", "help"),
    [
        (refined("tsak"), 'no entity "tsak"', '"task"'),
        (refined(attributes={"taem": "uuid"}), 'no attribute "taem"', '"team"'),
        (refined(patterns={"byTeam": {}}), 'no pattern "byTeam"', '"by_team"'),
        (refined(patterns={"by_team": {"returns": ["titel"]}}), 'no attribute "titel"', '"title"'),
        (refined(key={"partition": "X"}), "decides the `key` of task", "import again"),
        (refined(patterns={"by_team": {"index": "gsi2"}}), "decides the `index`", "import again"),
        (refined(patterns={"by_team": {"shards": 2}}), "decides the `shards`", "import again"),
        (refined(patterns={"by_team": {"when": {"team": ["a"]}}}), "has no condition", "filter"),
        (refined(attributes={"due": "integer"}), "stores it as text", "moves no key"),
        (refined(attributes={"due": {"case": "upper"}}), "upper case", "moves no key"),
        (refined(attributes={"due": {"field": "d"}}), "sets its `field`", "moves no key"),
        (refined(attributes={"id": "optional id"}), "table key", "moves no key"),
        (refined(attributes={"__edb_v__": {"const": "2"}}), 'always writes "1"', "moves no key"),
        ({"table": {"sort_key": "SK"}}, "have sk for the table's sort_key", "remove `sort_key`"),
    ],
)
def test_a_refinement_that_does_not_fit_is_invalid(tmp_path, schema, message, help):
    with pytest.raises(SchemaError) as raised:
        checked(tmp_path, {"extracted": True, "models": [task()]}, **schema)
    (finding,) = raised.value.findings
    assert (finding.rule, finding.locations[0].file) == ("invalid-schema", str(tmp_path / "app.json"))
    assert message in finding.message
    assert help in finding.help


def test_workload_and_sizes_reach_the_declaration(tmp_path):
    entity = refined(attributes={"title": {"size": 90}}, workload={"items": 5}, patterns={"by_team": {"reads": 7}})
    declared = checked(tmp_path, [task()], **entity).declaration.entities["task"]
    assert (declared.sizes, declared.workload.items, declared.usage["task.by_team"].reads) == ({"title": 90}, 5, 7)
    assert declared.attributes["title"].field == "t"


@pytest.mark.parametrize(
    ("models", "cause"),
    [
        ([], "there is no ElectroDB model"),
        ([7], "should be an object"),
        ([{"model": {"entity": "a", "service": "s"}}], 'model "a": attributes: field required'),
        ({"indexes": {}, "models": {}}, "OneTable"),
        ([model("a", partition=["nope"])], 'uses "nope", which is not an attribute'),
        ([model("a", {"m": {"type": "map"}}, sort=["m"])], 'its type "map" is not'),
        ([model("a") | {"indexes": {"p": gsi(1, ["id"])}}], "must be the table's own"),
        ([model("a"), model("b", primary={"pk": key("PK", ["id"])})], "differ in their table key"),
        ([model("a") | {"table": "one"}, model("b") | {"table": "two"}], "--models-of"),
        ([model("\ud800")], "surrogate"),
    ],
)
def test_models_that_cannot_be_used_are_refused(tmp_path, models, cause):
    with pytest.raises(InputError, match=cause):
        checked(tmp_path, models)


@pytest.mark.parametrize(
    ("literal", "pattern"),
    [
        (r"/^\d{4}-[a-z]+$/", r"\d{4}-[a-z]+"),
        ("/^(a|b)$/", "(a|b)"),
        *[(other, None) for other in ("/^a|b$/", "/^a$/i", "/a$/", r"/^a\$/", "/^.{2}$/", r"/^\s$/", "/^[^a]$/", {})],
    ],
)
def test_only_expressions_that_mean_the_same_become_patterns(literal, pattern):
    assert whole_value_pattern(literal) == pattern
