import uuid
from datetime import UTC, datetime, timedelta

import boto3
import pytest
from botocore.awsrequest import AWSResponse

from singletable.live.scope import next_drop
from tests.cli.running import singletable
from tests.live.shop import BY_COURIER, backfills, cleans, key_of, order


def errors(result):
    return [finding["rule"] for finding in result.json["findings"] if finding["severity"] == "error"]


def assert_held(shop, rules, *options, **where):
    before = shop.lock_path.read_bytes()
    result = shop.run("migrate next", *options, **where)
    assert (result.status, errors(result), shop.lock_path.read_bytes()) == (1, rules, before), result.out
    return result


def assert_passes(shop, *options, **where):
    expected = shop.lock.advanced()
    result = shop.run("migrate next", *options, **where)
    assert (result.status, shop.lock) == (0, expected), result.out
    return result


@pytest.fixture
def adding(shop):
    """At the first step of a migration that adds a pattern on a new GSI."""
    shop.put_orders(3)
    shop.patterns["of_courier"] = BY_COURIER
    shop.accept()
    return shop


@pytest.fixture
def filled(adding):
    """The same, with items that have the new key."""
    adding.put_orders(3)
    return adding


@pytest.fixture
def removing(shop):
    """At the first step of a migration that removes the only pattern. The name is new: metrics outlive a test."""
    shop.table = shop.create(f"shop-{uuid.uuid4()}")
    shop.put_orders(3)
    shop.patterns.clear()
    shop.accept()
    return shop


def before_the_drop(shop):
    shop.go_to(next_drop)
    assert shop.run("backfill", table=shop.table.name).status == 0


def report_reads(shop, units, *, hours_ago, region="us-east-1"):
    dimensions = {"TableName": shop.table.name, "GlobalSecondaryIndexName": "gsi1"}
    point = {
        "MetricName": "ConsumedReadCapacityUnits",
        "Dimensions": [{"Name": name, "Value": value} for name, value in dimensions.items()],
        "Timestamp": datetime.now(UTC) - timedelta(hours=hours_ago),
        "Value": units,
    }
    boto3.client("cloudwatch", region).put_metric_data(Namespace="AWS/DynamoDB", MetricData=[point])


def test_the_steps_index_must_exist(filled):
    assert_held(filled, ["missing-index", "step-not-deployed"])
    filled.deploy()
    assert assert_passes(filled).rules == []


@pytest.mark.parametrize("state", [{"IndexStatus": "CREATING"}, {"IndexStatus": "ACTIVE", "Backfilling": True}])
def test_the_steps_index_must_be_active_and_full(filled, hook, state):
    def building(parsed, **_):
        parsed["Table"]["GlobalSecondaryIndexes"][-1].update(state)

    filled.deploy()
    hook("after-call.dynamodb.DescribeTable", building)
    assert_held(filled, ["step-not-deployed"])
    state.clear()
    assert_passes(filled)


@pytest.mark.parametrize("offset", [-1, 1])
def test_the_tag_must_be_this_steps(shop, offset):
    shop.add_two_indexes()
    shop.go_to(backfills)
    shop.run("backfill")
    shop.tag(shop.lock.step + offset)
    assert_held(shop, ["step-not-deployed"])
    shop.deploy()
    assert_passes(shop)


def test_an_untagged_table_passes_and_is_told_so(filled):
    filled.deploy(tagged=False)
    result = assert_passes(filled)
    assert result.rules == ["unchecked-gate"] and "has no singletable:revision tag" in result.out


def test_every_environment_must_pass(filled):
    filled.create("staging")
    assert_held(filled, ["missing-index", "step-not-deployed"], "--table", "staging")
    filled.deploy()
    assert_passes(filled, "--table", "staging")


def test_the_backfill_must_be_complete(adding):
    adding.go_to(backfills)
    assert_held(adding, ["missing-key"])
    adding.run("backfill")
    assert_passes(adding)


@pytest.mark.parametrize(
    ("damage", "rule"),
    [
        ({"courier": "bob"}, "stale-key"),
        ({"courier": "a#b"}, "broken-promise"),
        ({"courier": None}, "missing-attribute"),
    ],
)
def test_one_wrong_item_holds_the_step_back_whatever_is_waived(adding, damage, rule):
    adding.schema["waivers"] = [{"rule": rule, "at": "Order", "reason": "old items"}]
    adding.save()
    adding.go_to(backfills)
    adding.run("backfill")
    item = adding.stored(0) | damage
    adding.table.put_item(Item={field: value for field, value in item.items() if value is not None})
    assert "pass --assume-migrated Order" in assert_held(adding, [rule]).out
    assert "--assume-migrated" in assert_passes(adding, "--assume-migrated", "Order").out


def test_items_that_the_step_is_not_about_do_not_hold_it_back(adding):
    adding.go_to(backfills)
    adding.run("backfill")
    adding.table.put_item(Item={"pk": "CUSTOMER#c1", "sk": "PROFILE"})
    adding.table.put_item(Item={"pk": "OTHER", "sk": "1"})
    assert assert_passes(adding).rules == ["unknown-item"]


def test_retired_keys_must_be_gone(removing):
    removing.go_to(cleans)
    options = ["--assume-idle", "gsi1"] if next_drop(removing.lock.migration) else []
    assert_held(removing, ["retired-key"], *options, table=removing.table.name)
    removing.run("backfill", table=removing.table.name)
    assert_passes(removing, *options, table=removing.table.name)


def test_a_removed_entitys_items_must_be_deleted_by_the_team(shop):
    profile = shop.keys.item("Customer", {"customer_id": "c1", "name": "Ann"})
    shop.table.put_item(Item=profile)
    del shop.schema["entities"]["Customer"]
    shop.accept()
    shop.go_to(cleans)
    assert (shop.run("backfill").rules, shop.items()) == (["leftover-item"], [profile])
    assert "keys.inspect(item).removed" in assert_held(shop, ["leftover-item"]).out
    assert shop.keys.inspect(profile).removed
    shop.table.delete_item(Key=shop.keys.key("Customer", profile))
    assert_passes(shop)


def test_no_datapoints_is_not_proof_of_no_reads(removing):
    before_the_drop(removing)
    assert "no datapoints" in assert_held(removing, ["index-in-use"], table=removing.table.name).out
    assert assert_passes(removing, "--assume-idle", "gsi1", table=removing.table.name).rules == ["unchecked-gate"]


def test_cloudwatch_that_may_not_be_asked_holds_the_drop_back(removing, hook):
    before_the_drop(removing)
    denial = AWSResponse("", 403, {}, None), {"Error": {"Code": "AccessDenied", "Message": "no"}}
    hook("before-call.cloudwatch", lambda **_: denial)
    held = assert_held(removing, ["index-in-use"], table=removing.table.name)
    assert "AccessDenied" in held.out and "--assume-idle gsi1" in held.out


def test_an_index_must_have_had_no_reads_for_the_stated_period(removing):
    before_the_drop(removing)
    report_reads(removing, 0.5, hours_ago=5)
    report_reads(removing, 0, hours_ago=1)
    assert "was read in the last 24 hours" in assert_held(removing, ["index-in-use"], table=removing.table.name).out
    assert assert_passes(removing, "--idle-hours", 3, table=removing.table.name).rules == []


def test_reads_of_a_replica_count(removing, hook):
    before_the_drop(removing)
    replicas = {"Replicas": [{"RegionName": "eu-west-1"}]}
    hook("after-call.dynamodb.DescribeTable", lambda parsed, **_: parsed["Table"].update(replicas))
    report_reads(removing, 0, hours_ago=1)
    report_reads(removing, 3, hours_ago=1, region="eu-west-1")
    assert "in eu-west-1 was read" in assert_held(removing, ["index-in-use"], table=removing.table.name).out


def test_a_dropped_index_must_be_gone_and_then_the_migration_ends(removing):
    before_the_drop(removing)
    assert_passes(removing, "--assume-idle", "gsi1", table=removing.table.name)
    removing.untag()
    assert "still has gsi1" in assert_held(removing, ["step-not-deployed"], table=removing.table.name).out
    removing.deploy()
    removing.run("backfill", table=removing.table.name)
    assert_passes(removing, table=removing.table.name)
    assert removing.lock.migration is None
    assert removing.stored(0) == key_of(0) | order(0)
    assert "No migration" in singletable("migrate", "status", removing.path).out


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--table", "shop", "--assume-idle", "gsi1"],
        ["--table", "shop", "--assume-migrated", "Ordr"],
        ["--table", "shop", "--table", "absent"],
    ],
)
def test_options_that_do_not_fit_leave_the_lock_alone(adding, options):
    adding.deploy()
    before = adding.lock_path.read_bytes()
    assert (singletable("migrate", "next", adding.path, *options).status, adding.lock_path.read_bytes()) == (2, before)


@pytest.mark.parametrize("tables", [[], ["--table", "shop"]])
def test_unchecked_goes_on_and_says_so(adding, tables):
    result = singletable("migrate", "next", adding.path, "--unchecked", *tables)
    assert (result.status, adding.lock.migration.position) == (0, 2)
    assert "nothing of step 1 of 2 was checked" in result.out


def test_a_dry_run_checks_and_leaves_the_lock_alone(filled):
    assert_held(filled, ["missing-index", "step-not-deployed"], "--dry-run")
    filled.deploy()
    assert (filled.run("migrate next", "--dry-run").status, filled.lock.migration.position) == (0, 1)


def test_a_lock_that_changes_during_the_check_is_not_overwritten(shop, hook):
    shop.add_two_indexes()
    earlier = shop.lock_path.read_bytes()
    shop.go_to(backfills)
    shop.run("backfill")
    hook("after-call.dynamodb.Scan", lambda **_: shop.lock_path.write_bytes(earlier))
    assert (shop.run("migrate next", "--segments", 1).status, shop.lock_path.read_bytes()) == (2, earlier)


def test_status_says_what_to_do_and_how_much_is_left(adding):
    first = singletable("migrate", "status", adding.path)
    assert (
        "step 1 of 2: 2 deployments to go" in first.out
        and "wait for gsi2 and backfill the items of Order" in first.words
    )
    singletable("migrate", "next", adding.path, "--unchecked")
    second = singletable("migrate", "status", adding.path, "--format", "json").json
    assert (second["migration"]["step"], second["deployments_left"]) == (2, 1)
    assert f"singletable migrate run {adding.path} --table NAME" in second["to_do"][1]


def test_status_says_which_tables_have_the_step(adding):
    staging = adding.create("staging")
    staging.meta.client.untag_resource(
        ResourceArn=staging.table_arn, TagKeys=["singletable:step", "singletable:revision"]
    )
    behind = adding.run("migrate status", "--table", "staging")
    assert behind.status == 0 and "has no GSI gsi2" in behind.json["tables"]["shop"][-1]
    assert "no singletable:revision tag" in behind.json["tables"]["staging"][0]
    adding.deploy()
    assert "shop: this step is deployed." in singletable("migrate", "status", adding.path, "--table", "shop").out
