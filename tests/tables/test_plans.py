"""What `preflight` finds that a Terraform plan or a Pulumi preview takes away."""

import pytest

from singletable.tables.provider.properties import pulumi_name
from tests.cli.running import singletable
from tests.tables.shop import found, run, schema_in
from tests.tables.sources import saved
from tests.tables.test_provider import state, step, tf_plan

SCHEMA = """\
table: {indexes: {one: {partition_key: a, sort_key: null, projection: all}}}
entities: {Item: {attributes: {id: ulid}, key: {partition: 'I#{id}', sort: ITEM}}}
"""
GSI = {"name": "one", "hash_key": "a", "projection_type": "ALL", "warm_throughput": [{"read_units_per_second": 15000}]}
BARE = {
    "name": "app",
    "hash_key": "pk",
    "range_key": "sk",
    "attribute": [{"name": name, "type": "S"} for name in ("pk", "sk", "a")],
    "global_secondary_index": [GSI],
}
TABLE = BARE | {
    "stream_enabled": True,
    "stream_view_type": "NEW_IMAGE",
    "point_in_time_recovery": [{"enabled": True, "recovery_period_in_days": 35}],
    "deletion_protection_enabled": True,
    "replica": [{"region_name": "eu-west-1", "point_in_time_recovery": True}],
    "warm_throughput": [{"write_units_per_second": 5000}],
}
OTHER = {"name": "locks", "hash_key": "id", "attribute": [{"name": "id", "type": "S"}]}
OWN = {
    "table_name": "app",
    "index_name": "one",
    "key_schema": [{"attribute_name": "a", "attribute_type": "S", "key_type": "HASH"}],
    "projection": [{"projection_type": "ALL"}],
}
KINESIS = {"table_name": "app", "stream_arn": "arn:stream"}
REPLICA = {"global_table_arn": "arn:aws:dynamodb:us-east-1:1:table/app"}


def tf(actions, before, after, name="t", unknown=None):
    values = before or after
    kind = "global_secondary_index" if "index_name" in values else "table" if "name" in values else "table_replica"
    kind = "kinesis_streaming_destination" if "stream_arn" in values else kind
    change = {"actions": actions.split(), "before": before, "after": after, "after_unknown": unknown}
    type = f"aws_dynamodb_{kind}"
    return {"mode": "managed", "type": type, "name": name, "address": f"{type}.{name}", "change": change}


def in_pulumi(value):
    if isinstance(value, list):
        return [in_pulumi(one) for one in value]
    if not isinstance(value, dict):
        return value
    blocks = ("point_in_time_recovery", "warm_throughput", "projection", "ttl")
    return {
        pulumi_name(name): in_pulumi(one[0] if name in blocks and isinstance(one, list) else one)
        for name, one in value.items()
    }


def pu(op, before, after, name="t", old=None, **more):
    deployed = before and state(in_pulumi(before), name, outputs=in_pulumi(before), **old or {})
    return step(op, after and state(in_pulumi(after), name), deployed) | more


def preflight(folder, entries, *options, schema=SCHEMA):
    source = {"steps": entries} if "op" in entries[0] else tf_plan(*entries)
    return run("preflight", folder, source, *options, schema=schema)


def gsi(**edit):
    return {"global_secondary_index": [GSI | edit]}


UPDATES = {
    "turn off the table's stream": ("feature-disabled", {"stream_enabled": False}),
    "from NEW_IMAGE to KEYS_ONLY": ("feature-disabled", {"stream_view_type": "KEYS_ONLY"}),
    "turn off point-in-time recovery,": ("feature-disabled", {"point_in_time_recovery": [{"enabled": False}]}),
    "turn off deletion protection": ("feature-disabled", {"deletion_protection_enabled": None}),
    "delete the replica in eu-west-1": ("feature-disabled", {"replica": []}),
    "recovery in eu-west-1": ("feature-disabled", {"replica": [{"region_name": "eu-west-1"}]}),
    "shorten recovery from 35 to 1": (
        "feature-disabled",
        {"point_in_time_recovery": [{"enabled": True, "recovery_period_in_days": 1}]},
    ),
    "its KMS key changes": ("feature-disabled", {"replica": [TABLE["replica"][0] | {"kms_key_arn": "new"}]}),
    "rebuild one, as its warm": ("index-edited", gsi(warm_throughput=[{"read_units_per_second": 12000}])),
    "rebuild one, as its projection": ("index-edited", gsi(projection_type="KEYS_ONLY")),
    "rebuild one, as its key": ("index-edited", gsi(range_key="sk")),
    "drop one, which the schema still needs": ("unplanned-index-drop", gsi(name="two")),
    "replace the table, as its warm": ("table-replaced", {"warm_throughput": [{"write_units_per_second": 4000}]}),
}


@pytest.mark.parametrize("tool", [tf, pu])
@pytest.mark.parametrize("phrase", UPDATES)
def test_an_update_in_place_that_takes_something_away(tmp_path, tool, phrase):
    rule, edit = UPDATES[phrase]
    result = preflight(tmp_path, [tool("update", TABLE, TABLE | edit)])
    assert (result.status, result.rules) == (1, [rule]) and phrase in found(result)[0]


RENAMED, KEPT = TABLE | {"name": "app-2"}, tf("no-op", TABLE, TABLE)
STOPPED = {
    "replaced": ("table-replaced", [tf("delete create", TABLE, RENAMED)]),
    "created first": ("table-replaced", [tf("create delete", TABLE, BARE | {"name": "app-2"})]),
    "deleted": ("table-replaced", [tf("delete", TABLE, None)]),
    "resource renamed": ("table-replaced", [tf("delete", TABLE, None), tf("create", None, TABLE, "new")]),
    "both renamed": ("table-replaced", [tf("delete", TABLE, None), tf("create", None, RENAMED, "new")]),
    "imported beside its deletion": ("table-replaced", [tf("delete", TABLE, None, "old"), KEPT]),
    "GSI deleted": ("unplanned-index-drop", [KEPT, tf("delete", OWN, None)]),
    "GSI replaced": ("index-edited", [KEPT, tf("delete create", OWN, OWN)]),
    "GSI renamed": ("index-edited", [KEPT, tf("delete", OWN, None), tf("create", None, OWN, "new")]),
    "replica deleted": ("feature-disabled", [KEPT, tf("delete", REPLICA, None)]),
    "replica's recovery": (
        "feature-disabled",
        [KEPT, tf("update", REPLICA | {"point_in_time_recovery": True}, REPLICA)],
    ),
    "Kinesis destination deleted": ("feature-disabled", [KEPT, tf("delete", KINESIS, None)]),
    "stream unknown": ("unproven", [tf("update", TABLE, TABLE, unknown={"stream_enabled": True})]),
    "pulumi deleted": ("table-replaced", [pu("delete", TABLE, None)]),
    "pulumi refreshed and deleted": ("table-replaced", [pu("refresh", TABLE, TABLE), pu("delete", TABLE, None)]),
    "pulumi replaced": (
        "table-replaced",
        [pu("create-replacement", TABLE, RENAMED), pu("replace", TABLE, RENAMED), pu("delete-replaced", TABLE, None)],
    ),
    "pulumi without an alias": ("table-replaced", [pu("create", None, RENAMED, "new"), pu("delete", TABLE, None)]),
    "pulumi GSI deleted": ("unplanned-index-drop", [pu("same", TABLE, TABLE), pu("delete", OWN, None, "own")]),
}
PASSED = {
    "created": [tf("create", None, TABLE)],
    "unchanged": [KEPT],
    "Kinesis destination renamed": [KEPT, tf("delete", KINESIS, None), tf("create", None, KINESIS, "new")],
    "features turned on": [tf("update", BARE, TABLE)],
    "warm throughput left to DynamoDB": [tf("update", TABLE, TABLE | gsi(warm_throughput=[]))],
    "forgotten": [tf("forget", TABLE, None)],
    "forgotten and imported": [tf("forget", TABLE, None, "old"), KEPT],
    "GSI forgotten": [KEPT, tf("forget", OWN, None)],
    "another table deleted": [KEPT, tf("delete", OTHER, None, "other")],
    "pulumi retained": [pu("delete", TABLE, None, old={"retainOnDelete": True})],
    "pulumi imported": [pu("import", None, TABLE)],
    "pulumi same": [pu("same", TABLE, BARE)],
    "pulumi changes only tags": [pu("update", TABLE, BARE, diffReasons=["tags"])],
    "pulumi clears an old copy": [pu("delete", TABLE, None, old={"delete": True}), pu("same", TABLE, TABLE)],
}


@pytest.mark.parametrize("case", STOPPED)
def test_a_plan_that_is_stopped(tmp_path, case):
    rule, entries = STOPPED[case]
    result = preflight(tmp_path, entries)
    assert (result.status, result.rules) == (1, [rule])


@pytest.mark.parametrize("case", PASSED)
def test_a_plan_that_passes(tmp_path, case):
    result = preflight(tmp_path, PASSED[case])
    assert (result.status, result.rules) == (0, [])


def test_a_deleted_table_with_the_same_key_must_be_told_apart(tmp_path):
    entries = [KEPT, tf("delete", RENAMED, None, "old")]
    assert "pick one with --resource" in found(preflight(tmp_path, entries))[0]
    assert preflight(tmp_path, entries, "--resource", "t").rules == []
    assert preflight(tmp_path, entries, "--resource", "old").rules == ["table-replaced"]


def test_a_feature_is_waived_by_its_name(tmp_path):
    schema = SCHEMA + "waivers: [{rule: feature-disabled, at: stream, reason: nothing reads it}]"
    result = preflight(tmp_path, [tf("update", TABLE, TABLE | {"stream_enabled": False, "replica": []})], schema=schema)
    assert [finding["at"] for finding in result.json["findings"]] == [["replicas"]]


def test_a_ttl_that_a_preview_leaves_out_stays_on(tmp_path):
    expiring = TABLE | {"ttl": [{"attribute_name": "at", "enabled": True}]}
    assert run("drift", tmp_path, {"steps": [pu("update", expiring, TABLE)]}, schema=SCHEMA).rules == ["ttl-mismatch"]
    moved = TABLE | {"ttl": [{"attribute_name": "until", "enabled": True}]}
    assert preflight(tmp_path, [tf("update", expiring, moved)]).rules == ["ttl-moved"]


def test_a_table_that_is_created_while_another_is_deleted_may_be_its_successor(tmp_path):
    result = preflight(tmp_path, [tf("delete", OTHER, None, "o"), tf("create", None, TABLE)])
    assert (result.status, result.rules) == (0, ["table-replaced"])


def expiring(name):
    return TABLE | {"ttl": [{"attribute_name": name or "e", "enabled": bool(name)}]}


EXPIRES = SCHEMA.replace("table: {", "table: {ttl: e, ").replace("id: ulid", "id: ulid, e: integer")


@pytest.mark.parametrize("tool", [tf, pu])
@pytest.mark.parametrize(
    ("schema", "before", "after", "expected"),
    [
        pytest.param(SCHEMA, None, "e", (1, ["ttl-mismatch"]), id="turned on, and the schema has none"),
        pytest.param(SCHEMA, "e", "e", (0, ["ttl-mismatch"]), id="the schema never had it"),
        pytest.param(SCHEMA, "e", None, (0, []), id="turned off, and the schema has none"),
        pytest.param(EXPIRES, None, "x", (1, ["ttl-mismatch"]), id="turned on elsewhere"),
        pytest.param(EXPIRES, "e", None, (1, ["ttl-mismatch"]), id="turned off"),
        pytest.param(EXPIRES, "e", "x", (1, ["ttl-moved"]), id="moved"),
        pytest.param(EXPIRES, None, "e", (0, []), id="turned on"),
    ],
)
def test_the_ttl_that_a_plan_leaves(tmp_path, tool, schema, before, after, expected):
    result = preflight(tmp_path, [tool("update", expiring(before), expiring(after))], schema=schema)
    assert (result.status, result.rules) == expected


@pytest.mark.parametrize(("after", "expected"), [("e", (1, ["ttl-mismatch"])), (None, (0, []))])
def test_a_plan_must_turn_off_a_ttl_that_the_schema_has_dropped(tmp_path, after, expected):
    schema_in(tmp_path, EXPIRES, step=0)
    schema = schema_in(tmp_path, EXPIRES.replace("ttl: e, ", ""))
    assert singletable("lock", schema).status == 0
    plan = saved(tmp_path, tf_plan(tf("update", expiring("e"), expiring(after))))
    result = singletable("preflight", schema, plan, "--format", "json")
    assert (result.status, result.rules) == expected
