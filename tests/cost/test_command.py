import json
import os
import subprocess
import sys
from random import Random

import pytest

from benchmarks.packing_quality import priced_schema
from singletable.loader import declare, from_document
from singletable.planner.packing.packer import EXHAUSTIVE_NODES
from singletable.planner.stages import design
from tests.cli.running import singletable
from tests.cost.schemas import MILLION, cost, entity, save
from tests.docs.blocks import follow


def large_and_small(creates):
    """A needs only keys, and its items are 10 KB. B needs ALL."""
    large = entity("A", {"mine": {"by": ["owner"], "returns": "keys"}}, creates=creates, item_size=10 * 1024)
    return large | entity("B", creates=MILLION, item_size=500)


def counts(bill):
    return {one["indexes"]: one["monthly_usd"] for one in bill["alternatives"]}


def test_a_large_busy_entity_leaves_an_index_that_projects_all(tmp_path):
    bill = cost(tmp_path, large_and_small(8 * MILLION))
    assert bill["write_units"] == {"table": 81 * MILLION, "indexes": 9 * MILLION}
    assert counts(bill) == {1: 162 * 0.625, 2: 90 * 0.625}
    assert bill["monthly_usd"] == 90 * 0.625


@pytest.mark.parametrize(
    ("creates", "table", "indexes"), [(888_000, {}, 1), (889_000, {}, 2), (1, {"index_charge": 0}, 2)]
)
def test_an_index_must_save_its_charge(tmp_path, creates, table, indexes):
    assert len(cost(tmp_path, large_and_small(creates), table=table)["by_index"]) == 1 + indexes


def test_cost_stays_within_max_indexes_and_marks_what_lies_past_it(tmp_path):
    bill = cost(tmp_path, large_and_small(8 * MILLION), table={"max_indexes": 1})
    assert bill["monthly_usd"] == 162 * 0.625
    assert [one["within_max_indexes"] for one in bill["alternatives"]] == [True, False]


def test_a_locked_plan_is_billed_as_it_is(tmp_path):
    assert singletable("lock", save(tmp_path, large_and_small(1))).status == 0
    bill = cost(tmp_path, large_and_small(8 * MILLION))
    assert (bill["monthly_usd"], counts(bill)[2]) == (162 * 0.625, 90 * 0.625)
    assert "lock --repack" in singletable("cost", tmp_path / "app.json").words


def test_alternatives_add_up_over_owners(tmp_path):
    entities = large_and_small(8 * MILLION) | entity("C", creates=MILLION, item_size=500)
    entities["C"]["owner"] = "billing"
    assert counts(cost(tmp_path, entities)) == {2: 164 * 0.625, 3: 92 * 0.625}


@pytest.mark.parametrize("seed", range(3))
def test_the_planner_and_the_command_are_one_model(tmp_path, seed):
    schema = priced_schema(Random(seed), 6)
    bill = cost(tmp_path, schema["entities"])
    planned = design(declare(from_document(schema)))
    assert sum(one["monthly_usd"] for one in bill["by_index"][1:]) == pytest.approx(planned.monthly_cost)
    assert sum(one["monthly_usd"] for one in bill["by_entity"].values()) == pytest.approx(bill["monthly_usd"])
    dollars = counts(bill)
    assert list(dollars.values()) == sorted(dollars.values(), reverse=True)
    assert max(dollars) == sum(len(one["patterns"]) for one in schema["entities"].values())
    best = min(dollars, key=lambda count: dollars[count] + 5 * count)
    assert (best, dollars[best]) == (len(bill["by_index"]) - 1, pytest.approx(bill["monthly_usd"]))


def test_replicas_write_and_store_everything_again(tmp_path):
    patterns = {"mine": {"by": ["owner"], "reads": 2 * MILLION, "page": 1}}
    bill = cost(tmp_path, entity("A", patterns, creates=MILLION, items=2**20, item_size=924), "--replicas", "2")
    assert bill["write_units"] == {"table": 3 * MILLION, "indexes": 3 * MILLION}
    assert bill["monthly_usd"] == counts(bill)[1] == 3 * (1.25 + 0.5) + 0.125


def test_provisioned_capacity_covers_the_peak(tmp_path):
    patterns = {"mine": {"by": ["owner"], "returns": "keys", "reads": 14 * 730 * 3600, "page": 1}}
    entities = entity("A", patterns, creates=MILLION, item_size=2000, peak_writes=70)
    bill = cost(tmp_path, entities, "--billing", "provisioned")
    assert [one["capacity"] for one in bill["by_index"]] == [{"write": 200, "read": 1}, {"write": 100, "read": 10}]
    assert bill["monthly_usd"] == pytest.approx(730 * (300 * 0.00065 + 11 * 0.00013))
    full = cost(tmp_path, entities, "--billing", "provisioned", "--utilization", "100")
    assert full["by_index"][0]["capacity"]["write"] == 140


def test_sharing_saves_provisioned_headroom(tmp_path):
    entities = entity("A", creates=10) | entity("B", creates=10) | entity("C", creates=10)
    idle = 730 * (0.00065 + 0.00013)
    assert counts(cost(tmp_path, entities, "--billing", "provisioned")) == pytest.approx(
        {1: 2 * idle, 2: 3 * idle, 3: 4 * idle}
    )


def test_a_file_overrides_prices(tmp_path):
    prices = tmp_path / "our prices.json"
    prices.write_text(json.dumps({"million_writes": 1}), encoding="utf-8-sig")
    bill = cost(tmp_path, large_and_small(8 * MILLION), "--prices", prices)
    assert (bill["monthly_usd"], counts(bill)) == (90, {1: 162, 2: 90})
    assert bill["prices"]["gb_month"] == 0.25
    assert bill["assumptions"][0].startswith("Prices: our prices.json,")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"{", "is not JSON"),
        (b'{"region": "S\xe3o Paulo"}', "is not JSON in UTF-8"),
        (b"[" * 100_000, "is not JSON"),
        (b"[]", "must hold an object"),
        (b'{"writes": 1}', "'writes' is not one of"),
        (b'{"gb_month": "0.25"}', "gb_month must be a number"),
        (b'{"gb_month": -1}', "gb_month must be a number"),
        (b'{"gb_month": NaN}', "gb_month must be a number"),
        (b'{"gb_month": true}', "gb_month must be a number"),
        (b'{"as_of": 2026}', "as_of must be text"),
    ],
    ids=range(10),
)
def test_a_bad_price_file_is_refused(tmp_path, content, cause):
    (tmp_path / "prices.json").write_bytes(content)
    result = singletable("cost", save(tmp_path, entity("A")), "--prices", tmp_path / "prices.json")
    assert result.status == 2
    assert cause in result.words


def test_missing_numbers_are_named(tmp_path):
    patterns = {"mine": {"by": ["owner"], "returns": ["title"], "reads": 5}, "one": {"by": ["id"]}}
    said = " ".join(cost(tmp_path, entity("A", patterns, creates=5) | entity("B", {}))["assumptions"])
    for phrase in (
        "Prices: us-east-1, 2026-08",
        "no writes or storage are counted: B.",
        "no storage is counted: A.",
        "estimated from the attributes: A (",
        "usual size of its type: A.title.",
        "none are counted: A.one.",
        "a read takes 20 items: A.mine.",
    ):
        assert phrase in said


def test_without_numbers_it_says_what_to_add(tmp_path):
    result = singletable("cost", save(tmp_path, entity("A")))
    assert (result.status, "no numbers to price" in result.words, "$" in result.out) == (0, True, False)
    assert counts(cost(tmp_path, entity("A") | entity("B"))) == {1: 0, 2: 0}


def test_the_text_says_what_is_true(tmp_path):
    result = singletable("cost", save(tmp_path, large_and_small(8 * MILLION)))
    for phrase in ("$56.25 a month", "81,000,000", "1.10x", "$101.25", "sharing a GSI saves no write units"):
        assert phrase in result.words


def test_the_manual(tmp_path):
    assert follow("docs/cost.md", tmp_path)


def test_a_migration_pays_for_the_old_key_and_the_new(tmp_path):
    def flagged(**more):
        patterns = {"flagged": {"by": ["flag"], "share": 0.1, **more}}
        return entity("A", patterns, {"flag": "optional id"}, creates=1000)

    assert singletable("lock", save(tmp_path, flagged())).status == 0
    assert singletable("lock", save(tmp_path, flagged(order=["at"]))).status == 0
    bill = cost(tmp_path, flagged(order=["at"]))
    assert [one["write_units"] for one in bill["by_index"]] == [1000, 100, 100]
    assert "migration's current step" in bill["assumptions"][-1]


def test_the_same_estimate_under_any_hash_seed_and_order(tmp_path):
    entities = priced_schema(Random(5), 9)["entities"]

    def output(seed, ordered):
        command = [sys.executable, "-m", "singletable", "cost", save(tmp_path, dict(ordered)), "--format", "json"]
        return subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed})

    assert sum(len(one["patterns"]) for one in entities.values()) > EXHAUSTIVE_NODES
    assert output("1", entities.items()) == output("2", reversed(entities.items()))
