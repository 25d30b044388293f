"""Groups an entity's questions into the fewest chains, each of which one key can serve.

A key is a sequence of attributes. A question needs its `by` to be one prefix of it, and each `order` attribute to
extend that prefix by one. So questions can share a key exactly when all those sets are nested. That is a property of
pairs, which makes the minimum chain cover a minimum colouring.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from singletable.analysis.item_sets import ItemSet
from singletable.model.layout import KeyPart, names_in
from singletable.model.question import Question
from singletable.planner.packing import fewest_colours
from singletable.planner.sites import Site


@dataclass(frozen=True, eq=False)
class Frame:
    """What a pin or a collection has already decided of a derived key."""

    site: Site | None = None
    partition: tuple[KeyPart, ...] | None = None
    sort: tuple[KeyPart, ...] | None = None
    sort_prefix: str | None = None


@dataclass(frozen=True)
class Demand:
    """What one question asks of a key.

    `ends_key`: nothing may follow its order. `number_key`: its one order attribute is the whole sort key, as a Number.
    `barred`: the sites whose fixed projections lack what it reads.
    """

    question: Question
    by: frozenset[str]
    order: tuple[str, ...]
    items: ItemSet
    frame: Frame | None = None
    ends_key: bool = False
    number_key: bool = False
    barred: frozenset[Site] = frozenset()

    @cached_property
    def prefixes(self) -> list[frozenset[str]]:
        return [self.by.union(self.order[:length]) for length in range(len(self.order) + 1)]

    @cached_property
    def partition(self) -> frozenset[str] | None:
        """The attributes that the partition must have, where that is not left to the chain."""
        if self.frame and self.frame.partition:
            return frozenset(names_in(self.frame.partition))
        return self.by if self.number_key or (self.frame and self.frame.sort is not None) else None


def fewest_chains(demands: Sequence[Demand]) -> list[list[Demand]]:
    if len(demands) < 2:
        return [list(demands)] if demands else []
    conflicts = [
        frozenset(at for at, other in enumerate(demands) if other is not demand and not _can_share(demand, other))
        for demand in demands
    ]
    chains: dict[int, list[Demand]] = {}
    for demand, colour in zip(demands, fewest_colours(conflicts), strict=True):
        chains.setdefault(colour, []).append(demand)
    return list(chains.values())


def _can_share(one: Demand, other: Demand) -> bool:
    return (
        one.items == other.items
        and one.question.shards == other.question.shards
        and not (one.question.dedicated or other.question.dedicated)
        # A constant partition is hot, so it serves only the questions that ask for it.
        and bool(one.by) == bool(other.by)
        and all(ours <= theirs or theirs <= ours for ours in one.prefixes for theirs in other.prefixes)
        and _admits(one, other)
        and _admits(other, one)
    )


def _admits(host: Demand, guest: Demand) -> bool:
    if host.partition is not None and not host.partition <= guest.by:
        return False
    if host.ends_key and not guest.prefixes[-1] <= host.prefixes[-1]:
        return False
    if host.frame is None:
        return True
    if guest.frame:
        return guest.frame is host.frame and guest.number_key == host.number_key
    if host.frame.sort is not None and guest.prefixes != host.prefixes:
        return False
    return host.frame.site not in guest.barred and (host.number_key or not guest.number_key)
