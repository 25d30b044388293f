"""Chooses the searches for a problem, and their budgets."""

from collections.abc import Iterator, Sequence

from singletable.planner.packing.bins import Placement
from singletable.planner.packing.colouring import colour, renumbered
from singletable.planner.packing.exhaustive import ExhaustiveSearch
from singletable.planner.packing.local_search import LocalSearch
from singletable.planner.packing.objective import NANODOLLAR, Objective, in_units
from singletable.planner.packing.problem import Budget, Packing, Problem

EXHAUSTIVE_NODES = 14
EXHAUSTIVE_STEPS = 2_000_000
# Money is worth a longer search than a few projected attributes are.
PRICED_STEPS, PRICED_PATIENCE, RESTARTS = 600_000, 50, 10
UNPRICED_STEPS, UNPRICED_PATIENCE = 40_000, 25
WORTH_SEARCHING = in_units(0.01)
STALLED_BINS = 4


def pack(problem: Problem) -> Packing:
    """Puts each node in a bin, minimizing in turn: cost with index charges, new bins, excess, and moved nodes."""
    packer = _Packer(problem)
    fewest, free = packer.colouring.new_colours, len(packer.objective.free)
    least = fewest if packer.colouring.proven else 0
    affordable = free if problem.max_new is None else min(free, problem.max_new)
    most = max(fewest, affordable) if packer.objective.priced else fewest
    steps = PRICED_STEPS if packer.objective.priced else UNPRICED_STEPS
    return packer.result(packer.search(packer.colouring.colour_of, least, most, steps))


def pack_each(problem: Problem, first_steps: int = PRICED_STEPS // 2) -> Iterator[Packing]:
    """The best packing found for each number of new bins, from the fewest up, until more bins stop saving money.

    Each search starts from the one before, and so needs fewer steps.
    """
    packer = _Packer(problem)
    objective, start = packer.objective, packer.colouring.colour_of
    cheapest = sum(objective.floors) // NANODOLLAR
    costs: list[float] = []
    for new_bins in range(packer.colouring.new_colours, len(objective.free) + 1):
        steps = 2 * first_steps // (len(costs) + 2) if objective.priced else 0
        placement = packer.search(start, new_bins, new_bins, steps)
        packing = packer.result(placement)
        yield packing
        start = placement.bin_of
        costs.append(packing.cost)
        stalled = len(costs) > STALLED_BINS and costs[-1] >= costs[-1 - STALLED_BINS]
        if stalled or sum(contents.weight for contents in placement.bins) // NANODOLLAR <= cheapest:
            return


class _Packer:
    """A problem with its colouring, from which every search starts."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.objective = Objective(problem)
        self.colouring = colour(self.objective.choices, self.objective.order)

    def search(self, start: Sequence[int], least: int, most: int, steps: int) -> Placement:
        objective = self.objective
        placement = Placement(objective, start, least, most, Budget(steps))
        placement.open_up_to(least)
        floor = sum(objective.floors) + objective.charge * least
        search = LocalSearch(placement, floor)
        search.settle()
        if placement.weight <= floor or not objective.free:
            return placement
        if len(objective.free) <= EXHAUSTIVE_NODES:
            exhaustive = ExhaustiveSearch(objective, placement.weight, Budget(EXHAUSTIVE_STEPS))
            exhaustive.run(least, most)
            placement.restore(exhaustive.best or list(placement.bin_of))
            if not exhaustive.budget.spent:
                return placement
        if objective.priced and placement.weight - floor > WORTH_SEARCHING:
            search.explore_with_restarts(PRICED_PATIENCE, RESTARTS)
        else:
            placement.budget.left = min(placement.budget.left, UNPRICED_STEPS)
            search.explore(UNPRICED_PATIENCE)
        return placement

    def result(self, placement: Placement) -> Packing:
        projections = [self.objective.masks.projection(contents.mask) for contents in placement.bins]
        placed = zip(self.problem.nodes, placement.bin_of, strict=True)
        return Packing(
            bin_of=renumbered(placement.bin_of, self.objective.existing),
            new_bins=len(placement.opened),
            fewest=min(self.colouring.new_colours, len(placement.opened)),
            proven=self.colouring.proven,
            clique=self.colouring.clique,
            cost=sum((node.cost(projections[number]) for node, number in placed if node.cost), 0.0),
        )
