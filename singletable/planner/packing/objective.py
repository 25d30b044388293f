"""A problem restated in integers: projections as bit masks, and the ranked objective as one weight."""

from collections.abc import Iterable
from functools import reduce
from operator import or_

from singletable.model.limits import INCLUDED_PER_INDEX
from singletable.model.table import ALL, Projection
from singletable.planner.packing.colouring import Choices
from singletable.planner.packing.problem import KeyNode, Problem

EVERYTHING = -1
"""The mask of ALL. It has every bit set, so union and inclusion need no special case."""

# Each unit outweighs any total of those below it. A node outside its preferred bin weighs 1.
EXCESS = 1 << 20
BIN = 1 << 56
NANODOLLAR = 1 << 76
NAME_TOO_MANY = 1 << 200
BIN_TOO_FEW = 1 << 240


def joined(mask: int, other: int) -> int:
    mask |= other
    return EVERYTHING if mask.bit_count() > INCLUDED_PER_INDEX else mask


def union(masks: Iterable[int]) -> int:
    return joined(reduce(or_, masks, 0), 0)


def names_in(mask: int) -> int:
    return 0 if mask < 0 else mask.bit_count()


def in_units(dollars: float) -> int:
    return round(dollars * 1e9) * NANODOLLAR


class Masks:
    """A translation between projections and masks, with a bit for each field."""

    def __init__(self) -> None:
        self._bits: dict[str, int] = {}
        self._projections = {EVERYTHING: ALL}

    def of(self, projection: Projection) -> int:
        if projection.type == "ALL":
            return EVERYTHING
        return sum(self._bits.setdefault(field, 1 << len(self._bits)) for field in projection.fields)

    def of_known(self, fields: Iterable[str]) -> int:
        return sum([self._bits.get(field, 0) for field in fields])

    def projection(self, mask: int) -> Projection:
        if mask not in self._projections:
            self._projections[mask] = Projection.of(field for field, bit in self._bits.items() if mask & bit)
        return self._projections[mask]


class Weights(dict[int, int]):
    """One node's weight under each projection, worked out when first asked for."""

    __slots__ = ("_masks", "_node", "_relevant")

    def __init__(self, node: KeyNode, masks: Masks) -> None:
        self._node, self._masks = node, masks
        self._relevant = EVERYTHING if node.fields is None else masks.of_known(node.fields)

    def __missing__(self, mask: int) -> int:
        if mask > 0 and mask & self._relevant != mask:
            self[mask] = weight = self[mask & self._relevant]
            return weight
        node, projection = self._node, self._masks.projection(mask)
        self[mask] = weight = node.excess(projection) * EXCESS + (in_units(node.cost(projection)) if node.cost else 0)
        return weight


class Objective:
    """A problem in integers. `floors` has the least that each node can weigh. `order` has the widest needs first."""

    def __init__(self, problem: Problem) -> None:
        nodes = problem.nodes
        self.masks = Masks()
        self.needs = [joined(self.masks.of(node.need), 0) for node in nodes]
        self.fixed = {number: self.masks.of(fixed) for number, fixed in enumerate(problem.bins) if fixed is not None}
        self.weights = [Weights(node, self.masks) for node in nodes]
        self.choices = _choices(problem)
        self.conflicts, self.existing = self.choices.conflicts, self.choices.existing
        self.lists, self.pinned = self.choices.lists, self.choices.pinned
        self.preferred = [one.preferred if one.preferred in self.lists[at] else None for at, one in enumerate(nodes)]
        self.order = sorted(range(len(nodes)), key=lambda node: (self.needs[node] >= 0, -names_in(self.needs[node])))
        self.free = [node for node in self.order if node not in self.pinned]
        self.floors = [self._floor(node) for node in range(len(nodes))]
        self.priced = any(node.cost for node in nodes)
        self.charge = BIN + in_units(problem.index_charge)
        self.max_names = problem.max_names

    def overflow(self, names: int) -> int:
        """Past the table's limit on names some index falls back to ALL, which undoes what its narrowness saved."""
        return names - self.max_names if self.priced and names > self.max_names else 0

    def admits(self, number: int, node: int) -> bool:
        return number in self.lists[node] if number < self.existing else node not in self.pinned

    def away(self, node: int, number: int) -> bool:
        return self.preferred[node] not in (None, number)

    def _floor(self, node: int) -> int:
        need, weights = self.needs[node], self.weights[node]
        if node in self.pinned:
            return weights[self.fixed.get(self.lists[node][0], need)]
        narrower = [self.fixed[b] for b in self.lists[node] if b in self.fixed and need & ~self.fixed[b]]
        return min(weights[mask] for mask in (need, *narrower))


def _choices(problem: Problem) -> Choices:
    pinned_in: dict[int, set[int]] = {}
    for number, node in enumerate(problem.nodes):
        if node.pinned is not None:
            pinned_in.setdefault(node.pinned, set()).add(number)
    conflicts = list(problem.conflicts)
    lists: list[tuple[int, ...]] = []
    for number, node in enumerate(problem.nodes):
        if node.pinned is None:
            usable = [b for b in sorted(node.allowed) if conflicts[number].isdisjoint(pinned_in.get(b, frozenset()))]
            lists.append(tuple(sorted(usable, key=lambda b: b != node.preferred)))
        else:
            conflicts[number] -= pinned_in[node.pinned]
            lists.append((node.pinned,))
    return Choices(conflicts, len(problem.bins), lists, frozenset().union(*pinned_in.values()))
