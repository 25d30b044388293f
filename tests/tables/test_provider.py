"""Terraform's and Pulumi's files."""

import json

import pytest

from singletable.base.errors import InputError
from singletable.tables.provider.pulumi import INDEX, TABLE, from_pulumi_inputs, from_pulumi_resources
from singletable.tables.sources import read_tables
from tests.tables.sources import indexes, read, saved, unresolved_parts

UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
SECRET = {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270"}
ATTRIBUTES = [{"name": "pk", "type": "S"}, {"name": "a", "type": "S"}, {"name": "b", "type": "N"}]
ONE, OWN = {"one": "GSI a (S): ALL"}, {"own": "GSI x (N): INCLUDE y"}

TF_GSI = {"name": "one", "hash_key": "a", "range_key": "", "projection_type": "ALL", "key_schema": []}
TF_TABLE = {"name": "app", "hash_key": "pk", "range_key": None, "attribute": ATTRIBUTES, "ttl": [], "tags": None}
TF_OWN = {
    "table_name": "app",
    "index_name": "own",
    "key_schema": [{"attribute_name": "x", "attribute_type": "N", "key_type": "HASH"}],
    "projection": [{"projection_type": "INCLUDE", "non_key_attributes": ["y"]}],
}
GSI = {"name": "one", "keySchemas": [{"attributeName": "a", "keyType": "HASH"}], "projectionType": "ALL"}
PROPS = {"name": "app", "hashKey": "pk", "attributes": ATTRIBUTES, "globalSecondaryIndexes": [GSI]}
OWN_PROPS = {
    "tableName": "app",
    "indexName": "own",
    "keySchemas": [{"attributeName": "x", "attributeType": "N", "keyType": "HASH"}],
    "projection": {"projectionType": "INCLUDE", "nonKeyAttributes": ["y"]},
}


def managed(values, name="t", **more):
    type = "aws_dynamodb_global_secondary_index" if "index_name" in values else "aws_dynamodb_table"
    return {"mode": "managed", "type": type, "name": name, "address": f"{type}.{name}", "values": values, **more}


def change(after, unknown=None, before=None, **more):
    return {**managed(after or before), "change": {"before": before, "after": after, "after_unknown": unknown}, **more}


def tf_plan(*changes, **more):
    return {"format_version": "1.2", "resource_changes": list(changes), **more}


def state(props, name="app", **more):
    type = INDEX if "indexName" in props else TABLE
    return {"urn": f"urn:pulumi:dev::p::{type}::{name}", "type": type, "inputs": props, **more}


def step(op, new=None, old=None):
    return {"op": op, "urn": (new or old)["urn"], "newState": new, "oldState": old}


def test_state_with_modules_and_instances(tmp_path):
    instances = [
        {"index_key": "eu", "attributes": TF_TABLE},
        {"index_key": "eu", "deposed": "1", "attributes": TF_TABLE},
        {"index_key": 0, "attributes": {**TF_TABLE, "name": "other", "tags_all": {"singletable:step": "4"}}},
    ]
    resources = [
        managed(TF_TABLE, module="module.db", instances=instances),
        managed(TF_TABLE, mode="data", instances=instances),
        managed(TF_OWN, instances=[{"attributes": TF_OWN}]),
    ]
    tables = read_tables(saved(tmp_path, {"version": 4, "terraform_version": "1.9", "resources": resources}))
    assert [(table.label, indexes(table), table.step) for table in tables] == [
        ('module.db.aws_dynamodb_table.t["eu"]', OWN, 0),
        ("module.db.aws_dynamodb_table.t[0]", {}, 4),
    ]


def test_shown_state_with_child_modules_and_key_schema_blocks(tmp_path):
    roles = [
        {"attribute_name": name, "key_type": role} for name, role in (("b", "HASH"), ("a", "HASH"), ("pk", "RANGE"))
    ]
    values = {
        **TF_TABLE,
        "global_secondary_index": [{**TF_GSI, "key_schema": roles}, {**TF_GSI, "name": "own", "hash_key": "x"}],
        "local_secondary_index": [{"name": "near", "range_key": "b", "projection_type": "KEYS_ONLY"}],
        "ttl": [{"attribute_name": "expires", "enabled": True}],
    }
    module = {"child_modules": [{"child_modules": [{"resources": [managed(values), managed(TF_OWN)]}]}]}
    observed = read(tmp_path, {"format_version": "1.0", "values": {"root_module": module}})
    assert indexes(read(tmp_path, {"planned_values": {"root_module": module}})) == indexes(observed)
    assert indexes(observed) == {
        "near": "LSI pk (S) / b (N): KEYS_ONLY",
        "one": "GSI b (N) + a (S) / pk (S): ALL",
        **OWN,
    }
    assert (observed.ttl, observed.unresolved) == ("expires", ())


@pytest.mark.parametrize(
    ("unknown", "parts"),
    [
        ({"arn": True, "name": True, "tags_all": True, "global_secondary_index": [{"key_schema": True}]}, []),
        ({"global_secondary_index": [{"non_key_attributes": True, "read_capacity": True}]}, []),
        ({"global_secondary_index": [{"projection_type": True}]}, [("projection", "one")]),
        ({"global_secondary_index": [{}, True]}, ["GSIs"]),
        ({"range_key": True, "ttl": True}, ["key", "TTL"]),
    ],
)
def test_a_plan_s_unknowns(tmp_path, unknown, parts):
    observed = read(tmp_path, tf_plan(change({**TF_TABLE, "global_secondary_index": [TF_GSI]}, unknown)))
    assert unresolved_parts(observed) == parts


def test_a_plan_has_the_table_before_and_after(tmp_path):
    listing = {**TF_TABLE, "global_secondary_index": [{**TF_GSI, "name": "own"}]}
    gone = change(None, before=TF_TABLE | {"name": "old"}, address="aws_dynamodb_table.old")
    observed = read(tmp_path, tf_plan(change(listing, before=listing), change(None, before=TF_OWN), gone))
    assert (indexes(observed), indexes(observed.before)) == ({}, OWN)


def test_a_separate_gsi_whose_table_name_is_unknown(tmp_path):
    changes = change(TF_TABLE), change(TF_OWN, {"table_name": True})
    assert unresolved_parts(read(tmp_path, tf_plan(*changes))) == ["GSIs"]
    written = managed(
        TF_OWN, expressions={"table_name": {"references": ["aws_dynamodb_table.t.id", "aws_dynamodb_table.t"]}}
    )
    observed = read(tmp_path, tf_plan(*changes, configuration={"root_module": {"resources": [written]}}))
    assert (indexes(observed), observed.unresolved) == (OWN, ())


def test_an_export_trusts_outputs_and_passes_over_what_awaits_deletion(tmp_path):
    outputs = {**PROPS, "globalSecondaryIndexes": [{**GSI, "name": "added"}]}
    resources = [state(PROPS, outputs=outputs, protect=True), state(PROPS, delete=True), state(OWN_PROPS, "own")]
    observed = read(tmp_path, {"version": 3, "deployment": {"resources": resources}})
    assert (observed.label, list(indexes(observed)), observed.retained) == ("app", ["added", "own"], True)


def test_a_preview_counts_a_replacement_once_and_a_deletion_not_at_all(tmp_path):
    old, new, other = state(PROPS), state({**PROPS, "rangeKey": "b"}), state(PROPS, "other")
    steps = [step("create-replacement", new, old), step("replace", new, old), step("delete-replaced", old=old)]
    observed = read(tmp_path, {"steps": [*steps, step("delete", old=other)]})
    assert (str(observed.key), str(observed.before.key), observed.before.label) == ("pk (S) / b (N)", "pk (S)", "app")
    with pytest.raises(InputError, match="--show-sames"):
        read(tmp_path, {"steps": [step("delete", old=other)]})


def test_a_preview_joins_a_gsi_by_its_dependency(tmp_path):
    table, other = state({**PROPS, "name": UNKNOWN}), state({**PROPS, "name": UNKNOWN}, "other")
    own = state({**OWN_PROPS, "tableName": UNKNOWN}, "own", propertyDependencies={"tableName": [table["urn"]]})
    tables = read_tables(saved(tmp_path, {"steps": [step("create", one) for one in (table, other, own)]}))
    assert [(indexes(one), one.unresolved) for one in tables] == [(ONE | OWN, ()), (ONE, ())]


@pytest.mark.parametrize(
    ("edit", "parts"),
    [
        ({"name": UNKNOWN, "readCapacity": UNKNOWN, "tags": {"a": UNKNOWN, "b": "[secret]"}}, []),
        ({"hashKey": {**SECRET, "plaintext": json.dumps("pk")}}, []),
        ({"hashKey": {**SECRET, "value": "pk"}}, []),
        ({"globalSecondaryIndexes": [{**GSI, "hashKey": UNKNOWN, "rangeKey": UNKNOWN}]}, []),
        ({"globalSecondaryIndexes": [{**GSI, "hashKey": "a", "keySchemas": UNKNOWN}]}, []),
        ({"globalSecondaryIndexes": [{**GSI, "hashKey": "a", "keySchemas": []}]}, []),
        ({"globalSecondaryIndexes": [{**GSI, "keySchemas": UNKNOWN}]}, [("index key", "one")]),
        ({"globalSecondaryIndexes": [GSI, UNKNOWN]}, ["GSIs"]),
        ({"globalSecondaryIndexes": "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2"}, ["GSIs"]),
        ({"hashKey": {**SECRET, "ciphertext": "v1:abc"}}, ["key"]),
        ({"rangeKey": "[secret]"}, ["key"]),
        ({"attributes": UNKNOWN}, ["key", ("index key", "one")]),
        ({"ttl": UNKNOWN, "tags": UNKNOWN}, ["TTL", "step"]),
    ],
)
def test_pulumi_unknowns_and_secrets(edit, parts):
    observed = from_pulumi_inputs(PROPS | edit)
    assert unresolved_parts(observed) == parts
    assert not any(unknown.malformed for unknown in observed.unresolved)
    if not parts:
        assert (str(observed.key), indexes(observed)) == ("pk (S)", ONE)


def test_a_stack_s_resources_in_memory():
    resources = [(TABLE, "a", PROPS, False), (TABLE, "b", PROPS | {"name": "b"}, True), (INDEX, "i", OWN_PROPS, False)]
    tables = from_pulumi_resources([*resources, ("aws:s3/bucket:Bucket", "c", {}, False)])
    assert [(one.label, indexes(one), one.retained) for one in tables] == [("a", ONE | OWN, False), ("b", ONE, True)]
