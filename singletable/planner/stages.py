"""The planner's stages in order. Each is a function from one immutable record to the next.

initial_indexes      -> Indexes        what the schema declares and the lock holds
assign_keys          -> AssignedKeys   a key for each pattern: one that exists, else a derived one
group_keys           -> Groups         the keys that must go to one index together
keep_locked_indexes  -> KeptGroups     locked keys stay where they are stored, if they may
place_groups         -> PlacedGroups   the others are packed onto the fewest or cheapest GSIs
assemble             -> Layout         the table with its projections, the entities' keys, and the reads
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from singletable.model.declaration import Declaration
from singletable.model.layout import Layout
from singletable.model.table import ALL
from singletable.planner.assembly import assemble
from singletable.planner.assignment import assign_keys
from singletable.planner.entity_keys import Refusal
from singletable.planner.indexes import initial_indexes
from singletable.planner.key_groups import group_keys
from singletable.planner.locked_indexes import COST_TOLERANCE, keep_locked_indexes
from singletable.planner.placement import KindPacking, place_groups
from singletable.planner.reasons import index_reason


class Design(NamedTuple):
    """The planner's result. `monthly_cost` is the secondary keys', without index charges; None without a workload."""

    layout: Layout
    refusals: Sequence[Refusal]
    reason: str
    monthly_cost: float | None
    packed: Sequence[KindPacking]


def design(
    declaration: Declaration,
    locked: Layout | None = None,
    *,
    dropped: Collection[str] = (),
    rederive: Collection[str] = (),
    repack: bool = False,
) -> Design:
    """Keeps what `locked` holds, except the derived keys of the entities in `rederive` and, with `repack`, the GSI
    that each key is on. No new GSI gets a name that is in `dropped`."""
    indexes = initial_indexes(declaration, locked, dropped)
    assigned = assign_keys(declaration, indexes, locked, rederive)
    groups = group_keys(declaration, assigned.secondary_keys)
    kept = keep_locked_indexes(groups, assigned.indexes, locked, repack=repack)
    placed = place_groups(declaration, kept)
    layout = assemble(declaration, assigned.table_keys, placed, locked)

    projections = {index.name: index.projection for index in layout.table.indexes}
    costs = [group.cost(projections.get(placed.index_of[group].name, ALL)) for group in kept.groups if group.cost]
    reason = index_reason(layout, placed.packed, locked)
    return Design(layout, assigned.refusals, reason, sum(costs) if costs else None, placed.packed)


def repacked(
    kept: Design,
    declaration: Declaration,
    locked: Layout,
    *,
    dropped: Collection[str] = (),
    fresh: Design | None = None,
) -> Design:
    """Gives up what `locked` holds where that lowers the objective or saves keys. Else returns `kept`.

    `fresh` is the design without a lock, where the caller has it.
    """
    fresh = fresh or design(declaration)
    if is_best(kept.layout, fresh):
        return kept
    rederive = _with_spare_keys(kept.layout, fresh.layout)
    moved = design(declaration, locked, dropped=dropped, rederive=rederive, repack=True)
    return moved if _is_better(moved, kept, declaration.index_charge) else kept


def is_best(layout: Layout, fresh: Design) -> bool:
    """Whether it is plain, without packing again, that a repack would gain nothing.

    Without a workload only counts matter, and no plan has fewer GSIs than one entity has keys in.
    """
    if layout == fresh.layout:
        return True
    gsis = {index.name for index in layout.table.global_indexes}
    reads = {(one.pattern.entity, one.index) for one in layout.access_paths.values() if one.index in gsis}
    fewest = max(Counter(entity for entity, _ in reads).values(), default=0)
    is_fewest = len(gsis) == fewest <= len(fresh.layout.table.global_indexes)
    return fresh.monthly_cost is None and is_fewest and not _with_spare_keys(layout, fresh.layout)


def _with_spare_keys(layout: Layout, fresh: Layout) -> set[str]:
    return {name for name, entity in layout.entities.items() if len(fresh.entities[name].keys) < len(entity.keys)}


def _is_better(one: Design, other: Design, index_charge: float) -> bool:
    def size(design: Design) -> tuple[int, int]:
        return len(design.layout.table.global_indexes), sum(len(e.keys) for e in design.layout.entities.values())

    if one.monthly_cost is None or other.monthly_cost is None:
        return size(one) < size(other)
    ours = one.monthly_cost + index_charge * len(one.layout.table.global_indexes)
    theirs = other.monthly_cost + index_charge * len(other.layout.table.global_indexes)
    return ours * COST_TOLERANCE < theirs or (ours <= theirs and size(one) < size(other))
