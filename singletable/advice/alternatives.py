"""The cheapest plan for each number of GSIs, were the table planned afresh."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from singletable.model.declaration import Declaration
from singletable.model.table import Projection
from singletable.planner.key_groups import KeyGroup, projection_for
from singletable.planner.packing.packer import pack_each
from singletable.planner.packing.problem import Packing
from singletable.planner.placement import KindPacking
from singletable.planner.stages import Design
from singletable.pricing.load import Load, total
from singletable.pricing.tariff import Tariff

LARGE_KEYS = 500
BRIEF_STEPS = 40_000


class Alternative(NamedTuple):
    """The cheapest plan with this many GSIs. `dollars` has no index charges; `allowed` means within `max_indexes`."""

    indexes: int
    dollars: float
    allowed: bool


def is_large(fresh: Design) -> bool:
    """Whether searching for every number of GSIs would take much longer than planning did."""
    return sum(len(packed.groups) for packed in fresh.packed) > LARGE_KEYS


def alternatives_for(
    declaration: Declaration, fresh: Design, planned: float, tariff: Tariff, *, brief: bool
) -> tuple[Alternative, ...]:
    """From the fewest GSIs up to one for each key that the planner is free to place. `fresh` costs `planned` dollars.

    A `brief` search takes fewer steps, and ends at as many GSIs as `fresh` has.
    """
    # Kinds of key share no GSI, so each changes the planned count and bill by itself.
    best = {fresh.gsi_count: planned}
    most = fresh.gsi_count
    for packed in fresh.packed:
        if not brief or packed.packing.fewest < packed.packing.new_bins:
            best = _combined(best, _PackingPricer(declaration, packed, tariff).changes(brief))
        if not brief:
            most += sum(node.pinned is None for node in packed.problem.nodes) - packed.packing.new_bins

    found: list[Alternative] = []
    for indexes in range(min(best), most + 1):
        # A key can always be split off for the price of an empty GSI.
        split = [found[-1].dollars + tariff.billed(Load())] if found else []
        dollars = min([best[indexes], *split] if indexes in best else split)
        found.append(Alternative(indexes, dollars, indexes <= declaration.max_indexes))
    return tuple(found)


def _combined(totals: dict[int, float], changes: dict[int, float]) -> dict[int, float]:
    best: dict[int, float] = {}
    for count, dollars in totals.items():
        for more, extra in changes.items():
            best[count + more] = min(dollars + extra, best.get(count + more, dollars + extra))
    return best


class _PackingPricer:
    """A pricer of other packings of the keys of one kind."""

    def __init__(self, declaration: Declaration, packed: KindPacking, tariff: Tariff) -> None:
        self._packed, self._tariff = packed, tariff
        self._sources = {group: [key.load(declaration) for key in group.keys] for group in packed.groups}
        self._load = cache(self._load_of)

    def changes(self, brief: bool) -> dict[int, float]:
        """For each number of GSIs more or fewer than planned, the dollars more or fewer."""
        groups, problem, planned = self._packed.groups, self._packed.problem, self._packed.packing
        nodes = [
            node._replace(cost=partial(self._price, group)) if node.cost else node
            for node, group in zip(problem.nodes, groups, strict=True)
        ]
        priced, dollars = problem._replace(nodes=nodes), self._dollars(planned)
        packings = (
            islice(pack_each(priced, BRIEF_STEPS), planned.new_bins - planned.fewest) if brief else pack_each(priced)
        )
        changes = {packing.new_bins - planned.new_bins: self._dollars(packing) - dollars for packing in packings}
        return changes | {0: min(0, changes.get(0, 0))}

    def _dollars(self, packing: Packing) -> float:
        fixed = dict(enumerate(self._packed.problem.bins))
        members: dict[int, list[KeyGroup]] = {number: [] for number in fixed}
        for group, number in zip(self._packed.groups, packing.bin_of, strict=True):
            members.setdefault(number, []).append(group)
        return sum(self._billed(groups, fixed.get(number)) for number, groups in members.items())

    def _billed(self, groups: Sequence[KeyGroup], fixed: Projection | None) -> float:
        projection = fixed or projection_for(groups)
        return self._tariff.billed(total(self._load(group, projection) for group in groups))

    def _price(self, group: KeyGroup, projection: Projection) -> float:
        return self._tariff.dollars(self._load(group, projection))

    def _load_of(self, group: KeyGroup, projection: Projection) -> Load:
        loads = [source.on_index(projection) for source in self._sources[group]]
        return loads[0] if len(loads) == 1 else total(loads)
