"""Shows, without packing, that a large locked layout cannot be bettered."""

from singletable.base.grouping import grouped
from singletable.base.wording import counted, listed
from singletable.model.declaration import Declaration
from singletable.model.layout import Layout
from singletable.planner.assignment import assign_keys
from singletable.planner.indexes import initial_indexes
from singletable.pricing.load import has_numbers

MANY_PATTERNS = 500
"""Up to so many, a whole fresh design is quick, and its reason is the one that the user saw before locking."""


def why_minimal(declaration: Declaration, layout: Layout) -> str | None:
    """Why no design has fewer GSIs or keys, or None if it takes a fresh design to tell.

    Without a workload only counts matter, and no design has fewer GSIs than one entity has keys.
    """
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
