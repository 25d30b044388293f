"""How far the planner's packing is from the cheapest possible, on seeded schemas with workloads and collisions."""

import json
import subprocess
from collections.abc import Iterable
from itertools import combinations, permutations, product
from pathlib import Path
from random import Random
from typing import Any

from benchmarks._tools import environment
from singletable.loader import declare, from_document
from singletable.model.table import ALL, Projection
from singletable.planner.packing.problem import KeyNode
from singletable.planner.placement import KindPacking
from singletable.planner.stages import design

SIZES = (5, 10, 20, 30)
SEEDS = range(100, 105)
"""The search was not tuned on these."""
ROUNDING = 1e-6
COMMON_FIELDS = ("name", "title", "status", "total", "summary", "notes")
COLLIDING_PREFIXES = ("USER#", "TEAM#", "SHOP#")
COLLIDING_SHARE = 0.4


def main() -> None:
    # ortools and pulumi-policy need different protobufs, so the solver stays out of the project's environment.
    python = environment("oracle", "ortools==9.15.6755")
    print("Dollars a month for GSIs with their charges, beside a solver's proven lower bound on the optimum.")
    print(f"{'entities':>8} {'seed':>4} {'keys':>4} {'GSIs':>4} {'planner':>10} {'bound':>10} {'gap':>7}")
    gaps = []
    for entities, seed in product(SIZES, SEEDS):
        schema = priced_schema(Random(seed * 100 + entities), entities)
        (packed,) = design(declare(from_document(schema))).packed
        problem, packing = packed.problem, packed.packing
        ours, bound = packing.cost + problem.index_charge * packing.new_bins, _lower_bound(python, packed)
        if ours < bound * (1 - ROUNDING):
            raise ArithmeticError(f"a plan of {ours} is below the bound of {bound}, so one of them is wrong")
        gaps.append(max(0, ours / bound - 1))
        counts = f"{entities:>8} {seed:>4} {len(problem.nodes):>4} {packing.new_bins:>4}"
        print(f"{counts} {ours:>10.2f} {bound:>10.2f} {gaps[-1]:>7.2%}", flush=True)
    optimal = sum(gap < ROUNDING for gap in gaps)
    print(f"largest gap {max(gaps):.2%}, mean {sum(gaps) / len(gaps):.2%}; {optimal} of {len(gaps)} are proven optimal")


def priced_schema(rng: Random, entities: int) -> dict[str, Any]:
    return {"entities": {f"Entity{number}": _entity(rng, number) for number in range(entities)}}


def _entity(rng: Random, number: int) -> dict[str, Any]:
    """Rates spread over orders of magnitude. Some field names are shared between entities, and some are their own."""
    fields = [*rng.sample(COMMON_FIELDS, 3), f"code{number}", f"detail{number}"]
    sizes = {field: rng.choice([10, 40, 200, 700, 1500]) for field in fields}
    patterns = {
        f"by_parent{n}": {
            "by": [f"parent{n}"],
            "order": ["at"],
            "returns": rng.choice(["all", "keys", rng.sample(fields, 1), rng.sample(fields, 2), rng.sample(fields, 3)]),
            "reads": round(10 ** rng.uniform(4, 7)),
            "page": rng.choice([1, 10, 50]),
        }
        for n in range(rng.randint(1, 3))
    }
    for n, pattern in enumerate(patterns.values()):
        if rng.random() < COLLIDING_SHARE:
            pattern["key"] = {"partition": f"{rng.choice(COLLIDING_PREFIXES)}{{parent{n}}}", "sort": "{at}"}
    creates = round(10 ** rng.uniform(4.5, 7))
    return {
        "attributes": {"id": "ulid", "at": "timestamp"}
        | {f"parent{n}": "ulid" for n in range(len(patterns))}
        | {field: {"type": "string", "size": size} for field, size in sizes.items()},
        "key": {"partition": f"E{number}#{{id}}", "sort": "ITEM"},
        "patterns": patterns,
        "workload": {
            "items": creates * rng.randint(1, 12),
            "item_size": sum(sizes.values()) + rng.choice([400, 2000, 8000]),
            "creates": creates,
            "updates": [
                {"attributes": [field], "count": creates * rng.randint(1, 5)} for field in rng.sample(fields, 2)
            ],
        },
    }


def _lower_bound(python: Path, packed: KindPacking) -> float:
    oracle = Path(__file__).with_name("_packing_oracle.py")
    return float(subprocess.check_output([python, oracle], input=json.dumps(_tabulated(packed)), text=True))


def _tabulated(packed: KindPacking) -> dict[str, Any]:
    problem, keys = packed.problem, [group.keys[0] for group in packed.groups]
    fields = {field for node in problem.nodes for field in node.need.fields}
    entities = _grouped(one.entity.name for one in keys)
    prefixes = _grouped(one.key.partition[0].template.leading_literal for one in keys)
    colliding = [prefixes.get(prefix, []) for prefix in COLLIDING_PREFIXES]
    stated = {pair for nodes in (*entities.values(), *colliding) for pair in permutations(nodes, 2)}
    if problem.bins or stated != {(node, rival) for node, rivals in enumerate(problem.conflicts) for rival in rivals}:
        raise ValueError("the oracle takes only new GSIs, and conflicts within an entity or a colliding prefix")
    return {
        "charge": problem.index_charge,
        "max_bins": problem.max_new,
        "max_names": problem.max_names,
        "entities": list(entities.values()),
        "colliding": colliding,
        "nodes": [_node(node, fields) for node in problem.nodes],
    }


def _grouped(labels: Iterable[str]) -> dict[str, list[int]]:
    nodes: dict[str, list[int]] = {}
    for node, label in enumerate(labels):
        nodes.setdefault(label, []).append(node)
    return nodes


def _node(node: KeyNode, fields: set[str]) -> dict[str, Any]:
    if node.need == ALL:
        return {"need": None, "all": _cost(node, ALL), "costs": []}

    def cost_with(extra: tuple[str, ...]) -> float:
        return _cost(node, node.need.union(Projection.of(extra)))

    # Every entity here stores items, so each of its own fields adds to its cost.
    own = [field for field in sorted(fields) if cost_with((field,)) != cost_with(())]
    extras = [extra for size in range(len(own) + 1) for extra in combinations(own, size)]
    return {"need": node.need.fields, "all": _cost(node, ALL), "costs": [(extra, cost_with(extra)) for extra in extras]}


def _cost(node: KeyNode, projection: Projection) -> float:
    return node.cost(projection) if node.cost else 0
