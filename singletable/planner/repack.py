"""Whether a locked layout can be bettered, and the design that does so.

Without a workload only counts matter, and no design has fewer GSIs than one entity has keys in. That lower bound
often shows, without packing, that there is nothing to gain.
"""

from collections import Counter
from collections.abc import Collection

from singletable.base.grouping import grouped
from singletable.base.wording import counted, listed
from singletable.model.declaration import Declaration
from singletable.model.layout import Layout
from singletable.planner.assignment import assign_keys
from singletable.planner.indexes import initial_indexes
from singletable.planner.locked_indexes import COST_TOLERANCE
from singletable.planner.stages import Design, design
from singletable.pricing.load import has_numbers

MANY_PATTERNS = 500
"""Up to so many, a whole fresh design is quick, and its reason is the one that the user saw before locking."""


def repacked(
    kept: Design, fresh: Design, declaration: Declaration, locked: Layout, dropped: Collection[str] = ()
) -> Design:
    """Gives up what `locked` holds where that lowers the objective or saves keys. Else returns `kept`.

    `kept` is the design under the lock, and `fresh` the one without it.
    """
    if is_best(kept.layout, fresh):
        return kept
    rederive = _with_spare_keys(kept.layout, fresh.layout)
    moved = design(declaration, locked, dropped=dropped, rederive=rederive, repack=True)
    return moved if _is_better(moved, kept, declaration.index_charge) else kept


def is_best(layout: Layout, fresh: Design) -> bool:
    """Whether it is plain, without packing again, that a repack would gain nothing."""
    if layout == fresh.layout:
        return True
    gsis = {index.name for index in layout.table.global_indexes}
    reads = {(one.pattern.entity, one.index) for one in layout.access_paths.values() if one.index in gsis}
    fewest = max(Counter(entity for entity, _ in reads).values(), default=0)
    is_fewest = len(gsis) == fewest <= fresh.gsi_count
    return fresh.monthly_cost is None and is_fewest and not _with_spare_keys(layout, fresh.layout)


def why_minimal(declaration: Declaration, layout: Layout) -> str | None:
    """Why no design has fewer GSIs or keys, or None if it takes a fresh design to tell."""
    if len(layout.access_paths) <= MANY_PATTERNS or any(map(has_numbers, declaration.entities.values())):
        return None
    assigned = assign_keys(declaration, initial_indexes(declaration, None, ()), None, ())
    if assigned.refusals or any(key.index for key in assigned.secondary_keys):
        return None
    needed = grouped(assigned.secondary_keys, lambda key: key.entity.name)
    most = max(needed.values(), key=len, default=[])
    has_spare_keys = any(len(entity.keys) > len(needed.get(name, ())) for name, entity in layout.entities.items())
    if has_spare_keys or not 0 < len(most) == len(layout.table.global_indexes):
        return None
    need = f"The keys need {counted(len(most), 'GSI')}"
    if len(most) == 1:
        return f"{need}, and all can share it."
    names = listed(sorted(min(pattern.name for pattern in key.patterns) for key in most), most=40)
    return f"{need}: {names} cannot share one, since an item has only one key in a GSI."


def _with_spare_keys(layout: Layout, fresh: Layout) -> set[str]:
    return {name for name, entity in layout.entities.items() if len(fresh.entities[name].keys) < len(entity.keys)}


def _is_better(one: Design, other: Design, index_charge: float) -> bool:
    is_smaller = (one.gsi_count, one.key_count) < (other.gsi_count, other.key_count)
    if one.monthly_cost is None or other.monthly_cost is None:
        return is_smaller
    ours = one.monthly_cost + index_charge * one.gsi_count
    theirs = other.monthly_cost + index_charge * other.gsi_count
    return ours * COST_TOLERANCE < theirs or (ours <= theirs and is_smaller)
