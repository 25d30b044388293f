import pytest

from singletable.project import Project
from tests.cli.running import singletable
from tests.cost.schemas import entity, save

MINE, LATEST = {"mine": {"by": ["owner"]}}, {"latest": {"by": ["owner"], "order": ["at"]}}
TITLED = {"titled": {"by": ["title"]}}


@pytest.mark.parametrize(
    ("edits", "is_packed"),
    [
        pytest.param([entity("A") | entity("B")], False, id="one GSI"),
        pytest.param([entity("A", MINE | TITLED) | entity("B")], False, id="two GSIs"),
        pytest.param([entity("A", MINE | TITLED, items=1000)], True, id="a workload"),
        pytest.param([entity("A", {"mine": {"by": ["owner"], "dedicated": True}}) | entity("B")], True, id="dedicated"),
        pytest.param([entity("A"), entity("A", MINE | LATEST)], True, id="a spare key"),
    ],
)
def test_the_bound_says_what_a_fresh_design_says(tmp_path, monkeypatch, edits, is_packed):
    for entities in edits:
        schema = save(tmp_path, entities)
        assert singletable("lock", schema).status == 0
    while Project.open(schema, None).lock.migration:
        assert singletable("migrate", "next", schema, "--unchecked").status == 0
    packed = [singletable(command, schema).out for command in ("plan", "diff")]
    monkeypatch.setattr("singletable.planner.repack.MANY_PATTERNS", 0)
    assert [singletable(command, schema).out for command in ("plan", "diff")] == packed
    assert (Project.open(schema, None).check().why_minimal is None) == is_packed
