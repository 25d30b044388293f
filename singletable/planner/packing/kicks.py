"""Disturbances that change what a whole bin projects.

Descent alone stalls: a bin projects ALL until its last such node leaves, and no single node pays for a new bin.
"""

from collections.abc import Callable, Iterator
from functools import partial
from random import Random

from singletable.planner.packing.descent import Descent
from singletable.planner.packing.objective import EVERYTHING, joined

Kick = Callable[[], object]


class Kicks:
    """`order` has the free nodes, and is shuffled for each random kick."""

    def __init__(self, descent: Descent, order: list[int]) -> None:
        self.descent, self.order = descent, order
        self.placement = descent.placement
        self.needs = self.placement.objective.needs
        self._random = Random(0)

    def __iter__(self) -> Iterator[Kick]:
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
