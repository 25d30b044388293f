"""Which keys of different entities must not be on one GSI."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from singletable.analysis.item_sets import Attributes
from singletable.analysis.overlaps import Crowd, forms, matches, narrowed, partition_overlap
from singletable.model.key_condition import KeyCondition, collection_condition, key_condition
from singletable.model.layout import Key, Read
from singletable.model.question import Question


class Tenant(NamedTuple):
    """A key, with the questions that read it."""

    entity: str
    attributes: Attributes
    key: Key
    questions: Sequence[Question]

    @property
    def collections(self) -> set[str]:
        return {name for question in self.questions for name in question.collections}


def clashes(tenants: Sequence[Tenant], isolation: str) -> set[tuple[int, int]]:
    """Pairs of positions, lower first. What is unproven clashes too; keys that share a collection do not."""
    crowd = Crowd((at, form) for at, tenant in enumerate(tenants) for form in forms(tenant.key, tenant.attributes))
    collections = [tenant.collections for tenant in tenants]

    def are_strangers(one: int, other: int) -> bool:
        return tenants[one].entity != tenants[other].entity and collections[one].isdisjoint(collections[other])

    if isolation == "prefix":
        return {
            (min(asker, other), max(asker, other))
            for asker, condition in _conditions(tenants)
            for other, key in crowd.near(condition)
            if are_strangers(asker, other) and not matches(condition, key).safe
        }
    return {
        (one, other)
        for (one, left), (other, right) in crowd.equal_pairs(partitions_only=True)
        if are_strangers(one, other) and not partition_overlap(left, right).safe
    }


def pairs_of_one_entity(tenants: Sequence[Tenant]) -> list[tuple[int, int]]:
    """Pairs of positions, lower first. An item has only one key in a GSI, so these cannot share one either."""
    positions: dict[str, list[int]] = {}
    for at, tenant in enumerate(tenants):
        positions.setdefault(tenant.entity, []).append(at)
    return [pair for same in positions.values() for pair in combinations(same, 2)]


def _conditions(tenants: Sequence[Tenant]) -> Iterator[tuple[int, KeyCondition]]:
    members: dict[str, list[tuple[int, Read]]] = {}
    for at, tenant in enumerate(tenants):
        key = narrowed(tenant.key)
        for question in tenant.questions:
            yield at, key_condition(key, question.by)
            for name in question.collections:
                members.setdefault(name, []).append((at, Read(question, None, key)))
    for name, reads in members.items():
        for at, read in reads:
            yield at, collection_condition(name, [read, *(other for _, other in reads if other is not read)])
