from itertools import combinations, islice
from random import Random

import pytest

from singletable.model.table import ALL, KEYS_ONLY, Projection
from singletable.planner.packing import packer
from singletable.planner.packing.packer import pack, pack_each
from singletable.planner.packing.problem import Problem, covering_projection
from tests.packing.problems import (
    entities_problem,
    graph,
    is_valid,
    node,
    placements,
    projections,
    random_problem,
    score,
)


@pytest.mark.parametrize("priced", [False, True])
@pytest.mark.parametrize("existing", [0, 1, 3])
def test_agrees_with_exhaustive_search(priced, existing):
    for seed in range(80):
        rng = Random(seed)
        problem = random_problem(rng, rng.randint(0, 7), priced=priced, existing=existing, names=rng.choice([6, 40]))
        scores = [score(problem, placed) for placed in placements(problem)]
        fewest = min(found[1] for found in scores)
        most = max(fewest, len(problem.nodes) if problem.max_new is None else problem.max_new)
        packing = pack(problem)
        assert is_valid(problem, packing.bin_of), seed
        best = min(found for found in scores if found[1] <= most)
        assert score(problem, packing.bin_of) == best, seed
        assert (packing.fewest, packing.proven, packing.new_bins) == (fewest, True, best[1]), seed
        assert packing.cost == best[0] - problem.index_charge * best[1], seed
        assert all(b in problem.conflicts[a] for a, b in combinations(packing.clique, 2)), seed
        for count, exactly in enumerate(pack_each(problem), fewest):
            assert is_valid(problem, exactly.bin_of), seed
            assert score(problem, exactly.bin_of) == min(found for found in scores if found[1] == count), seed


def test_larger_packings_are_valid_and_repeatable(monkeypatch):
    monkeypatch.setattr(packer, "PRICED_STEPS", 30_000)
    for seed in range(12):
        problem = random_problem(Random(seed), 24, priced=seed % 3 == 0, existing=seed % 4, names=30)
        packing = pack(problem)
        assert is_valid(problem, packing.bin_of), seed
        assert packing == pack(problem)
        assert packing.new_bins <= max(packing.fewest, problem.max_new or 24)
        for count, more in enumerate(islice(pack_each(problem), 3), packing.fewest):
            assert is_valid(problem, more.bin_of), seed
            assert score(problem, more.bin_of)[1] == count


def test_narrow_keys_go_together_in_a_large_problem():
    rng = Random(1)
    needs = [need for _ in range(1000) for need in rng.sample([ALL, KEYS_ONLY, Projection.of("a")], 3)]
    edges = [pair for first in range(0, 3000, 3) for pair in combinations(range(first, first + 3), 2)]
    problem = Problem([node(need) for need in needs], graph(3000, edges))
    assert score(problem, pack(problem).bin_of)[1:3] == (3, 0)


def test_a_bin_stays_narrow_where_every_entity_has_a_narrow_key():
    problem = entities_problem(Random(2), 300)
    nodes = [node(KEYS_ONLY) if at % 3 == at // 3 % 3 else this for at, this in enumerate(problem.nodes)]
    problem = problem._replace(nodes=nodes)
    assert KEYS_ONLY in projections(problem, pack(problem).bin_of).values()


def test_a_large_clique():
    packing = pack(Problem([node()] * 400, graph(400, combinations(range(400), 2))))
    assert (packing.bin_of, packing.clique, packing.proven) == (tuple(range(400)), tuple(range(400)), True)


def test_a_bin_is_opened_that_no_single_node_would_pay_for():
    problem = Problem([node(ALL, rate=1)] + [node(KEYS_ONLY, rate=0.1)] * 20, graph(21, []))
    assert pack(problem).bin_of == (0,) + (1,) * 20
    assert pack(problem._replace(index_charge=11)).new_bins == 1
    assert pack(problem._replace(max_new=1)).new_bins == 1


def test_nodes_stay_in_their_preferred_bin_when_nothing_is_gained():
    problem = entities_problem(Random(3), 30)
    bins = [(at + at // 3) % 3 for at in range(90)]
    nodes = [node(allowed={0, 1, 2}, preferred=number) for number in bins]
    assert list(pack(problem._replace(nodes=nodes, bins=[ALL] * 3)).bin_of) == bins


def test_merged_turns_to_all_past_twenty_names():
    needs = [Projection.of([f"f{number}"]) for number in range(21)]
    assert len(covering_projection(needs[:20]).fields) == 20
    assert covering_projection(needs) == covering_projection([KEYS_ONLY, ALL]) == ALL
    assert covering_projection([]) == KEYS_ONLY


@pytest.mark.parametrize("priced", [False, True])
def test_local_search_comes_close_to_the_exact_search(monkeypatch, priced):
    problems = [entities_problem(Random(seed), 6, priced=priced, keys=(2, 2), names=20) for seed in range(12)]
    exact = [score(problem, pack(problem).bin_of) for problem in problems]
    monkeypatch.setattr(packer, "EXHAUSTIVE_NODES", 0)
    monkeypatch.setattr(packer, "PRICED_STEPS", 40_000)
    found = [score(problem, pack(problem).bin_of) for problem in problems]
    assert all(best[0] - 1e-6 <= ours[0] <= best[0] * 1.01 for best, ours in zip(exact, found, strict=True))
    assert priced or sum(ours[2] for ours in found) <= 1.03 * sum(best[2] for best in exact)


def test_pack_each_agrees_with_exhaustive_search():
    for seed in range(60):
        problem = random_problem(Random(seed), 6, priced=True, existing=seed % 3)
        costs = {}
        for placed in placements(problem):
            charged, count, _, _ = score(problem, placed)
            costs[count] = min(charged - problem.index_charge * count, costs.get(count, charged))
        found = {packing.new_bins: packing.cost for packing in pack_each(problem)}
        assert found == dict(sorted(costs.items())[: len(found)]), seed
        assert min(found.values()) == min(costs.values()), seed


@pytest.mark.parametrize("count", [8, 60])
def test_scarce_names_go_to_the_nodes_that_save_most(count):
    own = [node(Projection.of([f"f{n}"]), [f"f{n}", "other"], rate=10 + n) for n in range(count)]
    problem = Problem([*own, node(ALL)], graph(count + 1, []), max_names=5)
    included = [field for one in projections(problem, pack(problem).bin_of).values() for field in one.fields]
    assert set(included) == {f"f{n}" for n in range(count - 5, count)}


def test_naming_the_fields_that_matter_changes_nothing():
    problem = entities_problem(Random(4), 12, names=30)
    vocabulary = [f"f{number}" for number in range(30)]

    def fields(this):
        return frozenset(
            f for f in vocabulary if f in this.need.fields or this.excess(this.need.union(Projection.of([f])))
        )

    named = problem._replace(nodes=[this._replace(fields=fields(this)) for this in problem.nodes])
    assert pack(named) == pack(problem)
