from itertools import combinations, product
from random import Random

from singletable.planner.packing import colouring
from singletable.planner.packing.colouring import fewest_colours
from singletable.planner.packing.graph import largest_matching
from singletable.planner.packing.packer import pack
from singletable.planner.packing.problem import Problem
from tests.packing.problems import graph, is_valid, node, placements, random_graph


def is_proper(conflicts, colours):
    return all(colours[a] != colours[b] for a, rivals in enumerate(conflicts) for b in rivals)


def mycielski(colours):
    """A graph without triangles that needs this many colours."""
    size, edges = 2, [(0, 1)]
    for _ in range(colours - 2):
        edges += [pair for a, b in edges for pair in ((a, size + b), (size + a, b))]
        edges += [(size + a, 2 * size) for a in range(size)]
        size = 2 * size + 1
    return graph(size, edges)


def test_colours_and_cliques_agree_with_exhaustive_search():
    for seed in range(150):
        rng = Random(seed)
        size = rng.randint(1, 9)
        conflicts = random_graph(rng, size, rng.uniform(0.35, 0.8))
        problem = Problem([node()] * size, conflicts)
        colours = fewest_colours(conflicts)
        assert is_proper(conflicts, colours), seed
        assert max(colours) == min(map(max, placements(problem))), seed
        subsets = (subset for count in range(size + 1) for subset in combinations(range(size), count))
        cliques = (subset for subset in subsets if all(b in conflicts[a] for a, b in combinations(subset, 2)))
        assert len(pack(problem).clique) == max(map(len, cliques)), seed


def test_matching_agrees_with_exhaustive_search():
    for seed in range(200):
        rng = Random(seed)
        choices = [rng.sample(range(5), rng.randint(0, 3)) for _ in range(rng.randint(0, 6))]
        picks = product(*(options or [None] for options in choices))
        assert largest_matching(choices) == max(len(set(pick) - {None}) for pick in picks), seed


def test_a_planted_colouring_is_found():
    for seed in range(10):
        rng = Random(seed)
        edges = [(a, b) for a, b in combinations(range(60), 2) if a % 4 != b % 4 and rng.random() < 0.3]
        order = rng.sample(range(60), 60)
        conflicts = graph(60, [(order[a], order[b]) for a, b in edges])
        colours = fewest_colours(conflicts)
        assert is_proper(conflicts, colours)
        assert max(colours) <= 3, seed


def test_a_crown_that_misleads_first_fit():
    edges = [(2 * a, 2 * b + 1) for a in range(40) for b in range(40) if a != b]
    assert fewest_colours(graph(80, edges)) == (0, 1) * 40


def test_more_colours_than_the_largest_clique_are_proved():
    packing = pack(Problem([node()] * 23, mycielski(5)))
    assert (packing.fewest, packing.proven, len(packing.clique)) == (5, True, 2)


def test_a_spent_budget_is_admitted(monkeypatch):
    monkeypatch.setattr(colouring, "COLOURING_STEPS", 500)
    problem = Problem([node()] * 23, mycielski(5))
    packing = pack(problem)
    assert is_valid(problem, packing.bin_of)
    assert not packing.proven


def test_a_cycle_longer_than_the_recursion_limit():
    packing = pack(Problem([node()] * 1201, graph(1201, [(a, (a + 1) % 1201) for a in range(1201)])))
    assert (packing.fewest, packing.proven) == (3, True)


def test_a_clique_with_too_few_existing_bins_is_proved_at_once():
    nodes = [node(allowed=range(17)) for _ in range(19)]
    packing = pack(Problem(nodes, graph(19, combinations(range(19), 2)), [None] * 20))
    assert (packing.new_bins, packing.proven) == (2, True)


def test_no_nodes():
    assert fewest_colours([]) == ()
