"""The SingleTable component, under Pulumi's mocks."""

import inspect

import pulumi
import pytest
from pulumi_aws import dynamodb

import singletable
from pulumi_singletable import SingleTable
from pulumi_singletable.args import TableArgs
from pulumi_singletable.translate import PLANNED_ARGS
from singletable.tables.provider.pulumi import from_pulumi_inputs
from tests.adapters import schemas
from tests.adapters.pulumi_programs import UNKNOWN, inputs_of, run

in_both_phases = pytest.mark.parametrize("preview", [True, False])


def deploy(schema, *, preview=False, outputs=None, **args):
    return run(lambda: SingleTable("app", schema=schema, **args), preview=preview, outputs=outputs)


def test_urns(shop):
    assert [urn for urn in deploy(shop).requests if "app" in urn] == [
        "urn:pulumi:test::project::pulumi:pulumi:Stack$singletable:index:SingleTable::app",
        "urn:pulumi:test::project::singletable:index:SingleTable$aws:dynamodb/table:Table::app",
    ]


@in_both_phases
def test_defaults(preview, shop):
    done = deploy(shop, preview=preview)
    assert done.table == {
        "hashKey": "pk",
        "rangeKey": "sk",
        "attributes": [{"name": name, "type": "S"} for name in ("pk", "sk", "gsi1pk", "gsi1sk")],
        "globalSecondaryIndexes": [
            {
                "name": "gsi1",
                "keySchemas": [
                    {"attributeName": "gsi1pk", "keyType": "HASH"},
                    {"attributeName": "gsi1sk", "keyType": "RANGE"},
                ],
                "projectionType": "INCLUDE",
                "nonKeyAttributes": ["total"],
            }
        ],
        "ttl": {"attributeName": "expires", "enabled": True},
        "billingMode": "PAY_PER_REQUEST",
        "pointInTimeRecovery": {"enabled": True},
        "deletionProtectionEnabled": True,
        "tags": {"singletable:revision": done.result.plan.lock.revision.id},
    }
    assert done.request.retainOnDelete


def test_outputs(shop):
    seen = []

    def program():
        table = SingleTable("app", schema=shop, name="orders")
        pulumi.Output.all(table.name, table.arn).apply(seen.extend)
        return table

    table = run(program).result
    assert seen == ["orders", "arn:app"]
    assert isinstance(table.table, dynamodb.Table)
    assert table.plan.lock == singletable.plan(shop).lock


def test_every_other_argument_is_typed():
    taken = set(inspect.signature(dynamodb.TableArgs.__init__).parameters) - {"__self__", *PLANNED_ARGS}
    assert TableArgs.__optional_keys__ == taken


@pytest.mark.parametrize("where", ["opts", "table_opts"])
def test_asking_for_destruction_lifts_deletion_protection(where, shop):
    done = deploy(shop, **{where: pulumi.ResourceOptions(retain_on_delete=False)})
    assert (done.request.retainOnDelete, done.table["deletionProtectionEnabled"]) == (False, False)


def test_the_users_choices_win(shop):
    done = deploy(
        shop, deletion_protection_enabled=False, point_in_time_recovery={"enabled": False}, region="eu-west-1"
    )
    assert done.table["deletionProtectionEnabled"] is False
    assert (done.table["pointInTimeRecovery"], done.table["region"]) == ({"enabled": False}, "eu-west-1")
    assert done.request.retainOnDelete


@pytest.mark.parametrize("name", [*PLANNED_ARGS, "ttl"])
def test_what_the_schema_decides_is_refused(name, shop):
    with pytest.raises(TypeError, match=f"the schema decides {name}"):
        deploy(shop, **{name: "anything"})


def test_options_reach_the_table(shop):
    options = pulumi.ResourceOptions(
        aliases=[pulumi.Alias(name="legacy", parent=pulumi.ROOT_STACK_RESOURCE)],
        import_="orders",
        ignore_changes=["readCapacity"],
        transforms=[lambda args: None],
    )
    request = deploy(shop, table_opts=options).request
    assert (request.importId, request.ignoreChanges, len(request.transforms)) == ("orders", ["readCapacity"], 1)
    assert "legacy" in str([*request.aliases, *request.aliasURNs])
    assert request.retainOnDelete


def test_options_that_a_component_would_ignore_reach_the_table(shop):
    request = deploy(shop, opts=pulumi.ResourceOptions(import_="orders", ignore_changes=["readCapacity"])).request
    assert (request.importId, request.ignoreChanges, request.retainOnDelete) == ("orders", ["readCapacity"], True)


def test_provisioned_indexes_have_the_tables_capacity_unless_given(write_schema):
    schema = write_schema(schemas.SHOP_WITH_ANOTHER_PATTERN)
    table = deploy(schema, read_capacity=7, write_capacity=9, index_options={"gsi2": {"read_capacity": 70}}).table
    assert table["billingMode"] == "PROVISIONED"
    assert [(one["readCapacity"], one["writeCapacity"]) for one in table["globalSecondaryIndexes"]] == [(7, 9), (70, 9)]


def test_options_for_an_unknown_index_are_refused(shop):
    with pytest.raises(singletable.InputError, match="'gsi9', which is no GSI"):
        deploy(shop, index_options={"gsi9": {"read_capacity": 1}})


@pytest.mark.parametrize("wrap", [list, pulumi.Output.from_input])
def test_replicas_take_the_tables_settings(wrap, shop):
    def program():
        replicas = [
            dynamodb.TableReplicaArgs(region_name="eu-west-1"),
            {"region_name": "us-west-2", "point_in_time_recovery": False},
        ]
        SingleTable("app", schema=shop, replicas=wrap(replicas))

    table = run(program).table
    inherited = {"deletionProtectionEnabled": True, "propagateTags": True}
    assert table["replicas"] == [
        {"regionName": "eu-west-1", "pointInTimeRecovery": True, **inherited},
        {"regionName": "us-west-2", "pointInTimeRecovery": False, **inherited},
    ]
    assert (table["streamEnabled"], table["streamViewType"]) == (True, "NEW_AND_OLD_IMAGES")


@in_both_phases
def test_a_colliding_schema_fails_with_its_example(preview, write_schema):
    with pytest.raises(singletable.SchemaError, match=r"(?s)key-collision.*example: .*DOC#"):
        deploy(write_schema(schemas.COLLIDING), preview=preview)


def test_warnings_and_the_first_lock_are_logged(write_schema):
    schema = write_schema(schemas.SHOP_WITH_A_WARNING)
    notice, warning = deploy(schema).warnings
    assert "taking the table to be new" in notice
    assert "warning[hot-partition]" in warning
    assert deploy(schema).warnings == [warning]


@pytest.mark.parametrize(
    "tags",
    [
        lambda: {"team": "orders"},
        lambda: {"team": pulumi.Output.from_input("orders")},
        lambda: pulumi.Output.from_input({"team": "orders"}),
    ],
)
def test_each_step_of_a_migration_gives_its_table_and_tag(tags, shop):
    steps = []
    for lock in schemas.migration_steps(shop, schemas.SHOP, schemas.SHOP.replace("[total]", "[total, note]")):
        observed = from_pulumi_inputs(run(lambda: SingleTable("app", schema=shop, tags=tags())).table)
        assert observed.table == lock.layout.table
        assert observed.tags == {
            "team": "orders",
            "singletable:step": str(lock.step),
            "singletable:revision": lock.revision.id,
        }
        steps.append(observed.step)
    assert steps[:2] == [1, 2]


@in_both_phases
def test_a_transformation_that_changes_an_index_fails(preview, shop):
    def narrow(args):
        args.props["global_secondary_indexes"][0]["non_key_attributes"] = ["note"]
        return pulumi.ResourceTransformationResult(args.props, args.opts)

    with pytest.raises(singletable.SchemaError, match="projection-gap"):
        deploy(shop, preview=preview, table_opts=pulumi.ResourceOptions(transformations=[narrow]))


def test_outputs_that_a_preview_cannot_show_do_not_stop_it(shop):
    assert deploy(shop, preview=True, outputs={"globalSecondaryIndexes": UNKNOWN}).table["globalSecondaryIndexes"]


def test_a_last_gsi_that_the_provider_keeps_is_reported(shop):
    before = schemas.PLAIN_WITH_A_GSI
    without = before.partition("    patterns:")[0]
    *_, last = schemas.migration_steps(shop, before, without)
    assert last.migration.current.drops == "gsi1"
    kept = inputs_of()
    with pytest.raises(singletable.SchemaError, match="never removes a table's last GSI"):
        deploy(shop, outputs={name: kept[name] for name in ("attributes", "globalSecondaryIndexes")})
