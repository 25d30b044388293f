"""SingleTable and SingleTableV1 behave as CDK's own tables do."""

import inspect
import json

import aws_cdk as cdk
import pytest
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_iam as iam
from aws_cdk import aws_kms as kms

import singletable
from constructs_singletable import SingleTable, SingleTableV1
from constructs_singletable.props import TableV1Props, TableV2Props
from constructs_singletable.table_setup import PLANNED_PROPS
from singletable.tables.cloudformation.template import from_cloudformation
from tests.adapters import schemas
from tests.adapters.cdk_apps import (
    IS_RECENT,
    REMOVALS,
    new_stack,
    properties_of,
    recent_cdk,
    table_in,
    template_of,
    warnings_on,
)

both = pytest.mark.parametrize("kind", [SingleTable, SingleTableV1])
KEY = dynamodb.Attribute(name="pk", type=dynamodb.AttributeType.STRING)


def settings_of(table):
    """A TableV2 keeps these in its replicas, its own Region's last."""
    properties = properties_of(table)
    return properties.get("Replicas", [properties])[-1]


def capacities(holder, *path):
    def dig(value):
        for name in path:
            value = value[name]
        return value

    return {index["IndexName"]: dig(index) for index in holder["GlobalSecondaryIndexes"]}


@pytest.mark.parametrize(("kind", "bare"), [(SingleTable, dynamodb.TableV2), (SingleTableV1, dynamodb.Table)])
def test_logical_id_and_type_are_a_bare_tables(kind, bare, shop):
    table = kind(new_stack(), "App", schema=shop)
    ours, theirs = (
        template_of(table)["Resources"],
        template_of(bare(new_stack(), "App", partition_key=KEY))["Resources"],
    )
    assert isinstance(table, bare)
    assert [id for id in ours if not id.startswith("SingleTableGuard")] == list(theirs) == ["AppF1B96344"]
    assert ours["AppF1B96344"]["Type"] == theirs["AppF1B96344"]["Type"]


@pytest.mark.parametrize(("typed", "bare"), [(TableV2Props, dynamodb.TableV2), (TableV1Props, dynamodb.Table)])
@recent_cdk
def test_every_other_prop_is_typed(typed, bare):
    taken = set(inspect.signature(bare.__init__).parameters) - {"self", "scope", "id", *PLANNED_PROPS}
    assert typed.__optional_keys__ == taken


@both
def test_defaults(kind, shop):
    table = kind(new_stack(), "App", schema=shop)
    resource = table_in(template_of(table))
    assert resource["Properties"]["BillingMode"] == "PAY_PER_REQUEST"
    assert resource["Properties"]["TimeToLiveSpecification"] == {"AttributeName": "expires", "Enabled": True}
    assert (resource["DeletionPolicy"], resource["UpdateReplacePolicy"]) == ("Retain", "Retain")
    assert settings_of(table)["PointInTimeRecoverySpecification"] == {"PointInTimeRecoveryEnabled": True}
    assert settings_of(table)["DeletionProtectionEnabled"] is True
    assert settings_of(table)["Tags"] == [{"Key": "singletable:revision", "Value": table.plan.lock.revision.id}]
    assert table.plan.lock == singletable.plan(shop).lock


@both
@pytest.mark.parametrize("how", REMOVALS)
def test_asking_for_destruction_lifts_deletion_protection(kind, how, shop):
    stack = new_stack()
    table = kind(stack, "App", schema=shop, removal_policy=cdk.RemovalPolicy.DESTROY if how == "prop" else None)
    if how == "method":
        table.apply_removal_policy(cdk.RemovalPolicy.DESTROY)
    if how == "aspect":
        cdk.RemovalPolicies.of(stack).destroy()
    assert table_in(template_of(table))["DeletionPolicy"] == "Delete"
    assert settings_of(table)["DeletionProtectionEnabled"] is False


@both
@pytest.mark.parametrize(("protected", "policy"), [(True, "DESTROY"), (False, "RETAIN")])
def test_the_users_choices_win(kind, protected, policy, shop):
    table = kind(
        new_stack(),
        "App",
        schema=shop,
        table_name="orders",
        table_class=dynamodb.TableClass.STANDARD_INFREQUENT_ACCESS,
        removal_policy=cdk.RemovalPolicy[policy],
        deletion_protection=protected,
        point_in_time_recovery=False,
    )
    settings = settings_of(table)
    assert properties_of(table)["TableName"] == "orders"
    assert settings["TableClass"] == "STANDARD_INFREQUENT_ACCESS"
    assert settings["DeletionProtectionEnabled"] is protected
    assert settings["PointInTimeRecoverySpecification"] == {"PointInTimeRecoveryEnabled": False}


@both
@pytest.mark.parametrize("prop", [*PLANNED_PROPS, "time_to_live_attribute"])
def test_what_the_schema_decides_is_refused(kind, prop, shop):
    with pytest.raises(TypeError, match=f"the schema decides {prop}"):
        kind(new_stack(), "App", schema=shop, **{prop: "anything"})


@both
def test_ttl_passes_through_where_the_schema_has_none(kind, write_schema):
    table = kind(new_stack(), "App", schema=write_schema(schemas.PLAIN), time_to_live_attribute="until")
    properties = properties_of(table)
    assert properties["TimeToLiveSpecification"]["AttributeName"] == "until"
    assert properties["KeySchema"] == [{"AttributeName": "pk", "KeyType": "HASH"}]


@both
@pytest.mark.parametrize(
    "grant",
    [lambda t, role: t.grant_read_data(role), pytest.param(lambda t, role: t.grants.read_data(role), marks=recent_cdk)],
)
def test_grants_cover_the_indexes(kind, grant, shop):
    stack = new_stack()
    grant(kind(stack, "App", schema=shop), iam.Role(stack, "Role", assumed_by=iam.AccountRootPrincipal()))
    assert "/index/*" in json.dumps(template_of(stack))


@both
@recent_cdk
def test_every_kind_of_key(kind, write_schema):
    table = kind(new_stack(), "App", schema=write_schema(schemas.EVERY_KIND_OF_KEY))
    [observed] = from_cloudformation(template_of(table))
    indexes = {index.name: (str(index.key), str(index.projection), index.local) for index in observed.indexes}
    assert indexes == {
        "by-agent": ("team (S) + agent (S) / opened (S) + rank (N)", "KEYS_ONLY", False),
        "by-digest": ("digest (B)", "ALL", False),
        "by-rank": ("pk (S) / rank (N)", "INCLUDE title", True),
    }


def test_provisioned_table_with_replicas(write_schema):
    table = SingleTable(
        new_stack(),
        "App",
        schema=write_schema(schemas.SHOP_WITH_ANOTHER_PATTERN),
        billing=dynamodb.Billing.provisioned(
            read_capacity=dynamodb.Capacity.fixed(7), write_capacity=dynamodb.Capacity.autoscaled(max_capacity=9)
        ),
        replicas=[dynamodb.ReplicaTableProps(region="eu-west-1", deletion_protection=False)],
        index_options={"gsi2": {"read_capacity": dynamodb.Capacity.fixed(70)}},
    )
    table.add_replica(region="us-west-2")
    replicas = properties_of(table)["Replicas"]
    assert [replica["DeletionProtectionEnabled"] for replica in replicas] == [False, True, True]
    for replica in replicas:
        reads = capacities(replica, "ReadProvisionedThroughputSettings", "ReadCapacityUnits")
        assert reads == {"gsi1": 7, "gsi2": 70}


def test_provisioned_v1_table(write_schema):
    schema = write_schema(schemas.SHOP_WITH_ANOTHER_PATTERN)
    options = {"gsi2": {"read_capacity": 70}}
    table = SingleTableV1(new_stack(), "App", schema=schema, read_capacity=7, write_capacity=9, index_options=options)
    assert capacities(properties_of(table), "ProvisionedThroughput") == {
        "gsi1": {"ReadCapacityUnits": 7, "WriteCapacityUnits": 9},
        "gsi2": {"ReadCapacityUnits": 70, "WriteCapacityUnits": 9},
    }


def test_a_replica_may_refer_to_another_stack(shop):
    stack = new_stack()
    key = kms.Key(cdk.Stack(stack.node.scope, "Keys", env={"account": stack.account, "region": stack.region}), "Key")
    table = SingleTable(stack, "App", schema=shop, encryption=dynamodb.TableEncryptionV2.customer_managed_key(key))
    assert list(settings_of(table)["SSESpecification"]["KMSMasterKeyId"]) == ["Fn::ImportValue"]


@both
@pytest.mark.parametrize(
    ("options", "message"),
    [({"gsi9": {}}, "'gsi9', which is no GSI of the plan; it has gsi1"), ({"gsi1": {"sort_key": KEY}}, "sort_key")],
)
def test_bad_index_options(kind, options, message, shop):
    with pytest.raises(singletable.InputError, match=message):
        kind(new_stack(), "App", schema=shop, index_options=options)


def test_more_gsis_than_table_v2_takes(write_schema):
    table = SingleTable(
        new_stack(),
        "App",
        schema=write_schema(schemas.with_indexes(42)),
        guard=False,
        billing=dynamodb.Billing.provisioned(
            read_capacity=dynamodb.Capacity.fixed(7), write_capacity=dynamodb.Capacity.autoscaled(max_capacity=9)
        ),
        index_options={"gsi42": {"read_capacity": dynamodb.Capacity.fixed(70)}},
    )
    table.add_replica(region="eu-west-1")
    template = template_of(table)
    properties = table_in(template)["Properties"]
    names = [f"gsi{number}" for number in range(1, 43)]
    assert list(template["Resources"]) == ["AppF1B96344"]
    assert len(properties["AttributeDefinitions"]) == 2 + 2 * 42
    path = ("WriteProvisionedThroughputSettings", "WriteCapacityAutoScalingSettings", "MaxCapacity")
    assert capacities(properties, *path) == dict.fromkeys(names, 9)
    reads = [
        capacities(one, "ReadProvisionedThroughputSettings", "ReadCapacityUnits") for one in properties["Replicas"]
    ]
    assert reads == [dict.fromkeys(names, 7) | {"gsi42": 70}] * 2


def test_more_than_twenty_gsis_on_v1(write_schema):
    table = SingleTableV1(new_stack(), "App", schema=write_schema(schemas.with_indexes(21)))
    assert len(properties_of(table)["GlobalSecondaryIndexes"]) == 21


@both
def test_schema_errors_raise_and_leave_no_lock(kind, write_schema, tmp_path):
    with pytest.raises(singletable.SchemaError, match="example") as raised:
        kind(new_stack(), "App", schema=write_schema(schemas.COLLIDING))
    assert "key-collision" in [finding.rule for finding in raised.value.findings]
    assert not list(tmp_path.glob("*.json"))


@both
@recent_cdk
def test_warnings_are_annotations_that_can_be_acknowledged(kind, write_schema):
    table = kind(new_stack(), "App", schema=write_schema(schemas.SHOP_WITH_A_WARNING))
    assert warnings_on(table) == {"hot-partition"}
    cdk.Validations.of(table).acknowledge(cdk.Acknowledgment(id="SingleTable-hot-partition", reason="few orders"))
    assert warnings_on(table) == set()


@both
def test_the_first_synthesis_says_that_it_wrote_the_lock(kind, shop, capsys):
    kind(new_stack(), "App", schema=shop)
    assert "shop.lock.json, taking the table to be new. Commit" in capsys.readouterr().err
    kind(new_stack(), "App", schema=shop)
    assert "Commit" not in capsys.readouterr().err


@both
def test_each_step_of_a_migration_gives_its_table_and_tag(kind, shop):
    seen = []
    for lock in schemas.migration_steps(shop, schemas.SHOP, schemas.SHOP.replace("[total]", "[total, note]")):
        stack = new_stack()
        cdk.Tags.of(stack).add("team", "orders")
        [observed] = from_cloudformation(template_of(kind(stack, "App", schema=shop)))
        assert observed.table == lock.layout.table
        assert observed.tags == {
            # The oldest TableV2 is not taggable.
            **({"team": "orders"} if IS_RECENT or kind is SingleTableV1 else {}),
            "singletable:step": str(lock.step),
            "singletable:revision": lock.revision.id,
        }
        seen.append((observed.step, [index.name for index in observed.indexes]))
    assert (seen[0], seen[-1]) == ((1, ["gsi1", "gsi2"]), (len(seen), ["gsi2"]))


@recent_cdk
def test_every_replica_has_the_step_beside_its_own_tags(shop):
    lock = next(schemas.migration_steps(shop, schemas.SHOP, schemas.SHOP_WITH_ANOTHER_PATTERN))
    ours = {"singletable:step": "1", "singletable:revision": lock.revision.id}
    tags, replicas = [cdk.CfnTag(key="team", value="orders")], [dynamodb.ReplicaTableProps(region="eu-west-1")]
    properties = properties_of(SingleTable(new_stack(), "App", schema=shop, tags=tags, replicas=replicas))
    assert [{tag["Key"]: tag["Value"] for tag in replica["Tags"]} for replica in properties["Replicas"]] == [
        ours,
        ours | {"team": "orders"},
    ]


def test_v1_replicates_with_its_indexes(shop):
    template = template_of(SingleTableV1(new_stack(), "App", schema=shop, replication_regions=["eu-west-1"]))
    assert "Custom::DynamoDBReplica" in [resource["Type"] for resource in template["Resources"].values()]
    assert "/index/*" in json.dumps(template)


@both
@pytest.mark.skipif(IS_RECENT, reason="`make test-oldest-cdk` runs it")
@pytest.mark.parametrize(
    ("schema", "props", "lacks"),
    [
        (schemas.EVERY_KIND_OF_KEY, {}, "multi-attribute keys, which the GSI by-agent needs"),
        (schemas.SHOP, {"warm_throughput": {}}, "warm_throughput on Table"),
        (schemas.SHOP, {"index_options": {"gsi1": {"warm_throughput": {}}}}, "warm_throughput on GlobalSecondary"),
    ],
    ids=["multi-attribute keys", "a prop", "an index's option"],
)
def test_an_old_cdk_says_what_it_lacks(kind, schema, props, lacks, write_schema):
    with pytest.raises(singletable.InputError, match=f"aws-cdk-lib [0-9.]+ lacks {lacks}.*: upgrade it"):
        kind(new_stack(), "App", schema=write_schema(schema), **props)
