"""The planner's stages in order. Each is a function from one immutable record to the next.

indexes.py         initial_indexes      -> Indexes       what the schema declares and the lock holds
assignment.py      assign_keys          -> AssignedKeys  a key for each pattern: one that exists, else a derived one
key_groups.py      group_keys           -> KeyGroup, ... the keys that must go to one index together
locked_indexes.py  keep_locked_indexes  -> KeptGroups    locked keys stay where they are stored, if they may
placement.py       place_groups         -> PlacedGroups  the others are packed onto the fewest or cheapest GSIs
assembly.py        assemble             -> Layout        the table, the entities' keys and the patterns' access paths
"""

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
from singletable.planner.locked_indexes import keep_locked_indexes
from singletable.planner.placement import KindPacking, place_groups
from singletable.planner.reasons import index_reason


class Design(NamedTuple):
    """The planner's result. `monthly_cost` is the secondary keys', without index charges; None without a workload."""

    layout: Layout
    refusals: Sequence[Refusal]
    reason: str
    monthly_cost: float | None
    packed: Sequence[KindPacking]

    @property
    def gsi_count(self) -> int:
        return len(self.layout.table.global_indexes)

    @property
    def key_count(self) -> int:
        return sum(len(entity.keys) for entity in self.layout.entities.values())


def design(
    declaration: Declaration,
    locked: Layout | None = None,
    *,
    dropped: Collection[str] = (),
    rederive: Collection[str] = (),
    repack: bool = False,
) -> Design:
    """Keeps what `locked` holds, and gives no new GSI a name that is in `dropped`.

    It gives up the derived keys of the entities in `rederive` and, with `repack`, the GSI that each key is on.
    """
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
