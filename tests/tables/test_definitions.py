"""Definitions that DynamoDB would refuse, and the ways in which a CreateTable input is saved."""

import json

import pytest
import yaml

from singletable.rules.drift.invalid_definition import defects_in
from singletable.rules.drift.limit_exceeded import breaches_in
from singletable.rules.table_checks import policy
from singletable.tables.cloudformation.template import from_cloudformation
from singletable.tables.provider.pulumi import from_pulumi_inputs
from singletable.tables.sources import read_tables
from tests.cli.running import singletable
from tests.tables import test_provider as provider
from tests.tables.shop import GSI, NEAR, SPARE, found, run, schema_in, stack, table
from tests.tables.sources import description, index, key_schema, read, saved, template

UNITS = {"ReadCapacityUnits": 5, "WriteCapacityUnits": 5}
UNKNOWN = {"Fn::ImportValue": "x"}
REPLICAS = [{"Region": "us-east-1"}, {"Region": "us-east-2"}]
ONE = index("one", "a")
VECTORS = [{"IndexName": "near", "VectorAttribute": {"AttributeName": "v"}, "SearchSchema": [{"AttributeName": "x"}]}]


def defining(*names, **more):
    return description(AttributeDefinitions=[{"AttributeName": one, "AttributeType": "S"} for one in names], **more)


def refusals(observed):
    return [defect.reason for defect in defects_in(observed)] + [found.message for found in breaches_in(observed)]


REFUSED = {
    "x has an attribute definition, but is in no key": defining("pk", "sk", "x"),
    "sk has no attribute definition": defining("pk"),
    "x has no attribute definition": description(VectorIndexes=VECTORS),
    "pk has two attribute definitions": defining("pk", "sk", "pk"),
    'AttributeType is "BOOL", not one of S, N, B': description(types={"sk": "BOOL"}),
    "two indexes are named one": description(ONE, lsis=[index("one", "pk", "b")]),
    'DynamoDB refuses the index name "g1"': description(index("g1", "a")),
    'no table can be named "my table"': description(TableName="my table"),
    "one INCLUDEs no attribute, which DynamoDB refuses": description(index("one", "a", "", [])),
    "one INCLUDEs 21 attributes; the limit is 20": description(index("one", "a", "", [f"f{n}" for n in range(21)])),
    "one projects ALL, but lists non-key attributes": description(
        ONE | {"Projection": {"ProjectionType": "ALL", "NonKeyAttributes": ["b"]}}
    ),
    "the key of the table lists RANGE before HASH": description(KeySchema=key_schema("pk", "sk")[::-1]),
    "in one, KeySchema has no partition key": description(index("one", "", "a")),
    "one has a twice in its key": description(index("one", "a", "a")),
    "one's partition key has 5 attributes; the limit is 4": description(index("one", "a+b+c+d+e")),
    "the LSI near has another partition key than the table": description(lsis=[index("near", "a", "b")]),
    "near is an LSI, but the table has no sort key": description(lsis=[NEAR], key=("pk",)),
    "the LSI near must have exactly one sort attribute": description(lsis=[index("near", "pk")]),
    "the table has 6 LSIs; the limit is 5": description(lsis=[index(f"lsi{n}", "pk", "a") for n in range(6)]),
    'there is no billing mode "ON_DEMAND"': description(BillingMode="ON_DEMAND"),
    "billing is PROVISIONED, but the table lacks read or write capacity": description(BillingMode="PROVISIONED"),
    "billing is PROVISIONED, but one lacks read or write capacity": description(ONE, ProvisionedThroughput=UNITS),
    "billing is PAY_PER_REQUEST, but one has provisioned capacity": description(
        ONE | {"ProvisionedThroughput": UNITS}, BillingMode="PAY_PER_REQUEST"
    ),
    'there is no stream view type "NEW"': description(StreamSpecification={"StreamViewType": "NEW"}),
    "the stream has no StreamViewType": description(StreamSpecification={}),
    "the table has a negative capacity": description(ProvisionedThroughput=UNITS | {"ReadCapacityUnits": -1}),
    "billing is PROVISIONED, but the table has OnDemandThroughput": description(
        ProvisionedThroughput=UNITS, OnDemandThroughput={"MaxReadRequestUnits": 5}
    ),
    "the table has several replicas, but no stream": description(Replicas=REPLICAS),
    "one INCLUDEs b twice": description(index("one", "a", "", ["b", "b"])),
}
ACCEPTED = {
    "no stream": description(StreamSpecification={"StreamEnabled": False}),
    "strongly consistent replicas": description(Replicas=REPLICAS, MultiRegionConsistency="STRONG"),
    "a vector index's attribute": defining("pk", "sk", "x", VectorIndexes=VECTORS),
    "unknown vector indexes": defining("pk", "sk", "x", VectorIndexes=UNKNOWN),
    "unknown GSIs": defining("pk", "sk", "x", GlobalSecondaryIndexes=UNKNOWN),
    "no units": description(BillingMode="PAY_PER_REQUEST", ProvisionedThroughput=dict.fromkeys(UNITS, 0)),
    "unknown units": description(BillingMode="PROVISIONED", ProvisionedThroughput=UNKNOWN),
    "provisioned": description(ONE | {"ProvisionedThroughput": UNITS}, lsis=[NEAR], ProvisionedThroughput=UNITS),
    "an empty list in a template": description() | {"GlobalSecondaryIndexes": []},
}


@pytest.mark.parametrize("reason", REFUSED)
def test_what_is_refused(reason):
    assert refusals(from_cloudformation(template(REFUSED[reason]))[0]) == [reason]


@pytest.mark.parametrize("case", ACCEPTED)
def test_what_is_accepted(case):
    assert refusals(from_cloudformation(template(ACCEPTED[case]))[0]) == []


def test_create_table_takes_no_empty_list(tmp_path):
    empty = description() | {"LocalSecondaryIndexes": []}
    assert refusals(read(tmp_path, empty)) == ["LocalSecondaryIndexes is an empty list"]
    assert refusals(read(tmp_path, {"Table": empty})) == []


def test_the_provider_s_definitions():
    unused = "b has an attribute definition, but is in no key"
    assert refusals(from_pulumi_inputs(provider.PROPS)) == [unused]
    billed = provider.PROPS | {"rangeKey": "b", "billingMode": "PAY_PER_REQUEST", "readCapacity": 1}
    assert refusals(from_pulumi_inputs(billed)) == [
        "billing is PAY_PER_REQUEST, but the table has provisioned capacity"
    ]
    assert "invalid-definition" in [finding.rule for finding in policy(from_pulumi_inputs(billed), governed=False)]


def test_drift_gives_one_error_for_each_and_none_for_a_table_that_exists(tmp_path):
    definitions = table()["AttributeDefinitions"]
    extra = [*definitions, {"AttributeName": "x", "AttributeType": "S"}]
    for source in (
        stack(AttributeDefinitions=extra),
        stack(AttributeDefinitions=definitions[:-1]),
        stack(GSI, SPARE, GSI),
    ):
        result = run("drift", tmp_path, source)
        assert (result.status, result.rules) == (1, ["invalid-definition"])
    assert run("drift", tmp_path, table(AttributeDefinitions=extra, TableStatus="ACTIVE")).rules == []
    crowded = run("drift", tmp_path, stack(GSI, SPARE, *(index(f"more{n}", "a") for n in range(19))))
    assert found(crowded)[0].startswith("error limit-exceeded: the table has 21 GSIs, but may have 20")


def test_no_public_table_is_refused(corpus):
    paths = [*corpus.glob("tables/*"), *corpus.glob("electrodb/*.table.json")]
    assert {(path.name, why) for path in paths for one in read_tables(path) for why in refusals(one)} == set()


SHOP, OTHER = table(TableName="shop"), description(TableName="other")


@pytest.mark.parametrize(
    ("content", "resource"),
    [
        pytest.param([SHOP], None, id="a list"),
        pytest.param({"service": "x", "tables": [SHOP]}, None, id="beside service"),
        pytest.param({"version": 1, "resources": [SHOP]}, None, id="beside version"),
        *(pytest.param({key: [SHOP]}, None, id=key) for key in ("Resources", "values", "deployment", "steps")),
        pytest.param({"tables": [OTHER, SHOP], "port": 8000}, "shop", id="a list under a key"),
        pytest.param([{"Table": OTHER}, {"Table": SHOP}], "shop", id="a list of descriptions"),
        pytest.param({"dev": OTHER, "prod": table()}, "prod", id="under keys"),
        pytest.param([SHOP, description(TableName="shop")], "0", id="one name twice"),
        pytest.param(stack()["Resources"], None, id="resources alone"),
    ],
)
def test_where_a_table_may_stand(tmp_path, content, resource):
    result = run("drift", tmp_path, content, *(["--resource", resource] if resource else []))
    assert (result.status, result.rules) == (0, [])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "utf-32"])
@pytest.mark.parametrize("name", ["t.json", "t.yaml"])
def test_a_file_as_windows_saves_it_has_the_same_findings_on_the_same_lines(tmp_path, name, encoding):
    source = stack(index("gsi1", "gsi1pk", "gsi1sk", "KEYS_ONLY"), SPARE)
    text = json.dumps(source, indent=4) if name == "t.json" else yaml.safe_dump(source)
    arguments = "drift", schema_in(tmp_path), saved(tmp_path, text, name), "--format", "json"
    clean = singletable(*arguments)
    (tmp_path / name).write_text(text, encoding=encoding, newline="\r\n")
    assert clean.rules == ["projection-gap"] and singletable(*arguments).json == clean.json


def test_create_table_takes_no_capacity_of_zero(tmp_path):
    zero = description(BillingMode="PAY_PER_REQUEST", ProvisionedThroughput=dict.fromkeys(UNITS, 0))
    assert refusals(read(tmp_path, zero)) == ["CreateTable takes no capacity of 0"]


@pytest.mark.parametrize(("type", "omitted"), [("Table", "BillingMode"), ("GlobalTable", "Replicas")])
def test_what_an_excerpt_may_leave_out_is_a_warning(tmp_path, type, omitted):
    source = template(stack()["Resources"]["Table"]["Properties"], f"AWS::DynamoDB::{type}")
    del source["Resources"]["Table"]["Properties"][omitted]
    result = run("drift", tmp_path, source)
    assert (result.status, result.rules) == (0, ["invalid-definition"])


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [("check m.ts", "import electrodb"), ("check m.tf", "terraform show"), ("lock {} --adopt arn:aws:x", "--table")],
)
def test_an_argument_of_another_kind_is_told_what_to_give(tmp_path, arguments, advice):
    result = singletable(*arguments.format(schema_in(tmp_path)).split())
    assert result.status == 2 and advice in result.err


def test_an_unresolved_revision_leaves_the_tags_unresolved():
    (observed,) = from_cloudformation(template(description(Tags=[{"Key": "singletable:revision", "Value": UNKNOWN}])))
    assert (observed.tags, [one.part for one in observed.unresolved]) == (None, ["step"])
