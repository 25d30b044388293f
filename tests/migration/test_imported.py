"""A library changes its keys by itself, so only GSIs are staged; but none is dropped before the items have moved."""

from singletable.project import Project
from tests.importers.support import REQUIRED, gsi, model, write_schema
from tests.migration.rollout import locks_of


def relocked(folder, before, after):
    for index in (before, after):
        path = write_schema(folder, [model("order", {"g": REQUIRED, "h": REQUIRED}, listed=index)])
        plan = Project.open(path).accept()
        assert not plan.errors
    return plan


def test_a_changed_key_is_said_to_need_a_backfill(tmp_path):
    plan = relocked(tmp_path, gsi(1, ["g"]), gsi(1, ["h"]))
    (change,) = [change for change in plan.changes if change.subject == "order.listed"]
    assert (change.risk, plan.lock.migration) == ("needs-backfill", None)
    assert "singletable backfill" in change.description


def test_a_gsi_is_dropped_only_after_its_successor_is_backfilled(tmp_path):
    plan = relocked(tmp_path, gsi(1, ["g"]), gsi(2, ["g"]))
    steps = [(step.creates, step.backfills, step.drops) for step in plan.lock.migration.steps]
    assert steps == [("gsi2", ("order",), None), (None, (), "gsi1")]
    assert [len(lock.layout.entities["order"].retired) for lock in locks_of(plan.lock)] == [1, 0, 0]
