"""The policy pack, through the gRPC analyzer that Pulumi's engine talks to."""

import runpy

import pytest
from google.protobuf.empty_pb2 import Empty
from pulumi.runtime.proto import analyzer_pb2 as messages
from pulumi_policy import proxy

import singletable
from pulumi_singletable import SingleTable
from pulumi_singletable.policy import policies
from singletable.tables.provider.pulumi import INDEX
from tests.adapters import schemas
from tests.adapters.policy_packs import analyze, analyzer_in, resource, verdicts
from tests.adapters.pulumi_programs import UNKNOWN, inputs_of, run, separate_index

SAFE = {"pointInTimeRecovery": {"enabled": True}, "deletionProtectionEnabled": True}
NO_GSI = schemas.OwnTable(indexes=())
SCHEMAS = {
    "app": schemas.SHOP,
    "split": schemas.SHOP,
    "warned": schemas.SHOP_WITH_A_WARNING,
    "colliding": schemas.COLLIDING,
    "invalid": "entities: {Order: {}}",
}
PACK = f"""
from pulumi_policy import PolicyPack
from pulumi_singletable.policy import policies

PolicyPack("test", policies({ {name: f"{name}.yaml" for name in SCHEMAS} }, separate_indexes=["split"]))
"""


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pack")
    for name, text in SCHEMAS.items():
        (folder / f"{name}.yaml").write_text(text, encoding="utf-8")
    (folder / "__main__.py").write_text(PACK, encoding="utf-8")
    with analyzer_in(folder) as analyzer:
        yield analyzer
    assert not list(folder.glob("*.lock.json"))


def analyze_stack(pack, *resources):
    response = pack.AnalyzeStack(messages.AnalyzeStackRequest(resources=resources), timeout=60)
    return verdicts(response) - {("ADVISORY", "unmatched-name")}


def mandatory(*rules):
    return {("MANDATORY", rule) for rule in rules}


def test_the_policies_names(pack):
    assert [policy.name for policy in pack.GetAnalyzerInfo(Empty(), timeout=60).policies] == [
        "schema",
        "schema-warnings",
        "limit-exceeded",
        "missing-recovery",
        "missing-retention",
        "ungoverned-table",
        "whole-table",
        "unmatched-name",
    ]


def test_a_table_that_fits_passes(pack):
    assert analyze(pack, "app", inputs_of(**SAFE)) == set()
    assert analyze_stack(pack, resource("app", inputs_of(**SAFE))) == set()


def test_other_resources_are_left_alone(pack):
    assert analyze(pack, "app", {"bucket": UNKNOWN}, "aws:s3/bucket:Bucket") == set()


@pytest.mark.parametrize(("rule", "shape"), schemas.DRIFTING)
def test_each_drift_rule_is_mandatory(pack, rule, shape):
    assert analyze(pack, "app", inputs_of(shape, **SAFE)) == mandatory(rule)


def test_warnings_are_advisory(pack):
    assert analyze(pack, "app", inputs_of(schemas.WIDER, **SAFE)) == {("ADVISORY", "projection-excess")}
    assert analyze(pack, "warned", inputs_of(**SAFE)) == {("ADVISORY", "hot-partition")}


@pytest.mark.parametrize(("name", "rule"), [("colliding", "key-collision"), ("invalid", "invalid-schema")])
def test_a_schemas_own_errors_are_mandatory(pack, name, rule):
    assert analyze(pack, name, inputs_of(NO_GSI, **SAFE)) == mandatory(rule)


@pytest.mark.parametrize(
    ("inputs", "rules"),
    [
        (inputs_of(NO_GSI, **SAFE), []),
        (inputs_of(**SAFE), ["ungoverned-table"]),
        (inputs_of(NO_GSI, **SAFE, replicas=[{"regionName": "eu-west-1"}]), ["missing-recovery"]),
        (inputs_of(NO_GSI, **SAFE, replicas=[{"regionName": "eu-west-1", "pointInTimeRecovery": True}]), []),
        (inputs_of(NO_GSI), ["missing-recovery", "missing-retention"]),
        (inputs_of(schemas.OVER_THE_INCLUDE_LIMIT, **SAFE), ["limit-exceeded", "ungoverned-table"]),
    ],
    ids=["sound", "GSIs", "replica without recovery", "replica with recovery", "defaults", "over the INCLUDE limit"],
)
def test_rules_for_every_table(pack, inputs, rules):
    assert analyze(pack, "other", inputs) == mandatory(*rules)


def test_protect_counts_as_retention(pack):
    assert analyze(pack, "other", inputs_of(NO_GSI), options={"protect": True}) == mandatory("missing-recovery")


def test_the_components_table_is_governed(pack, shop):
    inputs = run(lambda: SingleTable("other", schema=shop, replicas=[{"region_name": "eu-west-1"}])).table
    assert analyze(pack, "other", inputs, parent="singletable:index:SingleTable$") == set()


@pytest.mark.parametrize(
    "unknown",
    [
        {"hashKey": UNKNOWN},
        {"globalSecondaryIndexes": proxy.UNKNOWN_ARRAY_VALUE},
        {"globalSecondaryIndexes": [proxy.UNKNOWN_OBJECT_VALUE]},
        {"pointInTimeRecovery": {"enabled": proxy.UNKNOWN_BOOLEAN_VALUE}},
    ],
)
def test_an_unknown_value_that_matters_is_a_mandatory_failure(pack, unknown):
    assert analyze(pack, "app", inputs_of(**SAFE) | unknown) == mandatory("unproven")


def test_other_unknown_values_neither_fail_nor_soften_a_failure(pack):
    unknown = {"name": UNKNOWN, "tags": proxy.UNKNOWN_OBJECT_VALUE, "readCapacity": proxy.UNKNOWN_NUMBER_VALUE}
    assert analyze(pack, "app", inputs_of(**SAFE, **unknown)) == set()
    assert analyze(pack, "app", inputs_of(NO_GSI, **SAFE, **unknown)) == mandatory("missing-index")


def test_a_name_that_matches_no_table_is_reported(pack):
    def unmatched(names):
        request = messages.AnalyzeStackRequest(resources=[resource(name, inputs_of()) for name in names])
        found = pack.AnalyzeStack(request, timeout=60).diagnostics
        return [one.message for one in found if one.policyName == "unmatched-name"]

    assert unmatched(SCHEMAS) == unmatched(["app"]) == unmatched([]) == []
    [message] = unmatched(name.replace("app", "ap") for name in SCHEMAS)
    assert "no table is named 'app'" in message


@pytest.mark.parametrize("table_name", ["orders", UNKNOWN])
def test_gsis_that_are_resources_of_their_own(pack, table_name):
    def stack(name, *included):
        outputs = inputs_of(NO_GSI, name=table_name, globalSecondaryIndexes=proxy.UNKNOWN_ARRAY_VALUE)
        table = resource(name, outputs)
        link = {"propertyDependencies": {"tableName": messages.AnalyzerPropertyDependencies(urns=[table["urn"]])}}
        return [table, *(resource("gsi1", separate_index(table_name, one), INDEX, **link) for one in included)]

    assert analyze(pack, "split", inputs_of(NO_GSI, **SAFE)) == set()
    assert analyze_stack(pack, *stack("split", "total")) == set()
    assert analyze_stack(pack, *stack("split", "note")) == mandatory("projection-gap")
    assert analyze_stack(pack, *stack("split")) == mandatory("missing-index")
    assert analyze_stack(pack, *stack("other", "total")) == mandatory("ungoverned-table")


def test_a_gsi_that_only_the_outputs_show_is_reported(pack):
    outputs = inputs_of(dict(schemas.DRIFTING)["unused-index"])
    assert analyze_stack(pack, resource("app", outputs)) == mandatory("unused-index")


def test_separate_indexes_must_name_a_governed_table(shop):
    with pytest.raises(singletable.InputError, match="names ap,"):
        policies({"app": shop}, separate_indexes=["ap"])


def test_the_example_pack_passes_the_example_program_and_fails_another_table():
    program = schemas.ROOT / "examples/pulumi/__main__.py"
    done = run(lambda: runpy.run_path(program), preview=True)
    with analyzer_in(schemas.ROOT / "examples/pulumi-policy") as analyzer:
        assert {level for level, _ in analyze(analyzer, done.request.name, done.table)} == {"ADVISORY"}
        assert analyze(analyzer, "app", inputs_of(**SAFE)) >= mandatory("projection-gap")
