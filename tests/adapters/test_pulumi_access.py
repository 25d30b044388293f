"""`connect`, `policy` and `stream_filters`, under mocks."""

import json

import pulumi
import pytest
from pulumi.runtime import rpc
from pulumi_aws import Provider, iam, lambda_

from pulumi_singletable import SingleTable
from singletable import InputError, access, plan
from singletable.runtime_layer import layer_files
from tests.adapters import schemas
from tests.adapters.pulumi_programs import run

ARN = "arn:aws:dynamodb:us-east-1:123456789012:table/app"
KEY, THEIR_KEY = (f"arn:aws:kms:{region}:123456789012:key/one" for region in ("us-east-1", "eu-west-1"))
POLICY, LAYER = "aws:iam/rolePolicy:RolePolicy", "aws:lambda/layerVersion:LayerVersion"


def role(name="api"):
    return iam.Role(name, name=name, assume_role_policy="{}")


def requests(done, type):
    return {request.name: request for request in done.requests.values() if request.type == type}


def statements(table, **names):
    found = []
    run(lambda: table().policy(**names).apply(found.extend), outputs={"arn": ARN})
    return found


def test_a_function_is_made_from_a_connection_and_waits_for_its_policy_and_the_table(shop):
    def program():
        table, own = SingleTable("app", schema=shop), role()
        connection = table.connect(own, read=["Order.of_account"], write=["Order"])
        environment = {"variables": connection.variables}
        lambda_.Function("api", role=own.arn, environment=environment, layers=connection.layers)

    done = run(program, outputs={"arn": ARN})
    [function], [policy], [layer] = (
        requests(done, type).values() for type in ("aws:lambda/function:Function", POLICY, LAYER)
    )
    assert dict(function.object["environment"]["variables"]) == {"SINGLETABLE_TABLE": "app-1a2b"}
    assert {done.requests[urn].name for urn in function.dependencies} == {"app", "app-api", layer.name}
    expected = access.policy(plan(shop), read=["Order.of_account"], write=["Order"])
    assert (policy.object["role"], json.loads(policy.object["policy"])) == ("api", expected.document(ARN))
    assets = rpc.deserialize_properties(layer.object)["code"].assets
    assert {name: asset.text for name, asset in assets.items()} == layer_files()


def test_a_stack_has_one_layer_for_each_provider_and_region(shop):
    def program():
        own, first, second = role(), SingleTable("a", schema=shop), SingleTable("b", schema=shop)
        first.connect(own, read="Order")
        first.connect(own, write="Order")
        assert list(second.connect(own, read="Order", variable="ARCHIVE").variables) == ["ARCHIVE"]
        options = pulumi.ResourceOptions(providers=[Provider("audit")])
        SingleTable("c", schema=shop, opts=options).connect(own, read="Order")
        SingleTable("d", schema=shop, region="eu-west-1").connect(own, read="Order")

    done = run(program)
    assert sorted(requests(done, POLICY)) == ["a-api", "a-api-2", "b-api", "c-api", "d-api"]
    layers = {
        name.removeprefix("singletable-runtime"): bool(one.provider) for name, one in requests(done, LAYER).items()
    }
    assert layers == {"": False, "-audit": True, "-eu-west-1": False}


def test_the_table_and_each_replica_have_their_own_arn_and_key(shop):
    def table():
        replicas = [{"region_name": "eu-west-1", "kms_key_arn": pulumi.Output.from_input(THEIR_KEY)}]
        encryption = {"enabled": True, "kms_key_arn": KEY}
        return SingleTable("app", schema=shop, server_side_encryption=encryption, replicas=replicas)

    assert [one["Resource"] for one in statements(table, read="Order")] == [ARN, KEY]
    there = statements(table, read="Order", region="eu-west-1")
    assert [one["Resource"] for one in there] == [ARN.replace("us-east-1", "eu-west-1"), THEIR_KEY]
    with pytest.raises(InputError, match="app has no replica in us-west-2"):
        statements(table, read="Order", region="us-west-2")


def test_a_tenants_policy(write_schema):
    schema = write_schema(schemas.TENANTS)
    given = statements(lambda: SingleTable("app", schema=schema), read=["Note"], tenant_tag="org")
    assert given == access.policy(plan(schema), read="Note", tenant_tag="org").document(ARN)["Statement"]


def test_warnings_are_logged_and_filters_fit_a_mapping(write_schema):
    schema = write_schema(schemas.SHARED_PARTITION)

    def program():
        table = SingleTable("app", schema=schema)
        table.policy(read="Order")
        criteria = {"filters": table.stream_filters("Order")}
        lambda_.EventSourceMapping("orders", function_name="consumer", filter_criteria=criteria)

    done = run(program)
    assert sum("warning[shared-grant]" in warning for warning in done.warnings) == 1
    [mapping] = requests(done, "aws:lambda/eventSourceMapping:EventSourceMapping").values()
    given = [{"Pattern": one["pattern"]} for one in mapping.object["filterCriteria"]["filters"]]
    assert given == access.stream_filters(plan(schema), "Order").criteria()["Filters"]


def test_a_function_that_is_made_already_is_refused(shop):
    with pytest.raises(TypeError, match="make it with the `variables` and `layers`"):
        run(lambda: SingleTable("app", schema=shop).connect(lambda_.Function("api", role="arn"), read="Order"))
