import itertools
import random

import pytest

from singletable.base.findings import SchemaError
from singletable.compiler import compile_plan
from singletable.migration.change import is_current
from tests.migration.edits import edited
from tests.migration.rollout import Release, deploy, index_operations, locks_of
from tests.support.planning import plan_of
from tests.support.schemas import random_schema
from tests.support.tables import create_table
from tests.support.trial import Trial


def random_change(rng):
    """Two schemas that are each sound, and their plans: the second under the first one's lock."""
    while True:
        before = random_schema(rng)
        after = edited(rng, before)
        try:
            old, fresh = plan_of(before), plan_of(after)
        except SchemaError:
            continue
        if not old.errors and not fresh.errors:
            return before, after, old, compile_plan(fresh.declaration, old.lock, repack=rng.random() < 0.3)


def check_steps(seed):
    _, _, old, new = random_change(random.Random(seed))
    assert not new.errors, "\n".join(map(str, new.errors))
    assert new.changes or new.lock == old.lock
    locks = [old.lock, *locks_of(new.lock)]
    for before, after in itertools.pairwise(locks):
        assert len(index_operations(before.layout.table, after.layout.table)) <= 1
        assert after.step == before.step + bool(after.migration)
        if after.migration:
            step = after.migration.current
            assert after.layout != before.layout or step.backfills or step.cleans, "a needless step"
            assert not compile_plan(new.declaration, after).errors
    assert is_current(new.declaration, locks[-1].layout)
    assert compile_plan(new.declaration, locks[-1]).lock == locks[-1]
    return len(locks) - 2


def check_rollout(seed, dynamodb):
    rng = random.Random(seed)
    before, after, old, new = random_change(rng)
    schemas, declarations = (before, after), (old.declaration, new.declaration)
    table = create_table(dynamodb, old.layout)
    # Values that suit the old types suit the new ones too, so every release can write them.
    trial = Trial(rng, {**after, "entities": after["entities"] | before["entities"]}, None, table)
    behind = Release(old.lock, schemas[:1], declarations[:1])
    behind.write(trial, 14)
    for lock in locks_of(new.lock):
        current = Release(lock, schemas, declarations)
        deploy(table, behind.layout.table, lock.layout.table)
        step = lock.migration.current if lock.migration else None
        if step and (step.backfills or step.cleans):
            for row in table.scan()["Items"]:
                if repair := current.keys.repair(row, keep_retired=not step.cleans):
                    table.update_item(**repair)
        for release in (current, behind):
            release.write(trial, 3)
        for release in (current, behind):
            release.check(trial)
        behind = current
    trial.keys = behind.keys
    trial.check_rows()
    return trial.rows_compared


def test_every_step_has_at_most_one_gsi_operation_and_a_purpose():
    lengths = [check_steps(seed) for seed in range(150)]
    assert {0, 3, 6} <= set(lengths)


@pytest.mark.parametrize("seed", range(12))
def test_every_pattern_is_right_at_every_step_under_this_lock_and_the_previous(seed, dynamodb):
    assert check_rollout(seed, dynamodb) > 0
