"""Groups an entity's patterns into the fewest chains, each of which one key can serve.

A key is a sequence of attributes. A pattern needs its `by` to be one prefix of it, and each `order` attribute to
extend that prefix by one. So patterns can share a key exactly when all those sets are nested. That is a property of
pairs, which makes the minimum chain cover a minimum colouring.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from singletable.analysis.item_sets import ItemSet
from singletable.base.caching import cached
from singletable.base.grouping import grouped
from singletable.model.access_pattern import AccessPattern
from singletable.model.layout import KeyPart, names_in
from singletable.planner.indexes import PlannedIndex
from singletable.planner.packing.colouring import fewest_colours


@dataclass(frozen=True, eq=False)
class KeyConstraints:
    """The parts of a derived key that a pin or a collection has already decided."""

    index: PlannedIndex | None = None
    partition: tuple[KeyPart, ...] | None = None
    sort: tuple[KeyPart, ...] | None = None
    sort_prefix: str | None = None


@dataclass(frozen=True, eq=False)
class KeyRequirement:
    """The requirements that one pattern has of its key.

    `ends_key`: nothing may follow its order. `number_key`: its one order attribute is the whole sort key, as a Number.
    `barred`: the indexes whose fixed projections lack what it reads. `tenant` must be in the partition.
    """

    pattern: AccessPattern
    by: frozenset[str]
    order: tuple[str, ...]
    items: ItemSet
    constraints: KeyConstraints | None
    ends_key: bool
    number_key: bool
    barred: frozenset[PlannedIndex]
    tenant: str | None

    @cached
    def prefixes(self) -> list[frozenset[str]]:
        return [self.by.union(self.order[:length]) for length in range(len(self.order) + 1)]

    @cached
    def partition(self) -> frozenset[str] | None:
        """The attributes that the partition must have, where that is not left to the chain."""
        if self.constraints and self.constraints.partition:
            return frozenset(names_in(self.constraints.partition))
        return self.by if self.number_key or (self.constraints and self.constraints.sort is not None) else None


def fewest_chains(requirements: Sequence[KeyRequirement]) -> list[list[KeyRequirement]]:
    if len(requirements) < 2:
        return [list(requirements)] if requirements else []
    conflicts = [
        frozenset(at for at, other in enumerate(requirements) if other is not one and not _can_share(one, other))
        for one in requirements
    ]
    colour_of = dict(zip(requirements, fewest_colours(conflicts), strict=True))
    return list(grouped(requirements, lambda one: colour_of[one]).values())


def _can_share(one: KeyRequirement, other: KeyRequirement) -> bool:
    return (
        one.items == other.items
        and one.pattern.shards == other.pattern.shards
        and not (one.pattern.dedicated or other.pattern.dedicated)
        # A constant partition is hot, so it serves only the patterns that ask for it.
        and bool(one.by) == bool(other.by)
        and all(ours <= theirs or theirs <= ours for ours in one.prefixes for theirs in other.prefixes)
        and _admits(one, other)
        and _admits(other, one)
    )


def _admits(one: KeyRequirement, other: KeyRequirement) -> bool:
    if one.partition is not None and not one.partition <= other.by:
        return False
    if one.tenant and one.tenant not in (other.by if other.partition is None else other.partition):
        return False
    if one.ends_key and not other.prefixes[-1] <= one.prefixes[-1]:
        return False
    if one.constraints is None:
        return True
    if other.constraints:
        return other.constraints is one.constraints and other.number_key == one.number_key
    if one.constraints.sort is not None and other.prefixes != one.prefixes:
        return False
    return one.constraints.index not in other.barred and (one.number_key or not other.number_key)
