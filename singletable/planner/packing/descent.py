"""Moves, swaps and Kempe chains that lighten a placement, until none is left."""

from collections.abc import Collection, Sequence

from singletable.planner.packing.placement import Exchange, Placement


class Descent:
    """It looks at a node and a bin again only when that bin, or the node's own, has changed."""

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
