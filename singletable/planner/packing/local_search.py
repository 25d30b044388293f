"""Iterated local search: descend, kick, descend again, and keep the best."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from random import Random

from singletable.planner.packing.bins import Exchange, Placement
from singletable.planner.packing.objective import EVERYTHING, NAME_TOO_MANY, in_units, joined

LEAST_NAME_PRICE = in_units(0.1)
PRICE_RISES = 16
NAME_PATIENCE = 5
SLACK = 25
"""A placement up to this many hundredths further from the floor than the best one may be the next to be kicked."""


class Descent:
    """A search by moves, swaps and Kempe chains that lighten a placement, until none is left.

    It looks at a node and a bin again only when that bin, or the node's own, has changed.
    """

    def __init__(self, placement: Placement) -> None:
        self.placement = placement
        self._seen_at = [-1] * len(placement.bin_of)

    def mark(self, *, settled: bool) -> None:
        """Says that no exchange helps as things stand, or that any may."""
        self._seen_at = [self.placement.clock if settled else -1] * len(self._seen_at)

    def run(self, order: Sequence[int], held: Collection[int] = ()) -> None:
        """`held` nodes stay where they are."""
        placement, seen_at = self.placement, self._seen_at
        bins, budget = placement.bins, placement.budget
        clock = -1
        while clock != placement.clock and budget.spend(len(order) // 2):
            clock = placement.clock
            targets = placement.targets()
            for node in order:
                since = seen_at[node]
                if since == placement.clock or node in held or budget.spent:
                    continue
                stale = bins[placement.bin_of[node]].changed_at > since
                fresh = targets if stale else [number for number in targets if bins[number].changed_at > since]
                seen_at[node] = placement.clock
                if self.improve(node, fresh, held):
                    targets = placement.targets()

    def improve(self, node: int, targets: Sequence[int], held: Collection[int] = ()) -> bool:
        """Makes the best exchange that takes the node to one of `targets`, if any helps."""
        placement, objective = self.placement, self.placement.objective
        worth = placement.worth_of_leaving(node)
        if worth <= objective.floors[node]:
            return False
        source, need, weights = placement.bin_of[node], objective.needs[node], objective.weights[node]
        placement.budget.left -= len(targets) // 2 + 1
        best: Exchange | None = None
        most = 0
        for target in targets:
            if target != source and weights[placement.bins[target].mask_with(need)] < worth:
                exchange = placement.chain(node, target)
                if exchange and (gain := placement.gain(exchange)) > most and not exchange.moves_any(held):
                    best, most = exchange, gain
        if best:
            placement.apply(best)
        return best is not None


class Kicks:
    """The disturbances that change what a whole bin projects. `order` has the free nodes, and they shuffle it.

    Descent alone stalls: a bin projects ALL until its last such node leaves, and no single node pays for a new bin.
    """

    def __init__(self, descent: Descent, order: list[int]) -> None:
        self.descent, self.order = descent, order
        self.placement = descent.placement
        self.needs = self.placement.objective.needs
        self._random = Random(0)

    def __iter__(self) -> Iterator[Callable[[], object]]:
        """The obvious ones for each bin, and then seeded random ones without end."""
        for number in reversed(self.placement.in_use()):
            yield partial(self._narrow, number, 0)
            yield partial(self._expel, number, self._needs_all)
        kinds = (self._open, self._close, self._replace, self._rebuild, self._drop_field, self._insert, self._insert)
        while True:
            self.order.sort(key=lambda _: self._random.random())
            yield kinds[self.pick(len(kinds))]

    def pick(self, below: int) -> int:
        # Only `random()` is promised to give the same numbers in every Python release.
        return int(self._random.random() * below)

    def _open(self) -> None:
        """Gives a node that is badly off a bin of its own, and fills that."""
        vacant = self.placement.vacant()
        if vacant is None:
            self._replace()
        else:
            self._settle_in(self._unlucky(), vacant)

    def _close(self) -> None:
        self._expel(self._some_bin(), lambda _: True)

    def _replace(self) -> None:
        self._close()
        vacant = self.placement.vacant()
        self._settle_in(self._unlucky(), self._some_bin() if vacant is None else vacant)

    def _insert(self) -> None:
        """Puts a node that is badly off in another bin, where others make room if its names would not fit."""
        node, number = self._unlucky(), self._some_bin()
        contents, need = self.placement.bins[number], self.needs[node]
        for other in self.order if need != EVERYTHING != contents.mask else ():
            if other in contents.members and contents.mask_with(need) == EVERYTHING and self.needs[other]:
                self._send_away(other, lambda _: False)
        self._settle_in(node, number)

    def _rebuild(self) -> None:
        """Narrows a bin to what one or two nodes need."""
        first, second = self.needs[self.order[0]], self.needs[self.order[-1]]
        self._narrow(self._some_bin(), joined(first, second) if self.pick(2) else first)

    def _drop_field(self) -> None:
        """Rids a node's bin of one thing that the node needs: ALL, or a field."""
        number, need = self.placement.bin_of[self.order[0]], self.needs[self.order[0]]
        if need > 0:
            bits = [1 << place for place in range(need.bit_length()) if need >> place & 1]
            self._narrow(number, ~bits[self.pick(len(bits))])
        else:
            self._expel(number, self._needs_all)

    def _narrow(self, number: int, mask: int) -> None:
        self._expel(number, lambda node: bool(self.needs[node] & ~mask))

    def _expel(self, number: int, unwanted: Callable[[int], bool]) -> None:
        members = self.placement.bins[number].members
        leaving = [node for node in self.order if node in members and unwanted(node)]
        if leaving and all(node not in members or self._send_away(node, unwanted) for node in leaving) and members:
            self._attract(number)

    def _send_away(self, node: int, unwanted: Callable[[int], bool]) -> bool:
        """To the best bin that sends no unwanted node back."""
        placement = self.placement
        chains = (placement.chain(node, target) for target in placement.targets() if target != placement.bin_of[node])
        options = [chain for chain in chains if chain and not any(map(unwanted, chain.back))]
        if options and not placement.budget.spent:
            placement.apply(max(options, key=placement.gain))
            return True
        return False

    def _settle_in(self, node: int, number: int) -> None:
        """Holds the node there while the others adjust, or descent would undo the move at once."""
        exchange = self.placement.chain(node, number) if self.placement.bin_of[node] != number else None
        if exchange:
            self.placement.apply(exchange)
            self._attract(number)
            self.descent.run(self.order, held=(node,))

    def _attract(self, number: int) -> None:
        """Offers a changed bin first to the nodes that are worst off."""
        placement = self.placement
        placement.budget.left -= len(self.order) // 2
        for node in sorted(self.order, key=placement.waste_of, reverse=True):
            if not placement.waste_of(node) or placement.budget.spent:
                break
            self.descent.improve(node, [number])

    def _unlucky(self) -> int:
        return max(self.order[: 1 << self.pick(4)], key=self.placement.waste_of)

    def _some_bin(self) -> int:
        numbers = self.placement.in_use()
        return numbers[self.pick(len(numbers))]

    def _needs_all(self, node: int) -> bool:
        return self.needs[node] == EVERYTHING


class LocalSearch:
    """A search that improves a placement in place. None weighs less than `floor`."""

    def __init__(self, placement: Placement, floor: int) -> None:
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
