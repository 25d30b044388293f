"""Puts the groups that have no index on GSIs: for each kind of key, poses a packing problem and applies its answer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from singletable.analysis.clashes import QueriedKey, clashes, pairs_of_one_entity
from singletable.base.grouping import grouped
from singletable.model.declaration import Declaration
from singletable.model.limits import INCLUDED_PER_TABLE
from singletable.planner.indexes import Indexes, PlannedIndex
from singletable.planner.key_groups import KeyGroup, KeyKind
from singletable.planner.locked_indexes import COST_TOLERANCE, KeptGroups, is_outgrown
from singletable.planner.packing.packer import pack
from singletable.planner.packing.problem import KeyNode, Packing, Problem, covering_projection


class KindPacking(NamedTuple):
    """The packing of one kind of keys. `groups` are the problem's nodes, each on the index that it got."""

    kind: KeyKind
    groups: Sequence[KeyGroup]
    problem: Problem
    packing: Packing


class PlacedGroups(NamedTuple):
    """The index of each group, and the packings that chose them."""

    indexes: Indexes
    index_of: Mapping[KeyGroup, PlannedIndex]
    packed: tuple[KindPacking, ...] = ()


def place_groups(declaration: Declaration, kept: KeptGroups) -> PlacedGroups:
    placed = PlacedGroups(kept.indexes, {group: group.index for group in kept.groups if group.index})
    free = grouped((group for group in kept.groups if not group.index), lambda group: group.kind)
    # Each kind's least share of the quota is held back, so that an earlier one cannot spend it on savings.
    least = [max(Counter(key.entity.name for g in groups for key in g.keys).values()) for groups in free.values()]
    for done, kind in enumerate(free, 1):
        in_use = {*placed.index_of.values(), *(index for index in placed.indexes if index.declared)}
        max_new = declaration.max_indexes - sum(not index.local for index in in_use) - sum(least[done:])
        placed = _place_kind(declaration, kept, placed, kind, max_new)
    return placed


def _place_kind(
    declaration: Declaration, kept: KeptGroups, placed: PlacedGroups, kind: KeyKind, max_new: int
) -> PlacedGroups:
    indexes, vacated = placed.indexes, kept.vacated.get(kind, ())
    taken = {index for group, index in placed.index_of.items() if group.kind != kind}
    shared = [index for index in kept.shared if index not in taken and indexes.accepts(index, kind.types)]
    groups = [group for group in kept.groups if group.kind == kind and (not group.index or group.index in shared)]
    whole = _problem(declaration, groups, shared, vacated, kept.stored_keys)
    whole = whole._replace(max_names=INCLUDED_PER_TABLE - _names_outside(shared, placed))
    problem = _with_first_bins(whole, len(shared), max_new)
    best = pack(problem)
    reused, packing = _reusing(whole, len(shared), best)

    bins = [*shared, *vacated[:reused]]
    for _ in range(packing.new_bins):
        bins.append(indexes.new_gsi(has_sort=bool(kind.types.sort)))
        indexes = indexes.with_index(bins[-1])
    chosen = {group: bins[number] for group, number in zip(groups, packing.bin_of, strict=True)}
    on_index = grouped(groups, lambda group: chosen[group])
    outgrown = [index for index in vacated[:reused] if is_outgrown(index, on_index.get(index, ()), or_dearer=True)]
    indexes, successors = indexes.replacing(outgrown)
    chosen = {group: successors.get(index, index) for group, index in chosen.items()}
    moved = [group.moved_to(index) for group, index in chosen.items()]
    return PlacedGroups(
        indexes.with_types_of(group.keys[0].key for group in moved),
        {**placed.index_of, **chosen},
        (*placed.packed, KindPacking(kind, moved, problem, best)),
    )


def _problem(
    declaration: Declaration,
    groups: Sequence[KeyGroup],
    shared: Sequence[PlannedIndex],
    vacated: Sequence[PlannedIndex],
    stored_keys: Mapping[PlannedIndex, Sequence[QueriedKey]],
) -> Problem:
    """The bins are `shared`, then `vacated`, whose projections may be planned afresh."""
    bin_of = {index: number for number, index in enumerate((*shared, *vacated))}
    planned = [(node, key) for node, group in enumerate(groups) for key in group.keys]
    stored = [(index, key) for index in bin_of for key in stored_keys.get(index, ())]
    keys = [QueriedKey(key.entity.name, key.entity.attributes, key.key, key.patterns) for _, key in planned]
    keys += [key for _, key in stored]
    conflicts: list[set[int]] = [set() for _ in groups]
    allowed = [set() if g.index else {*filter(g.fits_under, shared), *vacated} for g in groups]
    # The groups' own keys come first, and each pair has its lower position first.
    for one, other in (*pairs_of_one_entity(keys), *clashes(keys, declaration.settings.isolation)):
        if one >= len(planned):
            continue
        node, key = planned[one]
        if other >= len(planned):
            if (index := stored[other - len(planned)][0]) is not key.locked_index:
                allowed[node].discard(index)
        elif (neighbour := planned[other][0]) != node:
            conflicts[node].add(neighbour)
            conflicts[neighbour].add(node)
    nodes = [
        KeyNode(
            group.need,
            group.cost,
            group.excess,
            allowed=frozenset(bin_of[index] for index in indexes),
            pinned=bin_of[group.index] if group.index else None,
            preferred=bin_of.get(group.locked_index) if group.locked_index else None,
            fields=group.stored_fields,
        )
        for group, indexes in zip(groups, allowed, strict=True)
    ]
    bins = [index.projection if index in shared else None for index in bin_of]
    return Problem(nodes, [frozenset(others) for others in conflicts], bins, declaration.index_charge)


def _with_first_bins(problem: Problem, count: int, max_new: int) -> Problem:
    kept = frozenset(range(count))
    nodes = [node if node.allowed <= kept else node._replace(allowed=node.allowed & kept) for node in problem.nodes]
    return problem._replace(nodes=nodes, bins=problem.bins[:count], max_new=max_new)


def _reusing(whole: Problem, shared: int, best: Packing) -> tuple[int, Packing]:
    """A packing as good as `best` that uses as many of the vacated GSIs as it can, and how many that is."""
    for count in range(min(best.new_bins, len(whole.bins) - shared), 0, -1):
        packing = pack(_with_first_bins(whole, shared + count, best.new_bins - count))
        used = len({number for number in packing.bin_of if number >= shared})
        if used <= best.new_bins and packing.cost <= best.cost * COST_TOLERANCE:
            return count, packing
    return 0, best


def _names_outside(shared: Sequence[PlannedIndex], placed: PlacedGroups) -> int:
    """How many attributes the other indexes INCLUDE, as far as they are known."""
    on_index = grouped(placed.index_of, lambda group: placed.index_of[group])
    others = {*on_index, *(index for index in placed.indexes if index.declared)}.difference(shared)
    return sum(
        len((one.projection or covering_projection(g.need for g in on_index.get(one, ()))).fields) for one in others
    )
