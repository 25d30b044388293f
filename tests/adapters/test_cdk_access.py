"""`connect`, `policy` and `stream_filters`, in templates."""

import json
import os
from pathlib import Path

import aws_cdk as cdk
import pytest
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_iam as iam
from aws_cdk import aws_kms as kms
from aws_cdk import aws_lambda as lambda_
from aws_cdk.aws_lambda_event_sources import DynamoEventSource

from constructs_singletable import SingleTable, SingleTableV1
from singletable import InputError, access
from singletable.runtime_layer import layer_files
from tests.adapters import schemas
from tests.adapters.cdk_apps import new_stack, resources_of, table_in, template_of, warnings_on

both = pytest.mark.parametrize("kind", [SingleTable, SingleTableV1])
PYTHON = lambda_.Runtime("python3.13", lambda_.RuntimeFamily.PYTHON, supports_inline_code=True)
ACCOUNT = "123456789012"


def function_in(stack, id="Function", runtime=PYTHON, kind=lambda_.Function, **props):
    return kind(stack, id, runtime=runtime, handler="index.handle", code=lambda_.Code.from_inline("pass"), **props)


def beside(stack, region="us-east-1", account=ACCOUNT, **props):
    return cdk.Stack(stack.node.scope, "Other", env=cdk.Environment(account=account, region=region), **props)


def rendered(function):
    functions = resources_of(function, "AWS::Lambda::Function")
    return next(one for id, one in functions.items() if not id.startswith("SingleTableGuard"))


def statements_in(stack):
    [policy] = resources_of(stack, "AWS::IAM::Policy").values()
    return policy["Properties"]["PolicyDocument"]["Statement"]


@both
def test_a_function_gets_its_policy_the_name_and_the_layer_and_waits_for_the_table(kind, shop):
    stack = new_stack()
    table, function = kind(stack, "App", schema=shop), function_in(stack)
    table.connect(function, read=["Order.of_account"], write=["Order"])
    table.connect(function_in(stack, "Second"), read="Order")
    template = template_of(stack)["Resources"]
    [layer] = resources_of(stack, "AWS::Lambda::LayerVersion")
    properties = rendered(function)["Properties"]
    assert properties["Environment"] == {"Variables": {"SINGLETABLE_TABLE": {"Ref": "AppF1B96344"}}}
    assert properties["Layers"] == [{"Ref": layer}]
    assert "AppF1B96344" in rendered(function)["DependsOn"]
    [policy] = [one for id, one in template.items() if id.startswith("FunctionServiceRoleDefaultPolicy")]
    expected = access.policy(table.plan, read=["Order.of_account"], write=["Order"]).statements
    given = policy["Properties"]["PolicyDocument"]["Statement"]
    assert [one["Condition"] for one in given] == [one.conditions for one in expected]
    arn = {"Fn::GetAtt": ["AppF1B96344", "Arn"]}
    [query] = [one for one in given if one["Action"] == "dynamodb:Query"]
    assert query["Resource"] == {"Fn::Join": ["", [arn, "/index/gsi1"]]}


def test_the_layers_asset_is_the_same_everywhere_and_anyone_may_read_it(shop):
    def asset(umask):
        before, stack = os.umask(umask), new_stack("stage")
        try:
            SingleTable(stack, "App", schema=shop).connect(function_in(stack), read="Order")
        finally:
            os.umask(before)
        [folder] = Path(stack.node.root.outdir).glob("asset.*")
        return folder

    folder = asset(0o077)
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert {path.relative_to(folder).as_posix() for path in files} == set(layer_files())
    assert {path.stat().st_mode & 0o777 for path in files} == {0o644}
    assert asset(0o022).name == folder.name


@pytest.mark.parametrize("kind", [lambda_.Function, lambda_.SingletonFunction])
def test_a_function_connected_twice_has_one_layer_and_is_warned_only_of_what_it_never_asked_for(kind, write_schema):
    def connected(*names):
        stack = new_stack()
        table = SingleTable(stack, "App", schema=write_schema(schemas.SHARED_PARTITION))
        function = function_in(stack, kind=kind, **({} if kind is lambda_.Function else {"uuid": "one"}))
        for name in names:
            table.connect(function, read=[name])
        assert len(rendered(function)["Properties"]["Layers"]) == 1
        return warnings_on(stack)

    assert [connected("Order"), connected("Order", "Customer")] == [{"shared-grant"}, set()]


def test_a_second_table_needs_a_variable_of_its_own(shop):
    stack = new_stack()
    first, second, function = *(SingleTable(stack, id, schema=shop) for id in "AB"), function_in(stack)
    first.connect(function, read="Order")
    with pytest.raises(InputError, match="names Stack/A already: connect Stack/B with variable="):
        second.connect(function, write="Order")
    second.connect(function, read="Order", variable="ARCHIVE")
    properties = rendered(function)["Properties"]
    names = {name: value["Ref"][0] for name, value in properties["Environment"]["Variables"].items()}
    assert (names, len(properties["Layers"])) == ({"SINGLETABLE_TABLE": "A", "ARCHIVE": "B"}, 1)
    assert "PutItem" not in json.dumps(statements_in(stack))


@pytest.mark.parametrize("place", ["another stack", "a nested stack"])
def test_a_function_elsewhere_has_its_own_layer(place, shop):
    home = new_stack()
    stack = beside(home) if place == "another stack" else cdk.NestedStack(home, "Nested")
    SingleTable(home, "App", schema=shop).connect(function_in(stack), read="Order")
    assert [len(resources_of(one, "AWS::Lambda::LayerVersion")) for one in (home, stack)] == [0, 1]
    if place == "another stack":
        assert [one.stack_name for one in stack.dependencies] == ["Stack"]


def test_a_function_in_a_later_stage_reaches_a_named_table(shop):
    home = new_stack("stage")
    stack = cdk.Stack(cdk.Stage(home.node.root, "Later"), "Api", env={"account": ACCOUNT, "region": home.region})
    SingleTable(home, "App", schema=shop, table_name="shop").connect(function := function_in(stack), read="Order")
    assert rendered(function)["Properties"]["Environment"]["Variables"] == {"SINGLETABLE_TABLE": "shop"}


@both
def test_a_customers_key_is_granted_and_a_resource_policy_closes_no_cycle(kind, shop):
    stack = new_stack()
    key, function = kms.Key(stack, "Key"), function_in(stack)
    v2 = {"encryption": dynamodb.TableEncryptionV2.customer_managed_key(key)}
    table = kind(stack, "App", schema=shop, **(v2 if kind is SingleTable else {"encryption_key": key}))
    table.node.default_child.add_metadata("Role", function.role.role_arn)
    table.connect(function, read="Order")
    [decrypt] = [one for one in statements_in(stack) if one["Action"] == "kms:Decrypt"]
    assert decrypt["Resource"] == stack.resolve(key.key_arn)
    assert decrypt["Condition"] == {"StringLike": {"kms:ViaService": "dynamodb.*"}}


def test_a_function_in_another_region_gets_that_replica_and_its_key(shop):
    home, theirs = new_stack(), f"arn:aws:kms:eu-west-1:{ACCOUNT}:key/theirs"
    stack = beside(home, "eu-west-1")
    encryption = dynamodb.TableEncryptionV2.customer_managed_key(kms.Key(home, "Key"), {"eu-west-1": theirs})
    table = SingleTable(home, "App", schema=shop, table_name="shop", encryption=encryption)
    table.add_replica(region="eu-west-1")
    table.connect(function_in(stack), read="Order")
    items, decrypt = statements_in(stack)
    assert f":dynamodb:eu-west-1:{ACCOUNT}:table/shop" in json.dumps(items["Resource"])
    assert decrypt["Resource"] == theirs
    assert [one.stack_name for one in stack.dependencies] == ["Stack"]


@both
def test_another_region_never_gives_an_unnamed_table_a_name(kind, shop):
    home = cdk.Stack(cdk.App(), "Stack", env={"account": ACCOUNT, "region": "us-east-1"}, cross_region_references=True)
    stack = beside(home, "eu-west-1", cross_region_references=True)
    props = {"replicas": [{"region": "eu-west-1"}]} if kind is SingleTable else {"replication_regions": ["eu-west-1"]}
    kind(home, "App", schema=shop, **props).connect(function_in(stack), read="Order")
    assert "TableName" not in table_in(template_of(home))["Properties"]
    assert ":dynamodb:eu-west-1:" in json.dumps(statements_in(stack))


@both
@pytest.mark.parametrize(
    ("place", "message"),
    [({"region": "eu-west-1"}, "has no replica in eu-west-1"), ({"account": "210987654321"}, "in another account")],
)
def test_a_function_that_cannot_reach_the_table_is_refused(kind, place, message, shop):
    home = new_stack()
    with pytest.raises(InputError, match=message):
        kind(home, "App", schema=shop).connect(function_in(beside(home, **place)), read="Order")


def test_only_python_gets_the_layer_and_only_our_own_functions_connect(shop):
    stack = new_stack()
    table = SingleTable(stack, "App", schema=shop)
    table.connect(function_in(stack, "Node", lambda_.Runtime.NODEJS_LATEST), read="Order")
    table.connect(function_in(stack, "Bundled"), read="Order", layer=False)
    with pytest.raises(TypeError, match=r"table\.policy"):
        table.connect(lambda_.Function.from_function_name(stack, "Theirs", "theirs"), read="Order")
    assert resources_of(stack, "AWS::Lambda::LayerVersion") == {}


def test_a_tenants_statements_reach_the_template_as_they_are(write_schema):
    stack = new_stack()
    table = SingleTable(stack, "App", schema=write_schema(schemas.TENANTS))
    role = iam.Role(stack, "Role", assumed_by=iam.AccountRootPrincipal())
    for statement in table.policy(read=["Note"], tenant_tag="org"):
        role.add_to_policy(statement)
    [given], [expected] = statements_in(stack), access.policy(table.plan, read="Note", tenant_tag="org").statements
    assert given["Condition"] == expected.conditions
    assert "ORG#${aws:PrincipalTag/org}" in json.dumps(given)


def test_a_policy_warns_and_filters_fit_an_event_source(write_schema):
    stack = new_stack()
    schema, view = write_schema(schemas.SHARED_PARTITION), dynamodb.StreamViewType.NEW_AND_OLD_IMAGES
    table = SingleTable(stack, "App", schema=schema, dynamo_stream=view)
    table.policy(write=["Order"])
    assert warnings_on(table) == {"shared-grant"}
    start = lambda_.StartingPosition.LATEST
    source = DynamoEventSource(table, filters=table.stream_filters("Order"), starting_position=start)
    function_in(stack).add_event_source(source)
    [mapping] = resources_of(stack, "AWS::Lambda::EventSourceMapping").values()
    assert mapping["Properties"]["FilterCriteria"] == access.stream_filters(table.plan, "Order").criteria()


def test_a_key_that_is_known_by_its_alias(shop):
    stack = new_stack()
    table = SingleTableV1(
        stack, "App", schema=shop, encryption_key=kms.Alias.from_alias_name(stack, "Key", "alias/shop")
    )
    decrypt = stack.resolve(table.policy(read="Order")[-1].to_statement_json())
    assert json.dumps(decrypt["Resource"]).endswith(f':kms:us-east-1:{ACCOUNT}:key/*"]]}}')
    assert decrypt["Condition"]["ForAnyValue:StringEquals"] == {"kms:ResourceAliases": "alias/shop"}


def test_no_statement_is_too_large_for_the_managed_policy_that_cdk_may_move_it_to(write_schema):
    names = [f"Entity{number}" for number in range(40)]
    entities = {
        name: {"attributes": {"id": "ulid"}, "key": {"partition": f"{name}#{'X' * 180}#{{id}}", "sort": "A"}}
        for name in names
    }
    stack = new_stack()
    table = SingleTable(stack, "App", schema=write_schema(json.dumps({"entities": entities})), guard=False)
    assert access.policy(table.plan, read=names).findings == ()
    table.connect(function_in(stack), read=names)
    assert max(len(json.dumps(statement)) for statement in statements_in(stack)) < 6144
    assert warnings_on(stack) == {"widened-grant"}
