"""The graph problem that the planner poses, its answer, and the budget of a search for one."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from singletable.model.limits import INCLUDED_PER_INDEX, INCLUDED_PER_TABLE
from singletable.model.table import ALL, Projection

Conflicts = Sequence[frozenset[int]]
"""For each node, the nodes that it cannot share a bin with. Symmetric."""


class KeyNode(NamedTuple):
    """A node of the conflict graph: a key that needs a GSI.

    `cost` is its dollars a month, and `excess` how much more than it needs it projects, when its GSI has a given
    projection. The search relies on neither falling as the projection widens. If they depend only on some `fields` of
    an INCLUDE, saying so saves most of the calls.

    `allowed` are the existing bins that it may join; new bins always are. It must be in `pinned`, and would rather be
    in `preferred`.
    """

    need: Projection
    cost: Callable[[Projection], float] | None
    excess: Callable[[Projection], int]
    allowed: frozenset[int]
    pinned: int | None = None
    preferred: int | None = None
    fields: frozenset[str] | None = None


class Problem(NamedTuple):
    """A graph of keys, to be put in bins. A conflict between nodes that are pinned to one bin is ignored.

    `bins` are the GSIs that are there anyway: each one's fixed projection, or None if it projects what its nodes need.
    Cost alone never opens more than `max_new` bins, or makes all the bins INCLUDE more than `max_names` names.
    """

    nodes: Sequence[KeyNode]
    conflicts: Conflicts
    bins: Sequence[Projection | None] = ()
    index_charge: float = 5
    max_new: int | None = None
    max_names: int = INCLUDED_PER_TABLE


class Packing(NamedTuple):
    """A bin for each node. Numbers in `bin_of` from len(bins) up are new bins, in the order of their first node.

    `fewest` is the least number of new bins found possible, and `proven` says that no fewer can do. `clique` is the
    largest set found of nodes that all conflict. `cost` leaves the index charges out.
    """

    bin_of: tuple[int, ...]
    new_bins: int
    fewest: int
    proven: bool
    clique: tuple[int, ...]
    cost: float


class Budget:
    """A number of steps. Searches never stop after a time, so that every machine finds the same plan."""

    __slots__ = ("left",)

    def __init__(self, steps: int) -> None:
        self.left = steps

    def spend(self, steps: int) -> bool:
        """False once the steps have run out."""
        self.left -= steps
        return self.left >= 0

    @property
    def spent(self) -> bool:
        return self.left < 0


def covering_projection(needs: Iterable[Projection]) -> Projection:
    """The narrowest projection that covers every need and that DynamoDB accepts."""
    fields: set[str] = set()
    for need in needs:
        fields.update(need.fields)
        if need.type == "ALL" or len(fields) > INCLUDED_PER_INDEX:
            return ALL
    return Projection.of(fields)
