"""Bounds the optimum of a packing problem from below. It runs in an environment of its own, without singletable.

Choosing bins that hold every node once is a set partition. Its linear relaxation over all possible bins, solved by
column generation, is a proven lower bound: a plan that meets it is optimal, and no plan is further from the optimum
than from it.

The problem comes as JSON. Each list of nodes in `entities` and in `colliding` conflicts, and nothing else does.
A node has `need` (fields, or null for ALL), `all` (its cost under ALL), and `costs`: [extra fields, cost] for each set
of its entity's other fields that a bin may project.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

from ortools.linear_solver import pywraplp

INCLUDED_PER_INDEX = 20
TOLERANCE = 1e-6
UNPLACED = 1e6
"""The cost of leaving a node out, which lets the search start with no bins."""


class Member(NamedTuple):
    node: int
    cost: float
    private_names: int = 0


class Column(NamedTuple):
    nodes: tuple[int, ...]
    cost: float
    names: int


def lower_bound(problem: dict[str, Any]) -> float:
    menus = list(_menus(problem))
    columns: dict[Column, None] = {}
    while True:
        bound, prices, name_price, bin_price = _master(problem, list(columns))
        offers = [_best_column(problem, shared, menu, prices, name_price) for shared, menu in menus]
        better = [column for reduced, column in offers if reduced - bin_price < -TOLERANCE and column not in columns]
        if not better:
            return bound
        columns |= dict.fromkeys(better)


def _menus(problem: dict[str, Any]) -> Iterator[tuple[int, list[list[Member]]]]:
    """For ALL, and for each set of the fields that several entities have: its size, and each entity's candidates."""
    nodes, entities = problem["nodes"], problem["entities"]
    yield 0, [[Member(n, nodes[n]["all"]) for n in entity] for entity in entities]
    costs = [{frozenset(extra): cost for extra, cost in node["costs"]} for node in nodes]
    spare = [frozenset().union(*table) for table in costs]
    holders = Counter(
        f for entity in entities for f in {f for n in entity for f in (*spare[n], *(nodes[n]["need"] or ()))}
    )
    common = {field for field, count in holders.items() if count > 1}
    for size in range(len(common) + 1):
        for shared in map(frozenset, combinations(sorted(common), size)):
            yield (
                size,
                [
                    [
                        Member(n, costs[n][shared & spare[n]], len(set(need) - common))
                        for n in entity
                        if (need := nodes[n]["need"]) is not None and common.intersection(need) <= shared
                    ]
                    for entity in entities
                ],
            )


def _best_column(
    problem: dict[str, Any], shared: int, menu: list[list[Member]], prices: list[float], name_price: float
) -> tuple[float, Column]:
    """A knapsack over the names that a bin may project, with at most one node of each entity and colliding list."""
    bit_of = {node: 1 << place for place, nodes in enumerate(problem["colliding"]) for node in nodes}
    best: dict[tuple[int, int], tuple[float, tuple[Member, ...]]] = {
        (shared, 0): (problem["charge"] - name_price * shared, ())
    }
    for candidates in menu:
        before = list(best.items())
        for member in candidates:
            change = member.cost - prices[member.node] - name_price * member.private_names
            bit = bit_of.get(member.node, 0)
            for (names, taken), (reduced, members) in before if change < 0 else ():
                state = (names + member.private_names, taken | bit)
                fits = state[0] <= INCLUDED_PER_INDEX and not taken & bit
                if fits and (state not in best or reduced + change < best[state][0]):
                    best[state] = (reduced + change, (*members, member))
    (names, _), (reduced, members) = min(best.items(), key=lambda entry: entry[1][0])
    return reduced, Column(tuple(m.node for m in members), problem["charge"] + sum(m.cost for m in members), names)


def _master(problem: dict[str, Any], columns: list[Column]) -> tuple[float, list[float], float, float]:
    """The relaxation's least cost, and its prices: of each node, of a name and of a bin."""
    solver = pywraplp.Solver.CreateSolver("GLOP")
    cost, infinity = solver.Objective(), solver.infinity()
    # Taking a node out of a bin never raises its cost, so covering is as good as partitioning.
    covered = [solver.Constraint(1, infinity) for _ in problem["nodes"]]
    names, bins = solver.Constraint(-infinity, problem["max_names"]), solver.Constraint(-infinity, problem["max_bins"])
    for row in covered:
        unplaced = solver.NumVar(0, infinity, "")
        row.SetCoefficient(unplaced, 1)
        cost.SetCoefficient(unplaced, UNPLACED)
    for column in columns:
        chosen = solver.NumVar(0, infinity, "")
        cost.SetCoefficient(chosen, column.cost)
        names.SetCoefficient(chosen, column.names)
        bins.SetCoefficient(chosen, 1)
        for node in column.nodes:
            covered[node].SetCoefficient(chosen, 1)
    if solver.Solve() != solver.OPTIMAL:
        raise RuntimeError("the solver found no optimum")
    return cost.Value(), [row.dual_value() for row in covered], names.dual_value(), bins.dual_value()


if __name__ == "__main__":
    print(lower_bound(json.load(sys.stdin)))
