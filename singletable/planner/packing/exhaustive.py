"""The lightest placement of a small problem, by branch and bound."""

from singletable.planner.packing.objective import NAME_TOO_MANY, Objective, joined, names_in, union
from singletable.planner.packing.problem import Budget


class ExhaustiveSearch:
    """A search for a placement lighter than `weight`. It recurses as deep as there are free nodes, which are few."""

    def __init__(self, objective: Objective, weight: int, budget: Budget) -> None:
        self.objective, self.weight, self.budget = objective, weight, budget
        self.best: list[int] | None = None
        self.bin_of = [
            objective.lists[node][0] if node in objective.pinned else -1 for node in range(len(objective.needs))
        ]
        self.members: list[set[int]] = [set() for _ in range(objective.existing)]
        for node in objective.pinned:
            self.members[self.bin_of[node]].add(node)
        self.masks = [
            objective.fixed.get(number, union(objective.needs[node] for node in nodes))
            for number, nodes in enumerate(self.members)
        ]

    def run(self, least: int, most: int) -> None:
        """Tries each number of new bins in turn. Afterwards `best` is optimal, unless the budget is spent."""
        objective = self.objective
        pinned = sum(objective.weights[node][self.masks[self.bin_of[node]]] for node in objective.pinned)
        for new_bins in range(least, most + 1):
            self._place(objective.free, new_bins, pinned + objective.charge * new_bins)

    def _place(self, waiting: list[int], unopened: int, weight: int) -> None:
        if len(waiting) < unopened or not self.budget.spend(len(waiting) * (len(self.masks) + 1)):
            return
        if not waiting:
            weight += NAME_TOO_MANY * self.objective.overflow(sum(map(names_in, self.masks)))
            if weight < self.weight:
                self.best, self.weight = list(self.bin_of), weight
            return
        options = [self._options(node, unopened) for node in waiting]
        if not all(options) or weight + sum(min(choices)[0] for choices in options) >= self.weight:
            return
        forced = next((place for place, choices in enumerate(options) if len(choices) == 1), 0)
        node, rest = waiting[forced], waiting[:forced] + waiting[forced + 1 :]
        for own, number, mask in sorted(options[forced]):
            self.bin_of[node] = number
            if number == len(self.masks):
                self.masks.append(mask)
                self.members.append({node})
                self._place(rest, unopened - 1, weight + own)
                del self.masks[-1], self.members[-1]
            else:
                self._join(node, number, mask, rest, unopened, weight + own)

    def _join(self, node: int, number: int, mask: int, rest: list[int], unopened: int, weight: int) -> None:
        before, members, weights = self.masks[number], self.members[number], self.objective.weights
        if mask != before:
            weight += sum(weights[member][mask] - weights[member][before] for member in members)
        self.masks[number] = mask
        members.add(node)
        self._place(rest, unopened, weight)
        members.remove(node)
        self.masks[number] = before

    def _options(self, node: int, unopened: int) -> list[tuple[int, int, int]]:
        """For each bin that the node can join: its own weight there, the bin, and the bin's mask then."""
        objective = self.objective
        need, weights, neighbours = objective.needs[node], objective.weights[node], objective.conflicts[node]
        options = []
        for number in (*objective.lists[node], *range(objective.existing, len(self.masks))):
            if neighbours.isdisjoint(self.members[number]):
                mask = self.masks[number] if number in objective.fixed else joined(self.masks[number], need)
                options.append((weights[mask] + objective.away(node, number), number, mask))
        if unopened:
            options.append((weights[need] + objective.away(node, len(self.masks)), len(self.masks), need))
        return options
