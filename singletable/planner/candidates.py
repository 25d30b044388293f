"""Finds, among the keys that exist, one that serves a question."""

from collections.abc import Collection, Iterable, Mapping

from singletable.analysis.overlaps import Crowd, forms, matches, narrowed, partition_overlap
from singletable.analysis.serving import fits, is_exact
from singletable.model.key_condition import KeyCondition, key_condition
from singletable.model.layout import Key
from singletable.model.question import Question, Settings
from singletable.planner.keyring import Keyring, PlannedKey
from singletable.planner.locked_keys import LockedRead
from singletable.planner.sites import Site


class Candidates:
    def __init__(
        self, rings: Mapping[str, Keyring], locked: Mapping[str, Mapping[str, LockedRead]], settings: Settings
    ) -> None:
        self._rings = rings
        self._locked = locked
        self._settings = settings
        self._crowds: dict[Site | str, Crowd[str]] = {}

    def best(self, question: Question, *, with_locked_keys: bool = True) -> PlannedKey | None:
        """Its locked key while that still answers it; else the table key, then any other."""
        ring = self._rings[question.entity]
        if with_locked_keys and (kept := self.kept(question)):
            return kept
        offered = (planned for planned in ring if with_locked_keys or planned.site or planned.questions)
        return next((planned for planned in offered if self.serves(planned, question)), None)

    def kept(self, question: Question) -> PlannedKey | None:
        """Another entity's leak is no reason to leave a locked key: the rules report it, and nothing moves."""
        before = self._locked[question.entity].get(question.name)
        if before is None:
            return None
        ring = self._rings[question.entity]
        attributes = ring.entity.attributes
        planned = next((one for one in ring if _is_on(one, before.read.index, ring)), None)
        if planned is None or not self._is_open(planned, question) or not fits(planned.key, question, attributes):
            return None
        asked = before.read.question
        if (asked.by, asked.order) != (question.by, question.order):
            return planned if self.serves(planned, question) else None
        return planned if planned.key == before.read.key or is_exact(planned.key, question, attributes) else None

    def was_member_on(self, planned: PlannedKey, question: Question) -> bool:
        """Whether the lock has the question in a collection on this very key."""
        before = self._locked[question.entity].get(question.name)
        return before is not None and bool(before.read.question.collections) and before.key == planned.key

    def serves(self, planned: PlannedKey, question: Question, mates: Collection[str] = ()) -> bool:
        """`mates` are the entities with which the question shares a partition on purpose."""
        attributes = planned.entity.attributes
        return (
            fits(planned.key, question, attributes)
            and self._is_open(planned, question)
            and is_exact(planned.key, question, attributes)
            and not self.leaks(planned, key_condition(narrowed(planned.key), question.by), {question.entity})
            and not self._has_rival(planned, {question.entity, *mates})
        )

    def leaks(self, planned: PlannedKey, condition: KeyCondition, members: Collection[str]) -> bool:
        """A key that has no index yet meets only its collections' members; packing keeps the rest away."""
        collections = sorted({name for question in planned.questions for name in question.collections})
        places: list[Site | str] = [planned.place] if planned.place else [*collections]
        return any(
            entity not in members and not matches(condition, key).safe
            for place in places
            for entity, key in self._crowd(place).near(condition)
        )

    def _has_rival(self, planned: PlannedKey, friends: Collection[str]) -> bool:
        """Whether to start reading a GSI that the entity is in anyway would break a rule of sharing."""
        site = planned.site
        if site is None or site.local or planned.questions or planned is self._rings[planned.entity.name].table:
            return False
        for entity, key in self._crowd(site).members:
            if entity in friends:
                continue
            ring = self._rings[entity]
            theirs = ring.on(site)
            readers = [
                *(theirs.questions if theirs else ()),
                *(q for q in ring.entity.questions if q.index == site.name),
            ]
            if any(ring.entity.owner != planned.entity.owner or reader.dedicated for reader in readers):
                return True
            if self._settings.isolation == "partition" and not partition_overlap(narrowed(planned.key), key).safe:
                return True
        return False

    def _is_open(self, planned: PlannedKey, question: Question) -> bool:
        others = [other for other in planned.questions if other is not question]
        if any(other.dedicated for other in others) and planned is not self._rings[question.entity].table:
            return False
        if question.dedicated and (others or planned.site):
            return False
        site = planned.place
        if site is None or site.projection is None:
            return True
        keeps_projection = (site.named or planned.site) and not site.local
        return not keeps_projection or planned.is_covered(question, site.projection)

    def _crowd(self, place: Site | str) -> Crowd[str]:
        if place not in self._crowds:
            self._crowds[place] = Crowd(self._keys_in(place))
        return self._crowds[place]

    def _keys_in(self, place: Site | str) -> Iterable[tuple[str, Key]]:
        for name, ring in self._rings.items():
            for planned in ring:
                if planned.place is place or any(place in question.collections for question in planned.questions):
                    yield from ((name, form) for form in forms(planned.key, ring.entity.attributes))


def _is_on(planned: PlannedKey, index: str | None, ring: Keyring) -> bool:
    return planned is ring.table if index is None else planned.place is not None and planned.place.name == index
