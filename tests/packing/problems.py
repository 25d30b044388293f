"""Seeded packing problems, and their objective worked out the slow way."""

from itertools import combinations

from singletable.model.table import ALL, KEYS_ONLY, Projection
from singletable.planner.packing.problem import KeyNode, Problem, covering_projection


def graph(size, edges):
    conflicts = [set() for _ in range(size)]
    for a, b in edges:
        conflicts[a].add(b)
        conflicts[b].add(a)
    return [frozenset(rivals) for rivals in conflicts]


def random_graph(rng, size, density):
    return graph(size, [pair for pair in combinations(range(size), 2) if rng.random() < density])


def node(need=ALL, fields="abcd", rate=None, allowed=(), **rest):
    """Each projected field that it does not need is one of excess, and each projected field costs `rate`."""
    fields = frozenset(fields)

    def projected(projection):
        return len(fields) + 1 if projection == ALL else len(fields.intersection(projection.fields))

    needed = projected(need)
    cost = None if rate is None else lambda projection: rate * projected(projection)
    return KeyNode(need, cost, lambda projection: max(0, projected(projection) - needed), frozenset(allowed), **rest)


def random_need(rng, fields):
    return rng.choice([ALL, KEYS_ONLY, Projection.of(rng.sample(fields, rng.randint(1, len(fields) - 1)))])


def random_problem(rng, size, *, priced, existing=0, names=6):
    vocabulary = [f"f{number}" for number in range(names)]
    bins = [rng.choice([None, random_need(rng, vocabulary[:6])]) for _ in range(existing)]
    nodes = []
    for _ in range(size):
        fields = rng.sample(vocabulary, max(3, names // 3))
        need = random_need(rng, fields)
        fitting = [n for n, old in enumerate(bins) if old is None or old.covers(need)]
        allowed = [n for n in fitting if rng.random() < 0.7]
        nodes.append(
            node(
                need,
                fields,
                rng.choice([None, 0.25, 1, 3, 8]) if priced else None,
                allowed,
                pinned=rng.randrange(existing) if existing and rng.random() < 0.15 else None,
                preferred=rng.choice(allowed) if allowed and rng.random() < 0.5 else None,
            )
        )
    conflicts = random_graph(rng, size, rng.choice([0.1, 0.3, 0.5, 0.8]))
    return Problem(nodes, conflicts, bins, rng.choice([0, 2, 5]), rng.choice([None, None, 2]))


def entities_problem(rng, entities, *, priced=False, keys=(3, 3), names=12):
    """Each entity's keys conflict with each other, and with no others."""
    vocabulary = [f"f{number}" for number in range(names)]
    nodes, edges = [], []
    for _ in range(entities):
        fields, rate = rng.sample(vocabulary, 5), rng.lognormvariate(0, 1.5) if priced else None
        count = rng.randint(*keys)
        edges += combinations(range(len(nodes), len(nodes) + count), 2)
        nodes += [node(random_need(rng, fields), fields, rate) for _ in range(count)]
    return Problem(nodes, graph(len(nodes), edges))


def placements(problem, placed=()):
    """Every valid placement, once."""
    at = len(placed)
    if at == len(problem.nodes):
        yield placed
        return
    this, existing = problem.nodes[at], len(problem.bins)
    fresh = range(existing, max([existing - 1, *placed]) + 2)
    for number in [this.pinned] if this.pinned is not None else [*this.allowed, *fresh]:
        if not any(clash(problem, at, other) for other in range(at) if placed[other] == number):
            yield from placements(problem, (*placed, number))


def clash(problem, a, b):
    return b in problem.conflicts[a] and None in (problem.nodes[a].pinned, problem.nodes[b].pinned)


def is_valid(problem, bin_of):
    for at, (this, number) in enumerate(zip(problem.nodes, bin_of, strict=True)):
        if this.pinned is not None and number != this.pinned:
            return False
        if this.pinned is None and number < len(problem.bins) and number not in this.allowed:
            return False
        if any(bin_of[other] == number and clash(problem, at, other) for other in problem.conflicts[at]):
            return False
    return True


def projections(problem, bin_of):
    needs = {}
    for this, number in zip(problem.nodes, bin_of, strict=True):
        needs.setdefault(number, []).append(this.need)
    fixed = {number: old for number, old in enumerate(problem.bins) if old is not None}
    return {number: covering_projection(members) for number, members in needs.items()} | fixed


def score(problem, bin_of):
    """(cost with charges, new bins, excess, nodes outside their preferred bin)"""
    projected = projections(problem, bin_of)
    placed = list(zip(problem.nodes, bin_of, strict=True))
    new = len({number for number in bin_of if number >= len(problem.bins)})
    return (
        sum(this.cost(projected[number]) for this, number in placed if this.cost) + problem.index_charge * new,
        new,
        sum(this.excess(projected[number]) for this, number in placed),
        sum(this.preferred not in (None, number) for this, number in placed),
    )
