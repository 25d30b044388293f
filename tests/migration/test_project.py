"""The lock as a file beside its schema."""

import json

import pytest

import singletable
from singletable.project import Project
from tests.cli.running import singletable as cli

SCHEMA = """
entities:
  Order:
    attributes: {id: ulid, store: id}
    key: {partition: "ORDER#{id}", sort: ORDER}
    patterns:
      of_store: {by: [store]}
"""


@pytest.fixture
def locked(tmp_path):
    path = tmp_path / "shop.yaml"
    path.write_text(SCHEMA)
    Project.open(path).accept()
    return path, tmp_path / "shop.lock.json"


def test_planning_writes_nothing(tmp_path):
    path = tmp_path / "shop.yaml"
    path.write_text(SCHEMA)
    assert [index.name for index in singletable.plan(singletable.load(path)).table.indexes] == ["gsi1"]
    assert list(tmp_path.iterdir()) == [path]


def test_a_stale_lock_lists_the_changes_and_both_ways_on(locked):
    path, lock = locked
    text = lock.read_text()
    path.write_text(SCHEMA + "      one: {by: [id]}\n")
    with pytest.raises(singletable.SchemaError) as raised:
        singletable.plan(path)
    (finding,) = raised.value.findings
    assert (finding.rule, finding.locations[0].line) == ("stale-lock", 8)
    assert "Order.one: new pattern" in finding.message
    assert "`singletable lock`" in finding.help
    assert "--reset" in finding.help
    assert lock.read_text() == text
    assert singletable.plan(path, lock=False).findings == ()


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [("{id}", "{di}", 2), ("sort: ORDER", "sort: META", 1), ("[store]}", "[store], index: table}", 1)],
)
def test_a_schema_with_errors_leaves_the_lock_untouched(locked, old, new, status):
    path, lock = locked
    text = lock.read_text()
    path.write_text(SCHEMA.replace(old, new))
    assert cli("lock", path).status == status
    assert lock.read_text() == text


@pytest.fixture
def module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "infra").mkdir()
    (tmp_path / "infra" / "tables.py").write_text(
        "from singletable import Entity, Key, Schema\n"
        'order = Entity(attributes={"id": "ulid"}, key=Key(partition="ORDER#{id}", sort="ORDER"))\n'
        'SHOP = Schema(name="shop", entities={"Order": order})\n'
    )
    return "infra/tables.py:SHOP"


def test_a_python_schema_has_its_lock_beside_the_file_that_defines_it(module, tmp_path):
    assert cli("lock", module).status == 0
    assert list(tmp_path.rglob("*.lock.json")) == [tmp_path / "infra" / "shop.lock.json"]


def test_a_lock_in_the_working_directory_is_not_passed_over(module, tmp_path):
    assert cli("lock", module, "--lock", "shop.lock.json").status == 0
    done = cli("lock", module)
    assert (done.status, "move it to infra/shop.lock.json" in done.words) == (2, True)
    (tmp_path / "shop.lock.json").rename("infra/shop.lock.json")
    assert "up to date" in cli("lock", module).words


def test_adopting_takes_over_the_step_that_the_table_is_tagged_with(locked):
    path, lock = locked
    path.write_text(SCHEMA.replace("{by: [store]}", '{key: {partition: "STORE#{store}", sort: "{id}"}}'))
    assert cli("lock", path, "--reset").status == 0
    table = cli("export", "create-table", path).json | {"Tags": [{"Key": "singletable:step", "Value": "3"}]}
    lock.with_name("table.json").write_text(json.dumps(table))
    assert cli("lock", path, "--reset", "--adopt", lock.with_name("table.json")).status == 0
    assert singletable.plan(path).step == 3


def test_a_table_that_is_created_from_the_export_is_at_the_locks_step(locked):
    path, lock = locked
    path.write_text(SCHEMA + "      all: {by: []}\n")
    assert cli("lock", path).status == 0
    lock.with_name("table.json").write_text(cli("export", "create-table", path).out)
    tags = {tag["Key"]: tag["Value"] for tag in json.loads(lock.with_name("table.json").read_text())["Tags"]}
    assert tags == {"singletable:step": "1", "singletable:revision": json.loads(lock.read_text())["revision"]}
    assert cli("preflight", path, lock.with_name("table.json")).status == 0


def test_adopting_keeps_a_projection_that_is_wider_than_needed(locked):
    path, lock = locked
    existing = lock.with_name("table.json")
    existing.write_text(cli("export", "create-table", path).out)
    lock.unlink()
    path.write_text(SCHEMA.replace("[store]}", "[store], returns: keys}"))
    adopted = cli("lock", path, "--adopt", existing, "--format", "json")
    assert (adopted.status, adopted.rules) == (0, ["derived-on-adoption", "projection-excess"])
    assert singletable.plan(path).table.indexes[0].projection.type == "ALL"


def test_a_stale_lock_points_at_the_pattern_and_not_at_the_gsi_that_is_planned_for_it(tmp_path):
    path = tmp_path / "shop.yaml"
    entity = 'entities:\n  Order:\n    attributes: {id: id, store: id}\n    key: {partition: "O#{id}", sort: O}\n'
    path.write_text(entity)
    Project.open(path).accept()
    path.write_text(entity + "    patterns: {of_store: {by: [store]}}\n")
    (finding,) = Project.open(path).check().findings
    assert [(at.path, at.line) for at in finding.locations] == [("entities.Order.patterns.of_store", 5)]
