"""Random schemas and the examples, through the real planner and an emulator, against a plain filter and sort."""

import random
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

import singletable
from singletable.keys import Keys
from singletable.lock import lock_text
from tests.support.planning import keys_of, plan_of
from tests.support.schemas import random_schema, respelt
from tests.support.tables import create_table, dynalite
from tests.support.trial import Trial

EXAMPLES = Path(__file__).parents[2] / "examples"
GLOBAL_INDEXES = {"blog": 1, "shop": 2, "events": 2}


def damage_and_repair(rng, keys, table):
    rows = table.scan()["Items"]
    for row in rng.sample(rows, min(4, len(rows))):
        fields = [field for field in row if field.startswith(("gsi", "lsi")) or field == "kind"]
        damaged = {field: value for field, value in row.items() if field not in fields or rng.random() < 0.5}
        if "gsi1pk" in row:
            damaged["gsi1pk"] = "stale"
        if damaged != row:
            table.put_item(Item=damaged)
            table.update_item(**keys.repair(damaged))


def rows_compared(rng, schema, keys, dynamodb):
    trial = Trial(rng, schema, keys, create_table(dynamodb, keys.layout))
    for name in schema["entities"]:
        for _ in range(16):
            trial.write(name)
    damage_and_repair(rng, keys, trial.table)
    trial.check_everything()
    return trial.rows_compared


@pytest.mark.parametrize("seed", range(16))
def test_every_pattern_returns_what_it_means(seed, dynamodb):
    rng = random.Random(seed)
    schema = random_schema(rng)
    assert rows_compared(rng, schema, keys_of(plan_of(schema)), dynamodb) > 0


@pytest.mark.parametrize("delimiter", " !-.:@_|")
def test_every_pattern_returns_what_it_means_with_other_delimiters(delimiter, dynamodb):
    rng = random.Random(delimiter)
    schema, plan = planned(rng, delimiter)
    assert rows_compared(rng, schema, keys_of(plan), dynamodb) > 0


def planned(rng, delimiter):
    """The first random schema whose orders the delimiter can keep."""
    for _ in range(50):
        schema = respelt(rng, random_schema(rng, entities=rng.randint(1, 2)), delimiter)
        with suppress(singletable.SchemaError):
            if not (plan := plan_of(schema)).errors:
                return schema, plan
    pytest.fail("no schema could be planned")


@pytest.fixture(scope="module")
def second_emulator():
    with dynalite() as resource:
        yield resource


@pytest.mark.parametrize("emulator", ["dynamodb", "second_emulator"])
@pytest.mark.parametrize("name", GLOBAL_INDEXES)
def test_the_examples_run(name, emulator, request):
    schema = yaml.safe_load((EXAMPLES / name / f"{name}.yaml").read_text(encoding="utf-8"))
    keys = Keys.load(EXAMPLES / name / f"{name}.lock.json")
    assert rows_compared(random.Random(0), schema, keys, request.getfixturevalue(emulator)) >= 10


@pytest.mark.parametrize("name", GLOBAL_INDEXES)
def test_the_examples_are_clean_and_locked(name):
    plan = singletable.plan(singletable.load(EXAMPLES / name / f"{name}.yaml"))
    assert [finding.rule for finding in plan.findings if finding.severity != "note"] == []
    assert len(plan.table.global_indexes) == GLOBAL_INDEXES[name]
    assert lock_text(plan.lock) == (EXAMPLES / name / f"{name}.lock.json").read_text(encoding="utf-8")
