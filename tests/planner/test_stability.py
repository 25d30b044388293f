"""The same schema gives the same bytes, and what is locked does not move."""

import json
import os
import random
import subprocess
import sys

import pytest

from singletable.lock import lock_text
from singletable.planner.stages import design
from tests.support.planning import plan_of
from tests.support.schemas import random_entity, random_schema
from tests.support.sketch import sound


def shuffled(rng, data):
    if not isinstance(data, dict):
        return data
    return {name: shuffled(rng, data[name]) for name in rng.sample(sorted(data), len(data))}


def test_the_order_of_entries_changes_nothing():
    for seed in range(40):
        rng = random.Random(seed)
        schema = random_schema(rng, entities=4)
        one, other = plan_of(schema), plan_of(shuffled(rng, schema))
        assert json.dumps(one.to_json()) == json.dumps(other.to_json()), seed
        assert lock_text(one.lock) == lock_text(other.lock), seed


def test_the_hash_seed_changes_nothing():
    script = """
import json, random
import pytest

from singletable.lock import lock_text
from singletable.planner.stages import design
from tests.migration.test_random_edits import random_change
for seed in range(15):
    for plan in random_change(random.Random(seed))[2:]:
        print(json.dumps(plan.to_json()), lock_text(plan.lock), plan.changes)
"""
    outputs = {
        subprocess.run(
            [sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed}, capture_output=True, check=True
        ).stdout
        for seed in ("1", "2", "3")
    }
    assert len(outputs) == 1


@pytest.mark.parametrize("pin", ["", ", index: main"])
def test_a_member_on_a_number_key_stays_when_the_schema_is_planned_again(pin):
    plan = sound(
        'A: {attributes: {id: id, g: id, n: number}, key: {partition: "A#{id}", sort: A},'
        f" patterns: {{p: {{by: [g], order: [n], collection: c{pin}}}}}}}"
    )
    assert design(plan.declaration, plan.layout).layout == plan.layout


def test_planning_again_under_the_lock_moves_nothing():
    for seed in range(100):
        plan = plan_of(random_schema(random.Random(seed)))
        assert design(plan.declaration, plan.layout).layout == plan.layout, seed


def test_adding_an_entity_moves_no_key():
    moved_without_a_lock = 0
    for seed in range(60):
        rng = random.Random(seed)
        schema = random_schema(rng, entities=3)
        before = plan_of(schema)
        schema["entities"]["Added"] = random_entity(rng, "Added")
        after = plan_of(schema, before.lock)
        assert not after.errors, seed
        for layout in (after.layout, after.lock.target):
            assert all(layout.access_paths[name] == read for name, read in before.layout.access_paths.items()), seed
            assert all(layout.entities[name] == entity for name, entity in before.layout.entities.items()), seed
            assert set(before.table.indexes) <= set(layout.table.indexes), seed
        fresh = plan_of(schema).layout.access_paths
        moved_without_a_lock += any(fresh[name] != read for name, read in before.layout.access_paths.items())
    assert moved_without_a_lock > 10
