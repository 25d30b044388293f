"""What a newcomer reads from `plan` and its neighbours."""

import pytest

from singletable.planner import stages
from tests.cli.running import singletable
from tests.cost.schemas import entity, save

TWO_KEYS = {"mine": {"by": ["owner"]}, "titled": {"by": ["title"]}}


def planned(schema):
    return singletable("plan", schema, "--format", "json").json


def test_a_lock_does_not_change_why_there_are_no_fewer_gsis(tmp_path):
    schema = save(tmp_path, entity("A", TWO_KEYS))
    reason = planned(schema)["index_reason"]
    assert "A.mine and A.titled cannot share one" in reason
    assert singletable("lock", schema).status == 0
    assert planned(schema)["index_reason"] == reason
    assert reason in singletable("plan", schema).words


def test_a_lock_with_more_gsis_than_a_new_table_says_so(tmp_path):
    narrow = entity("A", {"mine": {"by": ["owner"], "returns": "keys"}})
    schema = save(tmp_path, narrow)
    assert singletable("lock", schema).status == 0
    assert singletable("lock", save(tmp_path, narrow | entity("B"))).status == 0
    assert planned(schema)["index_reason"] == (
        "Stored keys stay where the lock has them, on 2 GSIs; a new table would have 1. "
        "The keys need 1 GSI, and all can share it."
    )


@pytest.mark.parametrize(("command", "designs"), [("check", 0), ("plan", 1), ("diff", 1), ("cost", 1)])
def test_how_often_a_locked_schema_is_planned_afresh(tmp_path, monkeypatch, command, designs):
    schema = save(tmp_path, entity("A", TWO_KEYS))
    assert singletable("lock", schema).status == 0
    calls, design = [], stages.design
    monkeypatch.setattr(stages, "design", lambda declaration: calls.append(1) or design(declaration))
    assert (singletable(command, schema).status, len(calls)) == (0, designs)


def test_only_check_prints_a_note_on_the_design(tmp_path):
    schema = save(tmp_path, entity("A", {"mine": {"by": ["owner"], "returns": "keys"}}) | entity("B"))
    commands = [["check"], ["lock"], ["plan"], ["cost"], ["report", "-o", tmp_path / "a.md"], ["export", "python"]]
    results = {command[0]: singletable(*command, schema) for command in commands}
    assert [name for name, result in results.items() if "wide-projection" in result.out + result.err] == ["check"]
    assert [finding["rule"] for finding in planned(schema)["findings"]] == ["wide-projection"]


def test_json_has_the_templates_of_a_pattern_that_the_table_serves(tmp_path):
    patterns = planned(save(tmp_path, entity("A", {"one": {"by": ["id"]}})))["patterns"]
    assert patterns == {"A.one": {"index": None, "partition": "A#{id}", "sort": "A"}}
