import itertools
import random

import pytest

from singletable.base.findings import SchemaError
from singletable.compiler import compile_plan
from singletable.migration.change import is_current
from singletable.model.lock import REPACK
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
    had, has = ({index.name for index in one.layout.table.indexes} for one in (locks[0], locks[-1]))
    assert len(locks) - 2 <= 3 + sum(max(len(names) - 1, 0) for names in (has - had, had - has))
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


class Walk:
    """A table that is taken from lock to lock, with the code of each and of the one before it running."""

    def __init__(self, rng, dynamodb, schemas, plans):
        self.schemas, self.declarations = schemas, [plan.declaration for plan in plans]
        self.table = create_table(dynamodb, plans[0].layout)
        # Values that suit the oldest types suit the later ones too, so every release can write them.
        entities = {name: one for schema in reversed(schemas) for name, one in schema["entities"].items()}
        self.trial = Trial(rng, {**schemas[-1], "entities": entities}, None, self.table)
        self.behind = Release(plans[0].lock, schemas, self.declarations)
        self.behind.write(self.trial, 14)

    def deploy(self, lock):
        current = Release(lock, self.schemas, self.declarations)
        deploy(self.table, self.behind.layout.table, lock.layout.table)
        for release in (current, self.behind):
            release.write(self.trial, 3)
        for release in (current, self.behind):
            release.check(self.trial)
        self.behind = current

    def migrate(self, lock):
        step = lock.migration.current if lock.migration else None
        for row in self.table.scan()["Items"] if step and (step.backfills or step.cleans) else ():
            found = self.behind.keys.inspect(row)
            if found.removed and step.cleans:
                self.table.delete_item(Key={field: row[field] for field in lock.layout.table.field_names})
                self.trial.items[found.entity] = {}
            elif repair := self.behind.keys.repair(row, keep_retired=not step.cleans):
                self.table.update_item(**repair)

    def finish(self, lock):
        for one in locks_of(lock):
            self.deploy(one)
            self.migrate(one)
        self.trial.keys = self.behind.keys
        self.trial.check_rows()
        return self.trial.rows_compared


def check_rollout(seed, dynamodb):
    rng = random.Random(seed)
    before, after, old, new = random_change(rng)
    return Walk(rng, dynamodb, (before, after), (old, new)).finish(new.lock)


def random_interruption(rng, undo):
    """A migration up to one of its steps, and the plan of a further edit or of the undoing, under that step's lock."""
    while True:
        before, after, old, new = random_change(rng)
        if not new.lock.migration or is_current(old.declaration, new.lock.target):
            continue
        locks = list(locks_of(new.lock))[: rng.randint(1, len(new.lock.migration.steps))]
        third = before if undo else edited(rng, after)
        try:
            fresh = plan_of(third)
        except SchemaError:
            continue
        if not fresh.errors and not is_current(fresh.declaration, new.lock.target):
            return (before, after, third), (old, new, compile_plan(fresh.declaration, locks[-1])), locks


def check_interruption(seed, undo):
    """Says what became of the edit."""
    _, (old, new, third), locks = random_interruption(random.Random(seed), undo)
    at_rest = compile_plan(third.declaration, list(locks_of(new.lock))[-1])
    needs_work = at_rest.errors or at_rest.lock.migration
    if third.errors:
        assert needs_work and not undo, "\n".join(map(str, third.errors))
        return "refused"
    onward = list(locks_of(third.lock))
    for before, after in itertools.pairwise([locks[-1], *onward]):
        assert len(index_operations(before.layout.table, after.layout.table)) <= 1
        assert not compile_plan(third.declaration, after).errors
        assert before.revision.id in [one.id for one in (*after.earlier, after.revision)]
    assert is_current(third.declaration, onward[-1].layout)
    if undo:
        assert onward[-1].revision.id == old.lock.revision.id or REPACK in new.lock.migration.current.causes
        return f"undone at {min(len(locks), 3)}"
    return "joined" if needs_work else "accepted"


def check_interrupted_rollout(seed, undo, dynamodb):
    rng = random.Random(seed)
    while (found := random_interruption(rng, undo))[1][-1].errors:
        pass
    schemas, plans, locks = found
    walk = Walk(rng, dynamodb, schemas, plans)
    for lock in locks:
        walk.deploy(lock)
        if lock is not locks[-1] or rng.random() < 0.5:
            walk.migrate(lock)
    return walk.finish(plans[-1].lock)


def test_every_step_has_at_most_one_gsi_operation_and_a_purpose():
    lengths = [check_steps(seed) for seed in range(150)]
    assert {0, 2, 3} <= set(lengths)


@pytest.mark.parametrize("seed", range(8))
def test_every_pattern_is_right_at_every_step_under_this_lock_and_the_previous(seed, dynamodb):
    assert check_rollout(seed, dynamodb) > 0


def test_an_edit_that_needs_no_work_is_accepted_at_any_step_and_another_may_join():
    assert {check_interruption(seed, undo=False) for seed in range(30)} == {"accepted", "joined", "refused"}


def test_undoing_the_edit_leads_back_to_the_same_keys_from_any_step():
    assert {check_interruption(seed, undo=True) for seed in range(25)} == {f"undone at {step}" for step in (1, 2, 3)}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("undo", [False, True], ids=["edited", "undone"])
def test_every_pattern_is_right_through_an_edit_in_the_middle(seed, undo, dynamodb):
    assert check_interrupted_rollout(seed, undo, dynamodb) > 0
