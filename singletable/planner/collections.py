"""Brings the members of each collection into one partition of one index."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from singletable.analysis.clashes import QueriedKey, clashes
from singletable.analysis.overlaps import narrowed
from singletable.analysis.serving import fits, given, share_partition
from singletable.model.access_pattern import AccessPattern
from singletable.model.key_condition import collection_condition, matched_names
from singletable.model.layout import AccessPath, KeyPart, names_in
from singletable.model.template import SHARD, Slot
from singletable.planner.chains import KeyConstraints
from singletable.planner.entity_keys import CandidateKey, EntityKeys, Refusal
from singletable.planner.indexes import UNPLACED, Indexes, PlannedIndex
from singletable.planner.reuse import KeyFinder
from singletable.planner.templates import TemplateBuilder, needs_escaping


@dataclass(frozen=True)
class CollectionPlanner:
    """The planner of linked collections. Their first member that has a key, the anchor, decides the partition."""

    entities: Mapping[str, EntityKeys]
    indexes: Indexes
    finder: KeyFinder
    templates: TemplateBuilder

    def plan(self, members: Sequence[AccessPattern]) -> dict[str, KeyConstraints]:
        """Assigns the members that existing keys serve, and returns the constraints of each that needs a new key."""
        self._prefer_table_key(members)
        written = self._assigned(members)
        pins = [self.indexes.named(member.index) for member in members] + [key.index for _, key in written]
        shared = next(filter(None, pins), None)
        if shared is None and not written:
            shared = self._index_that_serves(members)
            if shared is None and self._use_written_keys(members):
                return {}
        served = [key.path_for(member) for member, key in written]
        keyless = {member: self.indexes.named(member.index) or shared for member in members if member.key is None}
        # Twice, since a later member's locked key may be the anchor that an earlier one can join.
        for member, index in [*keyless.items()] * 2:
            keys = self.entities[member.entity]
            if member.name in keys.assigned:
                continue
            found = keys.on(index) if index else self._unplaced_key(member, served)
            if found and (found.index or found.patterns or self._joins(found, member, served)):
                found.index = index or found.index
                keys.assign(member, found)
                served.append(found.path_for(member))
        unserved = {q: index for q, index in keyless.items() if q.name not in self.entities[q.entity].assigned}
        return self._constraints(unserved, members, served) if unserved else {}

    def _assigned(self, members: Sequence[AccessPattern]) -> list[tuple[AccessPattern, CandidateKey]]:
        return [(q, key) for q in members if (key := self.entities[q.entity].assigned.get(q.name))]

    def _prefer_table_key(self, members: Sequence[AccessPattern]) -> None:
        written = self._assigned(members)
        repeats = all(self.entities[member.entity].only_repeats_table_key(key) for member, key in written)
        if not written or not repeats or any(member.index for member in members):
            return
        if self._index_that_serves(members) is self.indexes.table:
            for member, _ in written:
                self.entities[member.entity].assign(member, self.entities[member.entity].table)

    def _use_written_keys(self, members: Sequence[AccessPattern]) -> bool:
        """Assigns all members to keys that are written by hand for other patterns, if those make one partition."""
        if any(self.finder.locked_key(member) for member in members):
            return False
        for first in self.entities[members[0].entity].secondary:
            found = {member: self._unplaced_key(member, [first.path_for(members[0])]) for member in members}
            chosen = {member: key for member, key in found.items() if key and key.patterns and not key.locked_index}
            if len(chosen) == len(members) and self._can_share_partition(chosen):
                for member, key in chosen.items():
                    self.entities[member.entity].assign(member, key)
                return True
        return False

    def _can_share_partition(self, chosen: Mapping[AccessPattern, CandidateKey]) -> bool:
        as_non_members = [
            QueriedKey(member.entity, key.entity.attributes, key.key, [member._replace(collections=()), *key.patterns])
            for member, key in chosen.items()
        ]
        return (
            len({name for member in chosen for name in member.collections}) == 1
            and all(self.finder.serves(key, member) for member, key in chosen.items())
            and not clashes(as_non_members, "prefix")
        )

    def _index_that_serves(self, members: Sequence[AccessPattern]) -> PlannedIndex | None:
        locked = [self.finder.locked_key(member) for member in members]
        indexes = {key.index if key else None for key in locked}
        reads = [key.path_for(member) for member, key in zip(members, locked, strict=True) if key]
        if len(indexes) == 1 and None not in indexes and all(share_partition(reads[0], access) for access in reads):
            return indexes.pop()
        if any(key and not key.index for key in locked):
            return None
        offered = [key.index for key in self.entities[members[0].entity] if key.index]
        return next((index for index in offered if self._serves_all(index, members)), None)

    def _serves_all(self, index: PlannedIndex, members: Sequence[AccessPattern]) -> bool:
        keys: dict[str, CandidateKey] = {}
        for member in members:
            key = self.entities[member.entity].on(index)
            if key is None or not self.finder.serves(key, member, {other.entity for other in members}):
                return False
            keys[member.name] = key
        for name, entities in _entities_by_collection(members).items():
            reads = [AccessPath(q, None, narrowed(keys[q.name].key)) for q in members if name in q.collections]
            first, condition = reads[0].pattern, collection_condition(name, reads)
            if (
                not all(share_partition(reads[0], access) for access in reads)
                or not set(names_in(condition.parts)) >= set(given(first, self.entities[first.entity].attributes))
                or self.finder.leaks(keys[first.name], condition, entities)
            ):
                return False
        return True

    def _unplaced_key(self, member: AccessPattern, served: Sequence[AccessPath]) -> CandidateKey | None:
        """The key that its entity has in the collection already; else its locked key, or another in that partition."""
        keys = self.entities[member.entity]
        own = [keys.assigned.get(access.pattern.name) for access in served]
        offered = [*filter(None, [*own, self.finder.locked_key(member)]), *(keys.secondary if served else ())]
        return next((key for key in offered if not key.index and self._joins(key, member, served)), None)

    def _joins(self, candidate: CandidateKey, member: AccessPattern, served: Sequence[AccessPath]) -> bool:
        key, attributes = candidate.key, candidate.entity.attributes
        suits_a_member = self.finder.was_member_on(candidate, member) or (
            set(names_in(key.partition)) == set(given(member, attributes))
            and all(part.type == "S" and part.template.leading_literal for part in key.sort)
        )
        return (
            suits_a_member
            and fits(key, member, attributes)
            and self.entities[member.entity].parts_tenants(key, member)
            and (not served or share_partition(served[0], candidate.path_for(member)))
        )

    def _constraints(
        self,
        unserved: Mapping[AccessPattern, PlannedIndex | None],
        members: Sequence[AccessPattern],
        served: Sequence[AccessPath],
    ) -> dict[str, KeyConstraints]:
        collections = _entities_by_collection(members)
        for one, other in combinations(collections, 2):
            if collections[one] & collections[other] and not collections[other] <= collections[one]:
                for member in unserved:
                    self.entities[member.entity].refusals.append(_not_nested(member, one, other))
                return {}
        anchor = served[0].pattern if served else members[0]
        shared = served[0].key.partition if served else self._new_partition(members, next(iter(collections)))
        sort = () if served and not served[0].key.sort else None
        distinct: dict[tuple[object, ...], KeyConstraints] = {}
        constraints = {}
        for member, index in unserved.items():
            # Outer collections come first, so that each inner one has a prefix that only its members share.
            nest = [name for name in collections if member.entity in collections[name]] if len(collections) > 1 else []
            taken = [p.template for access in served if access.pattern.entity != member.entity for p in access.key.sort]
            prefix = self.templates.member_prefix(member.entity, nest, taken) if len(members) > 1 else None
            partition = self._in_own_names(shared, anchor, member, index or UNPLACED)
            own = KeyConstraints(index, partition, sort, prefix)
            constraints[member.name] = distinct.setdefault((member.entity, index, partition), own)
        return constraints

    def _new_partition(self, members: Sequence[AccessPattern], name: str) -> tuple[KeyPart, ...]:
        first, keys = members[0], self.entities[members[0].entity]
        template = self.templates.partition(name, given(first, keys.attributes), keys.attributes, first.shards)
        followed = [slot.name for slot in template.slots[:-1]]
        # One spelling must suit every member, so a value is escaped where any member's could hold the delimiter.
        escaped = {
            ours
            for member in members
            for theirs, ours in matched_names(first.by, member.by)
            if ours in followed
            and needs_escaping(self.entities[member.entity].attributes[theirs].value_type, keys.delimiter)
        }
        template = template.map_slots(lambda slot: slot._replace(escaped=slot.name in escaped))
        return (KeyPart(UNPLACED.partition[0], "S", template),)

    def _in_own_names(
        self, partition: Sequence[KeyPart], anchor: AccessPattern, member: AccessPattern, index: PlannedIndex
    ) -> tuple[KeyPart, ...]:
        """The anchor's partition in the member's attributes and the index's fields."""
        attributes = self.entities[member.entity].attributes
        own = {ours: theirs for theirs, ours in matched_names(anchor.by, member.by)}

        def renamed(slot: Slot) -> Slot:
            if slot.name == SHARD or slot.name not in own:
                return slot
            return slot._replace(name=own[slot.name], value_type=attributes[own[slot.name]].value_type)

        return tuple(
            KeyPart(field, part.type, part.template.map_slots(renamed))
            for part, field in zip(partition, index.partition, strict=False)
        )


def _entities_by_collection(members: Sequence[AccessPattern]) -> dict[str, set[str]]:
    """The largest collection comes first."""
    names = sorted({name for member in members for name in member.collections})
    entities = {name: {member.entity for member in members if name in member.collections} for name in names}
    return dict(sorted(entities.items(), key=lambda pair: -len(pair[1])))


def _not_nested(member: AccessPattern, one: str, other: str) -> Refusal:
    message = (
        f"no key can be derived for {member.name}: the collections {one} and {other} share an entity, but "
        "neither holds the other, so one prefix cannot select each"
    )
    return Refusal(member, message, "nest them, or give the entity that is in both a separate pattern for each")
