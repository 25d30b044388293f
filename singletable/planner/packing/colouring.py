"""The fewest new bins: an exact list colouring, by first fit, a clique bound, and DSATUR with backtracking."""

from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

from singletable.planner.packing.graph import components, grow_clique, largest_clique, largest_matching
from singletable.planner.packing.problem import Budget, Conflicts

COLOURING_STEPS = 3_000_000
CLIQUE_STEPS = 200_000


class Choices(NamedTuple):
    """A list-colouring problem. Colours below `existing` are free of charge, and `lists` says which of them each node
    may take, in order of preference. A pinned node takes the only one on its list, which no neighbour's list has."""

    conflicts: Conflicts
    existing: int
    lists: Sequence[tuple[int, ...]]
    pinned: frozenset[int] = frozenset()


class Colouring(NamedTuple):
    """A colour for each node. `proven` says that no fewer new colours can do."""

    colour_of: list[int]
    new_colours: int
    proven: bool
    clique: tuple[int, ...]


def fewest_colours(conflicts: Conflicts) -> tuple[int, ...]:
    """A colouring with the fewest colours that the step budget finds, numbered in the order of their first node."""
    found = colour(Choices(conflicts, 0, [()] * len(conflicts)), range(len(conflicts)))
    return renumbered(found.colour_of, 0)


def renumbered(colour_of: Sequence[int], existing: int) -> tuple[int, ...]:
    numbers = {colour: colour for colour in range(existing)}
    return tuple([numbers.setdefault(colour, len(numbers)) for colour in colour_of])


def colour(choices: Choices, order: Sequence[int]) -> Colouring:
    """Where first fit in `order` is good enough for a component, it keeps those colours."""
    colour_of: dict[int, int] = {}
    clique: list[int] = []
    at_least = 0
    clique_budget = Budget(CLIQUE_STEPS)
    connected = list(components(order, choices.conflicts))
    for component in connected:
        fitted = _first_fit(choices, component, {})
        colour_of.update(fitted)
        used = len(set(fitted.values()))
        if used > len(clique) or _new_colours(choices, fitted) > at_least:
            found = largest_clique(component, choices.conflicts, used, clique_budget)
            at_least = max(at_least, _forced_by(choices, found))
            clique = max(clique, found, key=len)

    budget = Budget(COLOURING_STEPS)
    enough = at_least
    for component in connected:
        used = _new_colours(choices, {node: colour_of[node] for node in component})
        while used > enough and (better := _colour_with(choices, component, used - 1, budget)):
            colour_of.update(better)
            used = _new_colours(choices, better)
        if used > enough:
            enough = used
            at_least = at_least if budget.spent else used
    return Colouring([colour_of[node] for node in range(len(order))], enough, enough == at_least, tuple(sorted(clique)))


def _new_colours(choices: Choices, colour_of: dict[int, int]) -> int:
    return max(0, max(colour_of.values()) + 1 - choices.existing)


def _forced_by(choices: Choices, clique: Sequence[int]) -> int:
    """The new colours that a clique needs, once as many of its nodes as can be have an existing one."""
    return len(clique) - largest_matching([choices.lists[node] for node in clique])


def _first_fit(choices: Choices, nodes: Sequence[int], colour_of: dict[int, int]) -> dict[int, int]:
    """Adds `nodes` to a partial colouring."""
    members: dict[int, set[int]] = {}
    for node, taken in colour_of.items():
        members.setdefault(taken, set()).add(node)
    for node in nodes:
        neighbours = choices.conflicts[node]
        for taken in chain(choices.lists[node], count(choices.existing)):
            if taken not in members or neighbours.isdisjoint(members[taken]):
                members.setdefault(taken, set()).add(node)
                colour_of[node] = taken
                break
    return colour_of


def _colour_with(choices: Choices, component: list[int], new: int, budget: Budget) -> dict[int, int] | None:
    """A colouring with at most `new` new colours. None if there is none, or if the budget has run out."""
    core, easy = _peel(choices, component, new)
    colour_of: dict[int, int] = {}
    for piece in components(core, choices.conflicts):
        found = None if _overfull(choices, piece, new, budget) else _Dsatur(choices, piece, new).search(budget)
        if found is None:
            return None
        colour_of.update(found)
    return _first_fit(choices, easy, colour_of)


def _peel(choices: Choices, component: list[int], new: int) -> tuple[list[int], list[int]]:
    """Splits off the nodes that have more colours than neighbours, in an order in which first fit cannot fail them."""
    left = set(component) - choices.pinned
    slack = {node: len(choices.lists[node]) + new - len(choices.conflicts[node] & left) for node in left}
    easy = [node for node in component if node in choices.pinned or slack[node] > 0]
    left.difference_update(easy)
    for node in easy:
        if node not in choices.pinned:
            for neighbour in sorted(choices.conflicts[node] & left):
                slack[neighbour] += 1
                if slack[neighbour] > 0:
                    left.remove(neighbour)
                    easy.append(neighbour)
    return [node for node in component if node in left], easy[::-1]


def _overfull(choices: Choices, piece: list[int], new: int, budget: Budget) -> bool:
    """Looks for a clique with too few colours between its nodes, which backtracking takes factorial time to see."""
    ranked = sorted(piece, key=lambda node: len(choices.lists[node]))
    covered: set[int] = set()
    for node in ranked:
        if node not in covered and budget.spend(len(piece)):
            clique = grow_clique(node, ranked, choices.conflicts)
            if _forced_by(choices, clique) > new:
                return True
            covered.update(clique)
    return False


class _Dsatur:
    """A backtracking search that colours the node with the fewest colours left, and tries one unused new colour."""

    def __init__(self, choices: Choices, nodes: list[int], new: int) -> None:
        inside = frozenset(nodes)
        self.neighbours = {node: choices.conflicts[node] & inside for node in nodes}
        self.first_new = choices.existing
        fresh = range(choices.existing, choices.existing + new)
        self.open = {node: {*choices.lists[node], *fresh} for node in nodes}
        self.waiting = sorted(nodes, key=lambda node: -len(self.neighbours[node]))
        self.colour_of: dict[int, int] = {}

    def search(self, budget: Budget) -> dict[int, int] | None:
        stack = [self._branches(self.first_new)]
        while stack and budget.spend(len(self.waiting) + 10):
            unused = next(stack[-1], None)
            if unused is None:
                stack.pop()
            elif self.waiting:
                stack.append(self._branches(unused))
            else:
                return self.colour_of
        return None

    def _branches(self, unused: int) -> Iterator[int]:
        """Gives the next node each colour in turn, yielding the first new colour that is then unused."""
        left = [len(self.open[node]) for node in self.waiting]
        place = left.index(min(left))
        node = self.waiting.pop(place)
        for taken in sorted(self.open[node]):
            if taken > unused:
                break
            losers = [neighbour for neighbour in self.neighbours[node] if taken in self.open[neighbour]]
            for neighbour in losers:
                self.open[neighbour].remove(taken)
            self.colour_of[node] = taken
            yield max(unused, taken + 1)
            for neighbour in losers:
                self.open[neighbour].add(taken)
        self.waiting.insert(place, node)
