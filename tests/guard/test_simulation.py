"""A few dozen of the simulated histories, and proof that they notice a broken guard."""

from collections import Counter

import pytest

from singletable.guard import decision
from singletable.guard.verdict import Refusal
from tests.guard.simulation.team import HISTORIES_OF_A_REPOSITORY, Fault, history

SEEDS = [repository * HISTORIES_OF_A_REPOSITORY + nth for repository in (1, 2, 3, 6) for nth in range(12)]


def test_no_wrong_read_no_false_alarm_and_always_a_way_on():
    events = sum(map(history, SEEDS), Counter())
    refusals = {f"refused: {rule}" for rule in ("backfill-missing", "step-skipped", "wrong-lock")}
    assert events.keys() >= {"restored", "failed and rolled back", "rolled back during a run", *refusals}


@pytest.mark.parametrize("seed", [2485, 2600, 2810], ids=["restored without tags", "several GSIs", "rollback in a run"])
def test_a_history_that_once_had_a_fault(seed):
    assert history(seed)["deployed"]


@pytest.mark.parametrize("seed", [2587, 21005, 21014, 21047])
def test_a_forgotten_entity_that_returns_to_restored_items_is_reported_and_mended(seed):
    assert history(seed)["warned that restored items may be a new entity's"]


@pytest.mark.parametrize("seed", [32816, 34735, 34758])
def test_reading_a_key_that_the_deployed_code_sorts_otherwise_is_not_harmless(seed):
    assert history(seed)["refused: backfill-missing"]


def nothing(*_):
    return ()


def refuse_new_indexes(new, deployed, table):
    return [Refusal("wrong-lock", "a new index", "") for _ in new.indexes.keys() - deployed.indexes.keys()]


@pytest.mark.parametrize(
    ("name", "broken", "kind"),
    [
        ("_incomplete_keys", nothing, "wrong read"),
        ("_abandoned_reads", nothing, "wrong read"),
        ("_unready_indexes", refuse_new_indexes, "false alarm"),
    ],
    ids=["backfills unchecked", "skipped steps unchecked", "too strict"],
)
def test_a_broken_guard_is_noticed(monkeypatch, name, broken, kind):
    monkeypatch.setattr(decision, name, broken)
    with pytest.raises(Fault) as raised:
        for seed in SEEDS:
            history(seed)
    assert raised.value.kind == kind


@pytest.mark.parametrize("seed", [100400, 103629])
def test_a_query_that_matches_another_key_by_luck_is_not_harmless(seed):
    assert history(seed)["refused: backfill-missing"]


def test_a_rollback_is_not_blamed_for_the_reads_that_a_restore_broke():
    assert history(102386)["wrong reads after damage, reported"]


@pytest.mark.parametrize("seed", [208145, 208174])
def test_a_removed_entity_is_remembered_while_items_with_another_branchs_keys_remain(seed):
    assert history(seed)["refused: wrong-lock"]
