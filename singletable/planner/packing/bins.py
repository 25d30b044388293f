"""Nodes in bins, with the total weight kept up to date as they move."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from singletable.base.grouping import grouped
from singletable.planner.packing.objective import BIN_TOO_FEW, NAME_TOO_MANY, Objective, joined, names_in, union
from singletable.planner.packing.problem import Budget


class Exchange(NamedTuple):
    """A trade of nodes: `there` go from the bin `source` to the bin `target`, and `back` come the other way."""

    source: int
    target: int
    there: list[int]
    back: list[int]

    def moves_any(self, nodes: Collection[int]) -> bool:
        return any(node in self.there or node in self.back for node in nodes)


class BinContents:
    """One bin. `needs` counts its members by their need, and `weight` is their sum under `mask`."""

    __slots__ = ("_weight_under", "changed_at", "fixed", "mask", "members", "needs", "objective", "weight")

    def __init__(self, objective: Objective, fixed: int | None) -> None:
        self.objective, self.fixed = objective, fixed
        self.members: set[int] = set()
        self.needs: dict[int, int] = {}
        self.mask = fixed or 0
        self.weight = 0
        self.changed_at = 0
        self._weight_under: dict[int, int] = {}

    def mask_with(self, need: int) -> int:
        return self.mask if self.fixed is not None else joined(self.mask, need)

    def mask_after(self, leaving: Sequence[int], coming: Sequence[int]) -> int:
        if self.fixed is not None:
            return self.fixed
        needs, mask = self.objective.needs, self.mask
        left: dict[int, int] = {}
        for node in leaving:
            need = needs[node]
            left[need] = left.get(need, self.needs[need]) - 1
        if 0 in left.values():
            mask = union(self.needs.keys() - [need for need, count in left.items() if not count])
        for node in coming:
            mask = joined(mask, needs[node])
        return mask

    def after(self, leaving: Sequence[int], coming: Sequence[int], budget: Budget) -> tuple[int, int]:
        """The mask and the weight that it would have."""
        mask, weight, weights = self.mask_after(leaving, coming), self.weight, self.objective.weights
        if mask != self.mask:
            budget.left -= len(self.members) // 2
            if mask not in self._weight_under:
                self._weight_under[mask] = sum([weights[node][mask] for node in self.members])
            weight = self._weight_under[mask]
        for node in leaving:
            weight -= weights[node][mask]
        for node in coming:
            weight += weights[node][mask]
        return mask, weight

    def change(self, leaving: Sequence[int], coming: Sequence[int], budget: Budget) -> None:
        self.mask, self.weight = self.after(leaving, coming, budget)
        self._weight_under.clear()
        self.members.difference_update(leaving)
        self.members.update(coming)
        needs = self.objective.needs
        for node in coming:
            self.needs[needs[node]] = self.needs.get(needs[node], 0) + 1
        for node in leaving:
            self.needs[needs[node]] -= 1
            if not self.needs[needs[node]]:
                del self.needs[needs[node]]


class Placement:
    """A bin for each node, never in conflict. It may use up to `most` new bins, and should use at least `least`.

    `names` counts those that its bins INCLUDE, and each one past the limit weighs `name_price`.
    """

    def __init__(self, objective: Objective, bin_of: Sequence[int], least: int, most: int, budget: Budget) -> None:
        self.objective, self.least, self.most, self.budget = objective, least, most, budget
        self.bin_of = list(bin_of)
        self.clock = 0
        self.bins = [BinContents(objective, objective.fixed.get(number)) for number in range(objective.existing + most)]
        members = grouped(range(len(bin_of)), lambda node: bin_of[node])
        for number, nodes in members.items():
            self.bins[number].change((), nodes, budget)
        self.opened = {number for number in members if number >= objective.existing}
        self.away = sum(objective.away(node, number) for node, number in enumerate(bin_of))
        self.names = sum(names_in(contents.mask) for contents in self.bins)
        self.name_price = NAME_TOO_MANY

    @property
    def weight(self) -> int:
        nodes = sum(self.bins[number].weight for number in self.in_use()) + self.away
        return nodes + self._charges(len(self.opened)) + self._cost_of_names(0)

    def waste_of(self, node: int) -> int:
        """How much more the node weighs than it would in a bin of its own."""
        return self.objective.weights[node][self.bins[self.bin_of[node]].mask] - self.objective.floors[node]

    def worth_of_leaving(self, node: int) -> int:
        """How much lighter it would be without the node, whose bin may narrow or close."""
        number = self.bin_of[node]
        own = self.bins[number]
        worth = self.objective.weights[node][own.mask]
        if own.needs[self.objective.needs[node]] == 1:
            self.budget.left -= 2
            mask, weight = own.after((node,), (), self.budget)
            more = names_in(mask) - names_in(own.mask)
            worth = own.weight - weight + self._cost_of_names(0) - self._cost_of_names(more)
        if len(own.members) == 1 and number in self.opened:
            worth += self.objective.charge
        return worth + self.objective.away(node, number)

    def in_use(self) -> list[int]:
        return [*range(self.objective.existing), *sorted(self.opened)]

    def vacant(self) -> int | None:
        """An empty new bin, if another may be opened."""
        numbers = range(self.objective.existing, len(self.bins))
        return next((number for number in numbers if number not in self.opened), None)

    def targets(self) -> list[int]:
        vacant = self.vacant()
        return self.in_use() if vacant is None else [*self.in_use(), vacant]

    def chain(self, first: int, target: int) -> Exchange | None:
        """The least exchange that takes a node to `target` without a conflict (a Kempe chain), if allowed."""
        source = self.bin_of[first]
        exchange = Exchange(source, target, [first], [])
        conflicts, admits = self.objective.conflicts, self.objective.admits
        seen = {first}
        queue = [first]
        for node in queue:
            self.budget.left -= 1
            going, side = (target, exchange.back) if self.bin_of[node] == source else (source, exchange.there)
            if not admits(going, node):
                return None
            displaced = (conflicts[node] & self.bins[going].members) - seen
            seen |= displaced
            side += displaced
            queue += displaced
        return exchange

    def gain(self, exchange: Exchange) -> int:
        """How much lighter the exchange would make it."""
        source, target, there, back = exchange.source, exchange.target, exchange.there, exchange.back
        giver, taker = self.bins[source], self.bins[target]
        self.budget.left -= 4
        giver_mask, giver_weight = giver.after(there, back, self.budget)
        taker_mask, taker_weight = taker.after(back, there, self.budget)
        gain = giver.weight + taker.weight - giver_weight - taker_weight - self._more_away(exchange)
        if giver_mask != giver.mask or taker_mask != taker.mask:
            more = names_in(giver_mask) + names_in(taker_mask) - names_in(giver.mask) - names_in(taker.mask)
            gain += self._cost_of_names(0) - self._cost_of_names(more)
        closes = source in self.opened and not back and len(there) == len(giver.members)
        opens = target >= self.objective.existing and not taker.members
        if opens != closes:
            gain += self._charges(len(self.opened)) - self._charges(len(self.opened) + opens - closes)
        return gain

    def apply(self, exchange: Exchange) -> None:
        self.away += self._more_away(exchange)
        self._change(exchange.source, exchange.there, exchange.back)
        self._change(exchange.target, exchange.back, exchange.there)

    def open_up_to(self, new_bins: int) -> None:
        """Gives the nodes that are worst off bins of their own, until that many are open."""
        for node in sorted(self.objective.free, key=self.waste_of, reverse=True):
            source, vacant = self.bin_of[node], self.vacant()
            if vacant is None or len(self.opened) >= new_bins:
                return
            if source not in self.opened or len(self.bins[source].members) > 1:
                self.apply(Exchange(source, vacant, [node], []))

    def restore(self, bin_of: Sequence[int]) -> None:
        changes: dict[int, tuple[list[int], list[int]]] = {}
        for node, (now, then) in enumerate(zip(self.bin_of, bin_of, strict=True)):
            if now != then:
                changes.setdefault(now, ([], []))[0].append(node)
                changes.setdefault(then, ([], []))[1].append(node)
                self.away += self.objective.away(node, then) - self.objective.away(node, now)
        for number, (leaving, coming) in changes.items():
            self._change(number, leaving, coming)

    def _change(self, number: int, leaving: Sequence[int], coming: Sequence[int]) -> None:
        self.clock += 1
        self.bins[number].changed_at = self.clock
        self.names -= names_in(self.bins[number].mask)
        self.bins[number].change(leaving, coming, self.budget)
        self.names += names_in(self.bins[number].mask)
        for node in coming:
            self.bin_of[node] = number
        if number >= self.objective.existing and self.bins[number].members:
            self.opened.add(number)
        else:
            self.opened.discard(number)

    def _more_away(self, exchange: Exchange) -> int:
        source, target, preferred = exchange.source, exchange.target, self.objective.preferred
        if source >= self.objective.existing <= target:
            return 0
        there = sum((preferred[node] == source) - (preferred[node] == target) for node in exchange.there)
        return there + sum((preferred[node] == target) - (preferred[node] == source) for node in exchange.back)

    def _cost_of_names(self, more: int) -> int:
        return self.name_price * self.objective.overflow(self.names + more)

    def _charges(self, opened: int) -> int:
        return self.objective.charge * opened + BIN_TOO_FEW * max(0, self.least - opened)
