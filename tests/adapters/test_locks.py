"""When synthesis reads, writes and refuses a lock."""

import runpy

import pytest

import singletable
from singletable.synthesis import check_index_options, plan_for_enforcement, plan_for_synthesis
from tests.adapters import schemas

both = pytest.mark.parametrize("begin", [plan_for_synthesis, plan_for_enforcement])


def rules_raised(begin, *arguments):
    with pytest.raises(singletable.SchemaError) as raised:
        begin(*arguments)
    return {finding.rule for finding in raised.value.findings if finding.severity == "error"}


def test_a_lock_may_be_anywhere(shop, tmp_path):
    plan, notice = plan_for_synthesis(shop, tmp_path / "other.json")
    assert "other.json" in notice
    assert singletable.plan(shop, lock=tmp_path / "other.json").lock == plan.lock
    assert not shop.with_suffix(".lock.json").exists()


def test_without_a_lock_nothing_is_read_or_written_even_under_ci(shop, monkeypatch):
    monkeypatch.setenv("CI", "true")
    lock = shop.with_suffix(".lock.json")
    lock.write_text("not a lock")
    assert plan_for_synthesis(shop, False)[1] is None
    assert plan_for_enforcement(shop, False).findings == ()
    assert lock.read_text() == "not a lock"


@both
@pytest.mark.parametrize("variable", ["CI", "CODEBUILD_CI", "CODEBUILD_BUILD_ID", "TF_BUILD"])
def test_in_a_pipeline_a_missing_lock_is_an_error(begin, variable, shop, monkeypatch):
    monkeypatch.setenv(variable, "True")
    assert rules_raised(begin, shop) == {"missing-lock"}
    assert not shop.with_suffix(".lock.json").exists()


@both
def test_a_stale_lock_is_an_error_and_stays(begin, shop):
    plan_for_synthesis(shop)
    written = shop.with_suffix(".lock.json").read_bytes()
    shop.write_text(schemas.SHOP_WITH_ANOTHER_PATTERN)
    assert rules_raised(begin, shop) == {"stale-lock"}
    assert shop.with_suffix(".lock.json").read_bytes() == written


def test_enforcing_writes_no_lock_and_says_what_to_run(shop):
    [finding] = plan_for_enforcement(shop).findings
    assert (finding.rule, finding.severity) == ("missing-lock", "warning")
    assert "`singletable lock SCHEMA --adopt SOURCE`" in finding.help
    assert not shop.with_suffix(".lock.json").exists()


def test_a_schema_object_is_locked_beside_the_file_that_defines_it(tmp_path):
    (tmp_path / "tables.py").write_text(
        "from singletable import Entity, Key, Schema\n"
        'session = Entity(attributes={"token": "ulid"}, key=Key(partition="S#{token}", sort="S"))\n'
        'schema = Schema(name="sessions", entities={"Session": session})\n'
    )
    plan_for_synthesis(runpy.run_path(str(tmp_path / "tables.py"))["schema"])
    assert [path.name for path in tmp_path.glob("*.json")] == ["sessions.lock.json"]


def test_options_may_name_a_gsi_before_its_step_but_not_after_its_drop(shop):
    before = schemas.SHOP_WITH_ANOTHER_PATTERN
    steps = schemas.migration_steps(shop, before, before.replace("[total]", "all").replace("keys}", "[note]}"))
    assert next(steps).layout.table.index_named("gsi4") is None
    check_index_options(singletable.plan(shop), {"gsi4": {}, "gsi1": {}}, ())
    list(steps)
    with pytest.raises(singletable.InputError, match="'gsi1', which is no GSI"):
        check_index_options(singletable.plan(shop), {"gsi1": {}}, ())
