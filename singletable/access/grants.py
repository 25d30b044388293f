"""The least grants for some needs, and whose partitions they reach."""

from collections.abc import Iterable, Iterator, Sequence

from singletable.access.needs import Need
from singletable.access.statements import Grant
from singletable.analysis.wildcards import RECORD, Partition, PartitionOwner, partition_owners, with_wildcards
from singletable.base.grouping import grouped
from singletable.model.access_pattern import TABLE
from singletable.model.layout import Layout
from singletable.proof import overlap


class Owners:
    """The owners of a layout's partitions, to be looked up by index and condition. Results are sorted by label."""

    def __init__(self, layout: Layout) -> None:
        self.has_default_record = not layout.settings.record
        self._tries = partition_owners(layout)

    def near(self, index: str, condition: Partition) -> list[PartitionOwner]:
        """Those that the condition may match with any text in place of the tenant."""
        return sorted(self._tries[index].candidates(as_exclusion(condition)), key=lambda owner: owner.label)

    def matched(self, index: str, conditions: Iterable[Partition]) -> list[PartitionOwner]:
        found = (
            owner
            for condition in conditions
            for owner in self._tries[index].candidates(condition)
            if not overlap(condition, owner.partition).safe
        )
        return sorted(dict.fromkeys(found), key=lambda owner: owner.label)

    def reached(self, grant: Grant) -> list[PartitionOwner]:
        return [owner for owner in self.matched(grant.index, grant.allowed) if not excludes(grant, owner)]


def as_exclusion(partition: Partition) -> Partition:
    return with_wildcards(partition, keep_tenant=False)


def excludes(grant: Grant, owner: PartitionOwner) -> bool:
    return as_exclusion(owner.partition) in grant.excluded


def least_grants(needs: Sequence[Need], owners: Owners, *, for_tenant: bool) -> Iterator[Grant]:
    """One grant for each index and set of actions, and for each partition of a multi-attribute key."""
    places = grouped(needs, lambda need: (need.index, with_wildcards(need.partition, keep_tenant=for_tenant)))
    groups: dict[tuple[str, frozenset[str], Partition | None], list[Partition]] = {}
    for (index, condition), own in places.items():
        actions = frozenset(action for need in own for action in need.actions)
        groups.setdefault((index, actions, condition if len(condition) > 1 else None), []).append(condition)
    grants = (Grant(index, actions, tuple(allowed)) for (index, actions, _), allowed in groups.items())
    for grant in sorted(grants, key=lambda one: (one.index != TABLE, one.index, sorted(one.actions))):
        needed = dict.fromkeys(need.partition for condition in grant.allowed for need in places[grant.index, condition])
        yield grant if len(grant.allowed[0]) > 1 else _with_exclusions(grant, list(needed), owners)


def _with_exclusions(grant: Grant, needed: Sequence[Partition], owners: Owners) -> Grant:
    """A wildcard spans the delimiter, so `USER#*` must leave out `USER#*#ORDER#*` where that is another's."""
    kept = set(map(as_exclusion, needed))
    # A tag is any text, so it can spell the record's key where no valid tenant does.
    record = [owner for condition in kept for owner in owners.near(grant.index, condition) if owner.label == RECORD]
    # Only a value that imitates the record's default key is in its partition. A binary key is a wildcard here.
    reserved = {owner.partition for owner in record if owners.has_default_record and not owner.partition[0].slots}
    matched = (as_exclusion(owner.partition) for owner in (*owners.matched(grant.index, grant.allowed), *record))
    others = (one for one in dict.fromkeys(matched) if one not in kept)
    excluded = (one for one in others if one in reserved or all(overlap(one, own).safe for own in needed))
    return grant._replace(excluded=tuple(excluded))
