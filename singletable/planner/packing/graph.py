"""Components, cliques and matchings of a conflict graph."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from singletable.planner.packing.problem import Budget, Conflicts


def components(nodes: Sequence[int], conflicts: Conflicts) -> Iterator[list[int]]:
    """The connected components of the graph on `nodes`, each in the order of `nodes`."""
    position = {node: place for place, node in enumerate(nodes)}
    unseen = set(nodes)
    for start in nodes:
        if start in unseen:
            unseen.remove(start)
            found = [start]
            for node in found:
                reached = unseen & conflicts[node]
                unseen -= reached
                found += reached
            yield sorted(found, key=position.__getitem__)


def grow_clique(start: int, candidates: Iterable[int], conflicts: Conflicts) -> list[int]:
    """`start`, and each candidate in turn that conflicts with all that were taken before it."""
    clique, common = [start], conflicts[start]
    for node in candidates:
        if node in common:
            clique.append(node)
            common &= conflicts[node]
    return clique


def largest_clique(nodes: Collection[int], conflicts: Conflicts, ceiling: int, budget: Budget) -> list[int]:
    """A largest clique, or the largest found within the budget. None is known to be larger than `ceiling`."""
    ranked = sorted(nodes, key=lambda node: (-len(conflicts[node]), node))
    best = grow_clique(ranked[0], ranked, conflicts)
    stack: list[tuple[list[int], list[int]]] = [([], ranked[::-1])]
    while stack and len(best) < ceiling:
        clique, candidates = stack[-1]
        if len(clique) > len(best):
            best = clique
        if len(clique) + len(candidates) <= len(best):
            stack.pop()
            continue
        node = candidates.pop()
        if len(conflicts[node]) >= len(best):
            if not budget.spend(len(candidates) + 1):
                break
            stack.append(([*clique, node], [other for other in candidates if other in conflicts[node]]))
    return best


def largest_matching(choices: Sequence[Collection[int]]) -> int:
    """How many of the choosers can each have a choice of their own, by augmenting paths."""
    holder: dict[int, int] = {}
    held: dict[int, int] = {}
    for first in range(len(choices)):
        wanted_by: dict[int, int] = {}
        queue = [first]
        vacant = None
        for chooser in queue:
            fresh = [choice for choice in choices[chooser] if choice not in wanted_by]
            wanted_by.update(dict.fromkeys(fresh, chooser))
            vacant = next((choice for choice in fresh if choice not in holder), None)
            if vacant is not None:
                break
            queue += [holder[choice] for choice in fresh]
        while vacant is not None:
            chooser = wanted_by[vacant]
            holder[vacant] = chooser
            held[chooser], vacant = vacant, held.get(chooser)
    return len(holder)
