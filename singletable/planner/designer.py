"""Runs the planner's steps in order."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from singletable.model.declaration import Declaration
from singletable.model.layout import Layout
from singletable.model.table import ALL
from singletable.planner.answers import Answers
from singletable.planner.assembly import assemble
from singletable.planner.groups import group_keys
from singletable.planner.placement import COST_TOLERANCE, Packed, Placer
from singletable.planner.reasons import index_reason
from singletable.planner.refusals import Refusal
from singletable.planner.sites import Sites


class Design(NamedTuple):
    """`monthly_cost` is that of the secondary keys, without index charges; None without workload numbers."""

    layout: Layout
    refusals: Sequence[Refusal]
    reason: str
    monthly_cost: float | None
    packed: Sequence[Packed]


def design(declaration: Declaration, locked: Layout | None = None, *, dropped: Collection[str] = ()) -> Design:
    """Keeps what `locked` holds."""
    return _design(declaration, locked, dropped)


def repacked(kept: Design, declaration: Declaration, locked: Layout, *, dropped: Collection[str] = ()) -> Design:
    """Gives up what `locked` holds where that lowers the objective or saves keys. Else returns `kept`."""
    fresh = design(declaration).layout.entities
    afresh = {name for name, entity in kept.layout.entities.items() if len(fresh[name].keys) < len(entity.keys)}
    moved = _design(declaration, locked, dropped, afresh=afresh, repack=True)
    return moved if _is_better(moved, kept, declaration.index_charge) else kept


def _design(
    declaration: Declaration,
    locked: Layout | None,
    dropped: Collection[str],
    *,
    afresh: Collection[str] = (),
    repack: bool = False,
) -> Design:
    sites = Sites(declaration, locked, dropped)
    answers = Answers(declaration, sites, locked, afresh)
    groups = group_keys([planned for ring in answers.rings.values() for planned in ring.secondary], declaration)
    packed = Placer(declaration, sites, groups, locked).place(repack=repack)
    layout = assemble(declaration, sites, answers.rings)
    projections = {index.name: index.projection for index in layout.table.indexes}
    costs = [group.cost(projections.get(group.site.name, ALL)) for group in groups if group.cost and group.site]
    return Design(layout, answers.refusals, index_reason(layout, packed, locked), sum(costs) if costs else None, packed)


def _is_better(one: Design, other: Design, index_charge: float) -> bool:
    def size(design: Design) -> tuple[int, int]:
        return len(design.layout.table.global_indexes), sum(len(e.keys) for e in design.layout.entities.values())

    if one.monthly_cost is None or other.monthly_cost is None:
        return size(one) < size(other)
    ours = one.monthly_cost + index_charge * len(one.layout.table.global_indexes)
    theirs = other.monthly_cost + index_charge * len(other.layout.table.global_indexes)
    return ours * COST_TOLERANCE < theirs or (ours <= theirs and size(one) < size(other))
