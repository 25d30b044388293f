"""Settings that the deployment tools would not apply as they are written."""

import pulumi
import pytest

import constructs_singletable
import singletable
from singletable.project import Project
from tests.adapters.cdk_apps import new_stack, properties_of
from tests.adapters.test_pulumi_component import deploy

SESSIONS = """
entities:
  Session:
    attributes: {id: id, user: id, expires: integer, ends: integer}
    key: {partition: "SESSION#{id}", sort: SESSION}
"""
BY_USER = "    patterns: {of_user: {by: [user]}}\n"
OFF = {
    "removed": ["table: {ttl: expires}" + SESSIONS, SESSIONS],
    "in a later migration": ["table: {ttl: expires}" + SESSIONS, SESSIONS, SESSIONS + BY_USER],
}
constructs = pytest.mark.parametrize("kind", ["SingleTable", "SingleTableV1"])
when_off = pytest.mark.parametrize("edits", OFF.values(), ids=OFF)


@pytest.fixture
def locked(write_schema):
    def lock(*edits):
        for text in edits:
            path = write_schema(text)
            assert not Project.open(path).accept().errors
        return path

    return lock


@constructs
@when_off
def test_cdk_turns_a_removed_ttl_off(kind, edits, locked):
    table = getattr(constructs_singletable, kind)(new_stack(), "T", schema=locked(*edits))
    assert properties_of(table)["TimeToLiveSpecification"] == {"AttributeName": "expires", "Enabled": False}


@when_off
def test_pulumi_turns_a_removed_ttl_off(edits, locked):
    path = locked(*edits)
    assert deploy(path).table["ttl"] == {"attributeName": "expires", "enabled": False}
    assert deploy(path, outputs={"ttl": {"attributeName": "", "enabled": False}}).result.plan.table.ttl is None
    with pytest.raises(TypeError, match="ttl"):
        deploy(path, ttl={"attribute_name": "ends", "enabled": True})


def test_ttl_moves_only_by_way_of_off(locked, write_schema):
    moved = "table: {ttl: ends}" + SESSIONS
    locked(OFF["removed"][0])
    assert [finding.rule for finding in Project.open(write_schema(moved)).accept().errors] == ["breaking-change"]
    assert deploy(locked(SESSIONS, moved)).table["ttl"] == {"attributeName": "ends", "enabled": True}


@constructs
def test_a_schema_that_never_had_a_ttl_leaves_it_to_the_user(kind, locked):
    path = locked(SESSIONS)
    table = getattr(constructs_singletable, kind)(new_stack(), "T", schema=path, time_to_live_attribute="ends")
    assert properties_of(table)["TimeToLiveSpecification"] == {"AttributeName": "ends", "Enabled": True}
    assert deploy(path, ttl={"attribute_name": "ends", "enabled": True}).table["ttl"]["enabled"]


def test_pulumi_refuses_a_gsis_warm_throughput(shop):
    with pytest.raises(singletable.InputError, match="rebuilds the GSI"):
        deploy(shop, index_options={"gsi1": {"warm_throughput": {"read_units_per_second": 13_000}}})


def test_pulumi_applies_the_tables_warm_throughput_only_at_creation(shop):
    options = pulumi.ResourceOptions(ignore_changes=["tags"])
    done = deploy(shop, warm_throughput={"read_units_per_second": 13_000}, opts=options)
    assert done.table["warmThroughput"] == {"readUnitsPerSecond": 13_000}
    assert sorted(done.request.ignoreChanges) == ["tags", "warmThroughput"]


def test_pulumi_ignores_the_order_of_an_lsis_projection(locked):
    path = locked("table: {indexes: {lsi: {local: true, sort_key: user, projection: [expires, ends]}}}" + SESSIONS)
    assert list(deploy(path).request.ignoreChanges) == ["localSecondaryIndexes"]
