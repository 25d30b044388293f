"""How far the planner's packing is from the cheapest possible, on seeded schemas with workloads."""

import json
import shutil
import subprocess
import sys
from itertools import combinations, product
from pathlib import Path
from random import Random
from typing import Any

from singletable.model.table import ALL, Projection
from singletable.planner import packing_problems
from singletable.planner.packing import Node, Problem
from singletable.schema import declare, from_document

TOOLS = Path(__file__).parents[1] / ".tools"
SIZES = (5, 10, 20, 30)
SEEDS = range(5)
ROUNDING = 1e-6
COMMON_FIELDS = ("name", "title", "status", "total", "summary", "notes")


def main() -> None:
    python = _oracle_environment()
    print("Dollars a month for GSIs with their charges, beside a solver's proven lower bound on the optimum.")
    print(f"{'entities':>8} {'seed':>4} {'keys':>4} {'GSIs':>4} {'planner':>10} {'bound':>10} {'gap':>7}")
    gaps = []
    for entities, seed in product(SIZES, SEEDS):
        ((_, _, problem, packing),) = packing_problems(declare(from_document(priced_schema(Random(seed), entities))))
        ours, bound = packing.cost + problem.index_charge * packing.new_bins, _lower_bound(python, problem)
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


def _lower_bound(python: Path, problem: Problem) -> float:
    oracle = Path(__file__).with_name("_packing_oracle.py")
    return float(subprocess.check_output([python, oracle], input=json.dumps(_tabulated(problem)), text=True))


def _tabulated(problem: Problem) -> dict[str, Any]:
    fields = {field for node in problem.nodes for field in node.need.fields}
    entities = sorted({tuple(sorted({node, *rivals})) for node, rivals in enumerate(problem.conflicts)})
    if sum(map(len, entities)) != len(problem.nodes) or problem.bins:
        raise ValueError("the oracle takes only new GSIs, and keys that conflict just with those of their own entity")
    return {
        "charge": problem.index_charge,
        "max_bins": problem.max_new,
        "max_names": problem.max_names,
        "entities": entities,
        "nodes": [_node(node, fields) for node in problem.nodes],
    }


def _node(node: Node, fields: set[str]) -> dict[str, Any]:
    if node.need == ALL:
        return {"need": None, "all": _cost(node, ALL), "costs": []}

    def cost_with(extra: tuple[str, ...]) -> float:
        return _cost(node, node.need.union(Projection.of(extra)))

    # Every entity here stores items, so each of its own fields adds to its cost.
    own = [field for field in sorted(fields) if cost_with((field,)) != cost_with(())]
    extras = [extra for size in range(len(own) + 1) for extra in combinations(own, size)]
    return {"need": node.need.fields, "all": _cost(node, ALL), "costs": [(extra, cost_with(extra)) for extra in extras]}


def _cost(node: Node, projection: Projection) -> float:
    return node.cost(projection) if node.cost else 0


def _oracle_environment() -> Path:
    """ortools and pulumi-policy need different protobufs, so the solver stays out of the project's environment."""
    uv, folder = shutil.which("uv") or TOOLS / "bin" / "uv", TOOLS / "oracle"
    subprocess.run([uv, "venv", "--quiet", "--allow-existing", "--python", sys.executable, folder], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", folder, "ortools==9.15.6755"], check=True)
    return folder / "bin" / "python"
