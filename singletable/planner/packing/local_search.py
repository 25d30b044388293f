"""Iterated local search: descend, kick, descend again, and keep the best."""

from singletable.planner.packing.descent import Descent
from singletable.planner.packing.kicks import Kicks
from singletable.planner.packing.objective import NAME_TOO_MANY, in_units
from singletable.planner.packing.placement import Placement

LEAST_NAME_PRICE = in_units(0.1)
PRICE_RISES = 16
NAME_PATIENCE = 5
SLACK = 25
"""A placement up to this many hundredths further from the floor than the best one may be the next to be kicked."""


class LocalSearch:
    def __init__(self, placement: Placement, floor: int) -> None:
        """No placement weighs less than `floor`."""
        self.placement, self.floor = placement, floor
        self.order = list(placement.objective.free)
        self.start = list(placement.bin_of)
        self.descent = Descent(placement)
        self.kicks = Kicks(self.descent, self.order)

    def settle(self) -> None:
        """Descends with names past the limit at a rising price, so that they go to the nodes that save most by them."""
        placement, objective, budget = self.placement, self.placement.objective, self.placement.budget
        weight, steps = placement.weight, budget.left
        if weight <= self.floor:
            return
        self.order.sort(key=placement.waste_of, reverse=True)
        # There are names for about so many nodes, so the next one shows what a name is worth.
        unserved = self.order[max(0, objective.max_names) :]
        self._descend_at(max(LEAST_NAME_PRICE, placement.waste_of(unserved[0]) // 4 if unserved else 0))
        for _ in range(PRICE_RISES):
            if objective.overflow(placement.names):
                budget.left = steps // 8
                self._descend_at(placement.name_price * 2)
                self.explore(NAME_PATIENCE)
                budget.left = steps // 2
        placement.name_price = NAME_TOO_MANY
        if placement.weight > weight:
            placement.restore(self.start)
            self._descend_at(NAME_TOO_MANY)

    def explore_with_restarts(self, patience: int, restarts: int) -> None:
        """Some optima differ in what several bins project at once, and no kick leads from one to another."""
        placement = self.placement
        self.explore(patience)
        best, lightest = list(placement.bin_of), placement.weight
        for _ in range(restarts):
            if lightest <= self.floor or placement.budget.spent:
                break
            placement.restore(self.start)
            self._descend_at(NAME_TOO_MANY)
            self.explore(patience)
            if placement.weight < lightest:
                best, lightest = list(placement.bin_of), placement.weight
        placement.restore(best)

    def explore(self, patience: int) -> None:
        """Goes on until `patience` kicks in a row have failed, and ends on the best placement seen."""
        placement = self.placement
        best, lightest = list(placement.bin_of), placement.weight
        current, weight = best, lightest
        failures = 0
        for kick in self.kicks:
            if lightest <= self.floor or failures >= patience or not placement.budget.spend(len(best) // 4 + 1):
                break
            failures += 1
            kick()
            self.descent.run(self.order)
            slack = self.kicks.pick(SLACK) * (lightest - self.floor) // 100
            if placement.weight <= max(weight, lightest + slack):
                current, weight = list(placement.bin_of), placement.weight
            else:
                placement.restore(current)
                self.descent.mark(settled=True)
            if weight < lightest:
                best, lightest, failures = current, weight, 0
        placement.restore(best)

    def _descend_at(self, name_price: int) -> None:
        self.placement.name_price = name_price
        self.descent.mark(settled=False)
        self.descent.run(self.order)
