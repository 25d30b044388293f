"""A derived key comes to an adopted table by a migration."""

import json
from pathlib import Path

import pytest

from singletable.keys import Keys
from singletable.lock import read_lock
from tests.cli.running import singletable as cli

BARE = """
entities:
  Note:
    attributes: {id: id, owner: id, topic: id}
    key: {partition: "NOTE#{id}", sort: NOTE}
    patterns:
      one: {by: [id]}
"""
DERIVED = "      of_owner: {by: [owner]}\n"
WRITTEN = '      of_topic: {index: topics, key: {partition: "TOPIC#{topic}", sort: "{id}"}}\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def adopt(deployed, schema):
    Path("s.yaml").write_text(deployed)
    Path("table.json").write_text(cli("export", "create-table", "s.yaml").out)
    Path("s.yaml").write_text(schema)
    return cli("lock", "s.yaml", "--adopt", "table.json", "--format", "json")


@pytest.mark.parametrize(
    ("deployed", "schema", "first"),
    [
        pytest.param(BARE, BARE + DERIVED, "create gsi1; ", id="no GSI"),
        pytest.param(BARE + DERIVED, BARE + DERIVED, "", id="the GSI is there"),
        pytest.param(BARE + WRITTEN, BARE + WRITTEN + DERIVED, "create gsi1; ", id="beside a written key"),
    ],
)
def test_a_derived_key_is_written_backfilled_and_only_then_read(deployed, schema, first):
    done = adopt(deployed, schema)
    assert (done.status, done.rules) == (0, ["derived-on-adoption"])
    lock = read_lock("s.lock.json")
    steps = [step.description for step in lock.migration.steps]
    assert steps == [f"{first}write the new keys of Note; backfill Note", "switch on Note.of_owner"]
    assert lock.migration.adopts
    assert [name for name, read in lock.layout.access_paths.items() if not read.ready] == ["Note.of_owner"]
    assert cli("check", "s.yaml").status == cli("preflight", "s.yaml", "table.json").status == 0


@pytest.mark.parametrize(
    "schema",
    [
        pytest.param(BARE + WRITTEN, id="a written key"),
        pytest.param(
            "table: {indexes: {owners: {partition_key: owner, sort_key: id}}}"
            + BARE
            + "      of_owner: {by: [owner], index: owners}\n",
            id="an index on attributes that are stored anyway",
        ),
    ],
)
def test_keys_that_the_items_have_need_no_migration(schema):
    done = adopt(schema, schema)
    assert (done.status, done.rules, done.json["migration"]) == (0, [], None)


def test_a_missing_gsi_of_a_written_key_is_still_drift():
    done = adopt(BARE, BARE + WRITTEN + DERIVED)
    assert (done.status, done.rules, Path("s.lock.json").exists()) == (1, ["missing-index"], False)


def test_the_pattern_finds_the_old_items_in_the_end(dynamodb):
    adopt(BARE + DERIVED, BARE + DERIVED)
    table = dynamodb.create_table(**json.loads(Path("table.json").read_text()) | {"TableName": "adopted"})
    table.put_item(Item={"pk": "NOTE#1", "sk": "NOTE", "id": "1", "owner": "ann", "topic": "t"})
    for _ in range(2):
        tags = cli("export", "create-table", "s.yaml").json["Tags"]
        table.meta.client.tag_resource(ResourceArn=table.table_arn, Tags=tags)
        assert cli("migrate", "run", "s.yaml", "--table", "adopted", "--drain", "0").status == 0
        assert cli("migrate", "next", "s.yaml", "--table", "adopted").status == 0
    rows = Keys.load("s.lock.json").query("Note.of_owner", {"owner": "ann"}).run(table)
    assert [row["id"] for row in rows] == ["1"]
