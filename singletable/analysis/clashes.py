"""Which keys of different entities must not be on one GSI."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from singletable.analysis.item_sets import Attributes
from singletable.analysis.overlaps import KeySet, forms, matches, narrowed, partition_overlap
from singletable.base.grouping import grouped
from singletable.model.access_pattern import AccessPattern
from singletable.model.key_condition import KeyCondition, collection_condition, key_condition
from singletable.model.layout import AccessPath, Key


class QueriedKey(NamedTuple):
    """A key, with the patterns that read it."""

    entity: str
    attributes: Attributes
    key: Key
    patterns: Sequence[AccessPattern]

    @property
    def collections(self) -> set[str]:
        return {name for pattern in self.patterns for name in pattern.collections}


def clashes(queried_keys: Sequence[QueriedKey], isolation: str) -> set[tuple[int, int]]:
    """Pairs of positions, lower first. What is unproven clashes too; keys that share a collection do not."""
    # A repack asks about most keys twice, as planned and as stored, and these differ only in their fields.
    alike: dict[object, list[int]] = {}
    for at, (entity, attributes, key, patterns) in enumerate(queried_keys):
        values = tuple([(part.type, part.template) for part in key.parts])
        text = (values, len(key.partition), key.when, key.shards, key.opaque, key.blank)
        cuts = key.blank and tuple(attributes.values())  # Only a blank key's forms depend on the attributes.
        alike.setdefault((entity, cuts, text, frozenset(patterns)), []).append(at)
    positions = list(alike.values())
    return {
        (min(pair), max(pair))
        for one, other in _clashes([queried_keys[same[0]] for same in positions], isolation)
        for pair in product(positions[one], positions[other])
    }


def _clashes(queried_keys: Sequence[QueriedKey], isolation: str) -> set[tuple[int, int]]:
    key_set = KeySet(
        (at, form) for at, queried in enumerate(queried_keys) for form in forms(queried.key, queried.attributes)
    )
    collections = [queried.collections for queried in queried_keys]

    def are_unrelated(one: int, other: int) -> bool:
        same_entity = queried_keys[one].entity == queried_keys[other].entity
        return not same_entity and collections[one].isdisjoint(collections[other])

    if isolation == "prefix":
        return {
            (min(reader, other), max(reader, other))
            for reader, condition in _conditions(queried_keys)
            for other, key in key_set.near(condition)
            if are_unrelated(reader, other) and not matches(condition, key).safe
        }
    return {
        (one, other)
        for (one, left), (other, right) in key_set.equal_pairs(partitions_only=True)
        if are_unrelated(one, other) and not partition_overlap(left, right).safe
    }


def pairs_of_one_entity(queried_keys: Sequence[QueriedKey]) -> list[tuple[int, int]]:
    """Pairs of positions, lower first. An item has only one key in a GSI, so these cannot share one either."""
    positions = grouped(range(len(queried_keys)), lambda at: queried_keys[at].entity)
    return [pair for same in positions.values() for pair in combinations(same, 2)]


def _conditions(queried_keys: Sequence[QueriedKey]) -> Iterator[tuple[int, KeyCondition]]:
    members: dict[str, list[tuple[int, AccessPath]]] = {}
    for at, queried in enumerate(queried_keys):
        key = narrowed(queried.key)
        for pattern in queried.patterns:
            if pattern.query:
                yield at, key_condition(key, pattern.by)
            for name in pattern.collections:
                members.setdefault(name, []).append((at, AccessPath(pattern, None, key)))
    for name, reads in members.items():
        for at, access in reads:
            yield at, collection_condition(name, [access, *(other for _, other in reads if other is not access)])
