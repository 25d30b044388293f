"""A run writes only over the lock that it read."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from singletable import InputError
from singletable.lock import read_lock
from singletable.project import Project
from tests.migration.test_project import SCHEMA


@pytest.fixture
def opened(tmp_path):
    def open_with(patterns):
        path = tmp_path / "shop.yaml"
        path.write_text(SCHEMA + patterns)
        return Project.open(path)

    return open_with


@pytest.mark.parametrize("locked", [False, True], ids=["a first lock", "a later one"])
def test_of_many_runs_at_once_one_wins_and_the_others_say_so(opened, locked, tmp_path):
    if locked:
        opened("").accept()
    projects = [opened(f"      p{number}: {{by: [id]}}\n") for number in range(6)]
    with ThreadPoolExecutor(len(projects)) as pool:
        runs = [pool.submit(project.accept) for project in projects]
    (winner,) = [run for run in runs if not run.exception()]
    assert read_lock(tmp_path / "shop.lock.json") == winner.result().lock
    assert all("run the command again" in str(run.exception()) for run in runs if run is not winner)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["shop.lock.json", "shop.yaml"]


def test_two_runs_that_agree_both_succeed(opened):
    first, second = opened(""), opened("")
    assert first.accept().lock == second.accept().lock


def test_a_slow_migrate_next_does_not_take_the_lock_back(opened):
    pattern = "      all: {by: []}\n"
    opened("").accept()
    opened(pattern).accept()
    slow = opened(pattern)
    opened(pattern).advance()
    opened(pattern).advance()
    with pytest.raises(InputError, match="changed while"):
        slow.advance()
    assert opened(pattern).lock.migration is None
