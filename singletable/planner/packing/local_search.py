"""Improves a placement by descent, and by kicks that change what a whole bin projects.

Descent alone stalls: a bin projects ALL until its last such node leaves, and no single node pays for a new bin.
"""

from collections.abc import Callable, Iterator
from functools import partial
from random import Random

from singletable.planner.packing.objective import EVERYTHING, joined
from singletable.planner.packing.placement import Exchange, Placement

Kick = Callable[[], bool]
"""Disturbs the placement, and says whether there is anything to descend from."""


class LocalSearch:
    def __init__(self, placement: Placement, floor: int) -> None:
        """No placement weighs less than `floor`."""
        self.placement, self.floor = placement, floor
        self.objective, self.budget = placement.objective, placement.budget
        self.random = Random(0)
        self.order = list(self.objective.free)

    def descend(self) -> None:
        """Moves, swaps and Kempe chains, until none helps."""
        improved = self.placement.weight > self.floor
        while improved and not self.budget.spent:
            improved = False
            targets = self.placement.targets()
            for node in self.order:
                if self.budget.spend(1) and (exchange := self._best_exchange(node, targets)):
                    self.placement.apply(exchange)
                    targets = self.placement.targets()
                    improved = True

    def explore(self, patience: int) -> None:
        """Kicks and descends until `patience` kicks in a row have failed, and ends on the best placement seen."""
        placement = self.placement
        best, lightest = list(placement.bin_of), placement.weight
        current, weight = best, lightest
        failures = 0
        for kick in self._kicks():
            if lightest <= self.floor or failures >= patience or not self.budget.spend(len(best) // 8 + 1):
                break
            failures += 1
            if kick():
                self.descend()
            # A slightly worse placement is taken too, so that the search can cross a ridge.
            if placement.weight <= weight or self._pick(40) * (lightest - self.floor) > 200 * (
                placement.weight - lightest
            ):
                current, weight = list(placement.bin_of), placement.weight
            else:
                placement.restore(current)
            if weight < lightest:
                best, lightest, failures = current, weight, 0
        placement.restore(best)

    def _best_exchange(self, node: int, targets: list[int]) -> Exchange | None:
        placement, objective = self.placement, self.objective
        source = placement.bin_of[node]
        own, need, weights = placement.bins[source], objective.needs[node], objective.weights[node]
        weight, home = weights[own.mask], objective.homes[node]
        # Its leaving may help others: by narrowing the bin, by closing it, or by opening one that was asked for.
        wanted_out = (
            len(own.members) == 1
            or len(placement.opened) < placement.least
            or (own.needs[need] == 1 and own.mask_after((node,), ()) != own.mask)
        )
        if not wanted_out and weight == objective.floors[node] and home in (None, source):
            return None
        best, most = None, 0
        self.budget.left -= len(targets) // 2
        for target in targets:
            if target == source or not objective.admits(target, node):
                continue
            if wanted_out or target == home or weights[placement.bins[target].mask_with(need)] < weight:
                exchange = placement.chain([node], target)
                if exchange and (gain := placement.gain(exchange)) > most:
                    best, most = exchange, gain
        return best

    def _kicks(self) -> Iterator[Kick]:
        """The obvious ones for each bin, and then seeded random ones without end."""
        placement = self.placement
        for number in reversed(placement.in_use()):
            yield partial(self._narrow, number, 0)
            yield partial(self._expel, number, lambda node: self.objective.needs[node] == EVERYTHING)
        kinds = (self._open, self._close, self._replace, self._rebuild, self._drop_field, self._shake, self._swap)
        while True:
            self.order.sort(key=lambda _: self.random.random())
            yield kinds[self._pick(len(kinds))]

    def _open(self) -> bool:
        """Moves a node that is badly off to a bin of its own, for descent to fill."""
        placement, objective = self.placement, self.objective
        vacant = placement.vacant()
        if vacant is None:
            return self._shake()
        node = max(self.order[:3], key=lambda n: self._weight_of(n) - objective.floors[n])
        placement.apply(Exchange(placement.bin_of[node], vacant, [node], []))
        self._attract(vacant)
        return True

    def _close(self) -> bool:
        return self._expel(self._some_bin(), lambda _: True)

    def _replace(self) -> bool:
        self._close()
        return self._open()

    def _rebuild(self) -> bool:
        """Narrows a bin to what one or two nodes need."""
        first, second = (self.objective.needs[self.order[self._pick(len(self.order))]] for _ in range(2))
        return self._narrow(self._some_bin(), joined(first, second) if self._pick(2) else first)

    def _drop_field(self) -> bool:
        """Rids a node's bin of one thing that the node needs: ALL, or a field."""
        node, needs = self.order[0], self.objective.needs
        number = self.placement.bin_of[node]
        if needs[node] <= 0:
            return self._expel(number, lambda other: needs[other] == EVERYTHING)
        bits = [1 << place for place in range(needs[node].bit_length()) if needs[node] >> place & 1]
        return self._narrow(number, ~bits[self._pick(len(bits))])

    def _shake(self) -> bool:
        for node in self.order[: 1 + self._pick(4)]:
            self._force([node], self._some_bin())
        return True

    def _swap(self) -> bool:
        """Trades two nodes of different bins, which no move can do where the bins are full of names."""
        bin_of = self.placement.bin_of
        node = self.order[0]
        other = next((other for other in self.order if bin_of[other] != bin_of[node]), node)
        here, there = bin_of[node], bin_of[other]
        self._force([node], there)
        self._force([other], here)
        return other != node

    def _narrow(self, number: int, mask: int) -> bool:
        return self._expel(number, lambda node: bool(self.objective.needs[node] & ~mask))

    def _expel(self, number: int, unwanted: Callable[[int], bool]) -> bool:
        """Sends each unwanted node of a bin to the best other bin that sends none back."""
        placement = self.placement
        moved = False
        for node in [node for node in self.order if placement.bin_of[node] == number and unwanted(node)]:
            if placement.bin_of[node] != number:
                continue
            chains = (placement.chain([node], target) for target in placement.targets() if target != number)
            options = [chain for chain in chains if chain and not any(map(unwanted, chain.back))]
            if not options or self.budget.spent:
                return moved and not self.budget.spent and len(self.order) < 100
            placement.apply(max(options, key=placement.gain))
            moved = True
        if moved and placement.bins[number].members:
            self._attract(number)
        return moved

    def _attract(self, number: int) -> None:
        """Offers a changed bin to the nodes that are worst off, before descent can undo the change."""
        placement, floors = self.placement, self.objective.floors
        self.budget.left -= len(self.order) // 2
        for node in sorted(self.order, key=lambda node: floors[node] - self._weight_of(node)):
            if self._weight_of(node) == floors[node] or self.budget.spent:
                break
            if exchange := self._best_exchange(node, [number]):
                placement.apply(exchange)

    def _force(self, nodes: list[int], target: int) -> None:
        if self.placement.bin_of[nodes[0]] != target and (exchange := self.placement.chain(nodes, target)):
            self.placement.apply(exchange)

    def _weight_of(self, node: int) -> int:
        return self.objective.weights[node][self.placement.bins[self.placement.bin_of[node]].mask]

    def _some_bin(self) -> int:
        numbers = self.placement.in_use()
        return numbers[self._pick(len(numbers))]

    def _pick(self, below: int) -> int:
        # Only `random()` is promised to give the same numbers in every Python release.
        return int(self.random.random() * below)
