"""Finds, among the keys that exist, one that serves a pattern."""

from collections.abc import Collection, Iterable, Mapping

from singletable.analysis.overlaps import KeySet, forms, matches, narrowed, partition_overlap
from singletable.analysis.projections import unprojected
from singletable.analysis.serving import fits, is_exact
from singletable.model.access_pattern import AccessPattern
from singletable.model.key_condition import KeyCondition, key_condition
from singletable.model.layout import Key
from singletable.model.settings import Settings
from singletable.planner.entity_keys import CandidateKey, EntityKeys
from singletable.planner.indexes import PlannedIndex
from singletable.planner.locked_paths import LockedPaths


class KeyFinder:
    """A search of the candidate keys. It takes the keys in an index, or a collection, as they are when first needed."""

    def __init__(
        self, entities: Mapping[str, EntityKeys], locked: Mapping[str, LockedPaths], settings: Settings
    ) -> None:
        self._entities, self._locked, self._settings = entities, locked, settings
        self._key_sets: dict[PlannedIndex | str, KeySet[str]] = {}

    def best(self, pattern: AccessPattern, *, with_locked_keys: bool) -> CandidateKey | None:
        """Its locked key while that still serves it; else the table key, then any other."""
        if with_locked_keys and (kept := self.locked_key(pattern)):
            return kept
        offered = (one for one in self._entities[pattern.entity] if with_locked_keys or one.index or one.patterns)
        return next((candidate for candidate in offered if self.serves(candidate, pattern)), None)

    def locked_key(self, pattern: AccessPattern) -> CandidateKey | None:
        """Another entity's leak is no reason to leave a locked key: the rules report it, and nothing moves."""
        before = self._locked[pattern.entity].get(pattern.name)
        if before is None:
            return None
        keys, access = self._entities[pattern.entity], before.access
        on_index = (one for one in keys if one.current_index and one.current_index.name == access.index)
        found = keys.table if access.index is None else next(on_index, None)
        if found is None or not self._is_open(found, pattern) or not fits(found.key, pattern, keys.attributes):
            return None
        if (access.pattern.by, access.pattern.order) != (pattern.by, pattern.order):
            return found if self.serves(found, pattern) else None
        return found if found.key == access.key or is_exact(found.key, pattern, keys.attributes) else None

    def was_member_on(self, candidate: CandidateKey, pattern: AccessPattern) -> bool:
        """Whether the lock has the pattern in a collection on this very key."""
        before = self._locked[pattern.entity].get(pattern.name)
        return before is not None and bool(before.access.pattern.collections) and before.key == candidate.key

    def serves(self, candidate: CandidateKey, pattern: AccessPattern, members: Collection[str] = ()) -> bool:
        """`members` are the entities with which the pattern shares a partition on purpose."""
        attributes = candidate.entity.attributes
        return (
            fits(candidate.key, pattern, attributes)
            and self._is_open(candidate, pattern)
            and is_exact(candidate.key, pattern, attributes)
            and not self.leaks(candidate, key_condition(narrowed(candidate.key), pattern.by), {pattern.entity})
            and not self._breaks_sharing(candidate, {pattern.entity, *members})
        )

    def leaks(self, candidate: CandidateKey, condition: KeyCondition, members: Collection[str]) -> bool:
        """A key that has no index yet meets only its collections' members; packing keeps the rest away."""
        collections = sorted({name for pattern in candidate.patterns for name in pattern.collections})
        places: list[PlannedIndex | str] = [candidate.current_index] if candidate.current_index else [*collections]
        return any(
            entity not in members and not matches(condition, key).safe
            for place in places
            for entity, key in self._key_set(place).near(condition)
        )

    def _breaks_sharing(self, candidate: CandidateKey, members: Collection[str]) -> bool:
        """Whether to start reading a GSI that the entity is in anyway would break a rule of sharing."""
        index = candidate.index
        if not index or index.local or candidate.patterns or candidate is self._entities[candidate.entity.name].table:
            return False
        for entity, key in self._key_set(index).members:
            if entity in members:
                continue
            other = self._entities[entity]
            theirs = other.on(index)
            pinned = [pattern for pattern in other.entity.patterns if pattern.index == index.name]
            readers = [*(theirs.patterns if theirs else ()), *pinned]
            if any(other.entity.owner != candidate.entity.owner or reader.dedicated for reader in readers):
                return True
            if self._settings.isolation == "partition" and not partition_overlap(narrowed(candidate.key), key).safe:
                return True
        return False

    def _is_open(self, candidate: CandidateKey, pattern: AccessPattern) -> bool:
        """Whether its tenant, `dedicated` and a fixed projection let the pattern read the key."""
        keys, index = self._entities[pattern.entity], candidate.current_index
        if not keys.parts_tenants(candidate.key, pattern):
            return False
        others = [other for other in candidate.patterns if other is not pattern]
        if any(other.dedicated for other in others) and candidate is not keys.table:
            return False
        if pattern.dedicated and (others or candidate.index):
            return False
        if index is None or index.projection is None or index.local or not (index.named or candidate.index):
            return True
        return not unprojected(pattern, keys.attributes, (keys.table.key, candidate.key), index.projection)

    def _key_set(self, place: PlannedIndex | str) -> KeySet[str]:
        if place not in self._key_sets:
            self._key_sets[place] = KeySet(self._keys_in(place))
        return self._key_sets[place]

    def _keys_in(self, place: PlannedIndex | str) -> Iterable[tuple[str, Key]]:
        for name, keys in self._entities.items():
            for one in keys:
                if one.current_index is place or any(place in pattern.collections for pattern in one.patterns):
                    yield from ((name, form) for form in forms(one.key, keys.attributes))
