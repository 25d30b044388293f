"""Leaves each locked key on its GSI, unless the schema now keeps it apart or a fixed projection fails it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from singletable.analysis.clashes import QueriedKey
from singletable.analysis.membership import paths_by_entity_and_index
from singletable.base.grouping import grouped
from singletable.model.layout import Layout
from singletable.planner.indexes import Indexes, PlannedIndex
from singletable.planner.key_groups import KeyGroup, KeyKind, PlannedKey, projection_for

# The search for the least cost is approximate, so a difference this small is no reason to move stored keys.
COST_TOLERANCE = 1.005


class KeptGroups(NamedTuple):
    """The groups, of which the pinned and the locked ones have their index, and the GSIs that the others may use.

    Any key may join a `shared` GSI. A repack may give up the `vacated` ones, listed by the kind that would keep each,
    the best worth keeping first. `stored_keys` are those that items have now: a new key must be safe beside all of
    them, also beside those that leave.
    """

    groups: Sequence[KeyGroup]
    indexes: Indexes
    shared: Sequence[PlannedIndex]
    vacated: Mapping[KeyKind | None, Sequence[PlannedIndex]]
    stored_keys: Mapping[PlannedIndex, Sequence[QueriedKey]]


def keep_locked_indexes(
    groups: Sequence[KeyGroup], indexes: Indexes, locked: Layout | None, *, repack: bool
) -> KeptGroups:
    stored = _stored_keys(locked, indexes) if locked else {}
    overloadable = indexes.overloadable({group.index or group.locked_index for group in groups})
    decided = _stay_or_leave([g for g in groups if not repack or g.locked_index not in overloadable], stored)
    groups = [decided.get(group, group) for group in groups]
    on_index = grouped(groups, lambda group: group.index)
    vacated = [index for index in overloadable if repack and not index.named and index not in on_index]
    indexes, successors = indexes.replacing([one for one in indexes if is_outgrown(one, on_index.get(one, ()))])

    def on_successor(key: PlannedKey) -> PlannedKey:
        index, before = (old and successors.get(old, old) for old in (key.index, key.locked_index))
        return replace(key, index=index, locked_index=before)

    return KeptGroups(
        [group.with_keys(on_successor) for group in groups] if successors else groups,
        indexes,
        [successors.get(index, index) for index in overloadable if index not in vacated],
        _by_kind(vacated, groups),
        {successors.get(index, index): keys for index, keys in stored.items()},
    )


def is_outgrown(index: PlannedIndex, groups: Sequence[KeyGroup], *, or_dearer: bool = False) -> bool:
    """Whether the planner may replace the GSI, and its projection is too narrow or, if asked, too dear."""
    if index.named or index.local or index.projection is None:
        return False
    if or_dearer:
        exact = projection_for(groups)
        costs = [group.cost for group in groups if group.cost]
        if sum(cost(index.projection) for cost in costs) > sum(cost(exact) for cost in costs) * COST_TOLERANCE:
            return True
    return not all(group.moved_to(index).fits_under(index) for group in groups)


def _stored_keys(locked: Layout, indexes: Indexes) -> dict[PlannedIndex, list[QueriedKey]]:
    stored: dict[PlannedIndex, list[QueriedKey]] = {}
    for (entity, name), paths in paths_by_entity_and_index(locked).items():
        if index := indexes.named(name):
            key = QueriedKey(entity, locked.entities[entity].attributes, paths[0].key, [one.pattern for one in paths])
            stored.setdefault(index, []).append(key)
    return stored


def _stay_or_leave(
    groups: Sequence[KeyGroup], stored: Mapping[PlannedIndex, Sequence[QueriedKey]]
) -> dict[KeyGroup, KeyGroup]:
    """Each locked group without a pin: put on its locked index, or freed from it."""
    pinned_kinds = {group.index: group.kind for group in groups if group.index}
    decided = {}
    for index, locked in grouped(groups, lambda group: None if group.index else group.locked_index).items():
        if index is None:
            continue
        kind = pinned_kinds.get(index) or _commonest_kind(locked)
        present = {key.entity for key in stored.get(index, ())}
        for group in locked:
            has_room = all(key.locked_index is index or key.entity.name not in present for key in group.keys)
            if group.kind == kind and has_room and (not index.named or group.fits_under(index)):
                decided[group] = group.moved_to(index)
            else:
                decided[group] = group.with_keys(lambda key: replace(key, locked_index=None))
    return decided


def _by_kind(vacated: Sequence[PlannedIndex], groups: Sequence[KeyGroup]) -> dict[KeyKind | None, list[PlannedIndex]]:
    locked = grouped(groups, lambda group: group.locked_index)

    def worth(index: PlannedIndex) -> tuple[bool, int]:
        return all(group.fits_under(index) for group in groups), len(locked.get(index, ()))

    return grouped(sorted(vacated, key=worth, reverse=True), lambda index: _commonest_kind(locked.get(index, ())))


def _commonest_kind(groups: Sequence[KeyGroup]) -> KeyKind | None:
    """In a tie, the keys that did not ask to be apart stay."""
    counts = Counter(group.kind for group in groups)
    return min(counts, key=lambda kind: (-counts[kind], kind.alone is not None, kind.owner is not None), default=None)
