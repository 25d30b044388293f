"""Brings the members of each collection into one partition of one index."""

from collections.abc import Mapping, Sequence

from singletable.analysis.clashes import Tenant, clashes
from singletable.analysis.overlaps import narrowed
from singletable.analysis.serving import fits, given, share_partition
from singletable.model.key_condition import collection_condition, member_names
from singletable.model.layout import Key, KeyPart, Read, names_in
from singletable.model.question import Question
from singletable.model.template import SHARD, Slot
from singletable.planner.candidates import Candidates
from singletable.planner.chains import Frame
from singletable.planner.families import crossing, members_of
from singletable.planner.keyring import UNPLACED, Keyring, PlannedKey
from singletable.planner.refusals import Refusal
from singletable.planner.sites import Site, Sites
from singletable.planner.templates import Speller, can_blur


class Gatherer:
    def __init__(self, rings: Mapping[str, Keyring], sites: Sites, candidates: Candidates, speller: Speller) -> None:
        self._rings = rings
        self._sites = sites
        self._candidates = candidates
        self._speller = speller
        self.refusals: list[Refusal] = []

    def gather(self, family: Sequence[Question]) -> dict[str, Frame]:
        """Answers the members that existing keys serve, and returns a frame for each one that needs a new key."""
        self._prefer_table_key(family)
        written = self._answered(family)
        keyless = [question for question in family if question.key is None]
        pins = [self._sites.named(q.index) for q in family if q.index] + [planned.site for _, planned in written]
        site = next(filter(None, pins), None)
        if site is None and not written:
            site = self._site_that_serves(family)
            if site is None and self._use_written_keys(family):
                return {}
        anchored = [planned.read_for(question) for question, planned in written]
        places = {q.name: self._sites.named(q.index) if q.index else site for q in keyless}
        # Twice, since a later member's locked key may be the anchor that an earlier one can join.
        for question in keyless * 2:
            ring, place = self._rings[question.entity], places[question.name]
            if ring.answer_to(question):
                continue
            planned = ring.on(place) if place else self._unplaced_key(question, anchored)
            if planned and (planned.site or planned.questions or self._joins(planned, question, anchored)):
                planned.site = place or planned.site
                ring.answer(question, planned)
                anchored.append(planned.read_for(question))
        waiting = [question for question in keyless if not self._rings[question.entity].answer_to(question)]
        if waiting and (names := crossing(family)):
            self.refusals += [Refusal.not_nested(question, *names) for question in waiting]
            return {}
        return self._frames(waiting, family, anchored, places)

    def _answered(self, family: Sequence[Question]) -> list[tuple[Question, PlannedKey]]:
        return [(q, planned) for q in family if (planned := self._rings[q.entity].answer_to(q))]

    def _prefer_table_key(self, family: Sequence[Question]) -> None:
        """Hand-written keys that only repeat the table keys need no GSI."""
        written = self._answered(family)
        repeats = all(not one.place and self._rings[q.entity].repeats_table_key(one) for q, one in written)
        if not written or not repeats or any(question.index for question in family):
            return
        if self._site_that_serves(family) is self._sites.table:
            for question, _ in written:
                self._rings[question.entity].answer(question, self._rings[question.entity].table)

    def _use_written_keys(self, family: Sequence[Question]) -> bool:
        """Answers all members from keys that are written by hand for other patterns, if those make one partition."""
        if any(self._candidates.kept(question) for question in family):
            return False
        for first in self._rings[family[0].entity].secondary:
            anchored = [first.read_for(family[0])]
            found = [self._unplaced_key(question, anchored) for question in family]
            keys = {q.name: one for q, one in zip(family, found, strict=True) if one and one.questions and not one.home}
            if len(keys) == len(family) and self._can_lie_together(keys, family):
                for question in family:
                    self._rings[question.entity].answer(question, keys[question.name])
                return True
        return False

    def _can_lie_together(self, keys: Mapping[str, PlannedKey], family: Sequence[Question]) -> bool:
        def as_stranger(question: Question) -> Tenant:
            planned = keys[question.name]
            questions = [question._replace(collections=()), *planned.questions]
            return Tenant(question.entity, planned.entity.attributes, planned.key, questions)

        return (
            len({name for question in family for name in question.collections}) == 1
            and all(self._candidates.serves(keys[question.name], question) for question in family)
            and not clashes([as_stranger(question) for question in family], "prefix")
        )

    def _site_that_serves(self, family: Sequence[Question]) -> Site | None:
        kept = [self._candidates.kept(question) for question in family]
        homes = {planned.site if planned else None for planned in kept}
        reads = [planned.read_for(question) for question, planned in zip(family, kept, strict=True) if planned]
        if len(homes) == 1 and None not in homes and all(share_partition(reads[0], read) for read in reads):
            return homes.pop()
        if any(planned and not planned.site for planned in kept):
            return None
        shared = [planned.site for planned in self._rings[family[0].entity] if planned.site]
        return next((site for site in shared if self._serves_all(site, family)), None)

    def _serves_all(self, site: Site, family: Sequence[Question]) -> bool:
        keys: dict[str, PlannedKey] = {}
        for question in family:
            planned = self._rings[question.entity].on(site)
            if planned is None or not self._candidates.serves(planned, question, {q.entity for q in family}):
                return False
            keys[question.name] = planned
        for name in {name for question in family for name in question.collections}:
            reads = [Read(q, None, narrowed(keys[q.name].key)) for q in family if name in q.collections]
            first, condition = reads[0].question, collection_condition(name, reads)
            sent = set(names_in(condition.parts))
            if (
                not all(share_partition(reads[0], read) for read in reads)
                or not sent >= set(given(first, self._rings[first.entity].entity.attributes))
                or self._candidates.leaks(keys[first.name], condition, {read.question.entity for read in reads})
            ):
                return False
        return True

    def _unplaced_key(self, question: Question, anchored: Sequence[Read]) -> PlannedKey | None:
        """The key that its entity has in the collection already; else its locked key, or another in that partition."""
        ring = self._rings[question.entity]
        siblings = [ring.answer_to(read.question) for read in anchored if read.question.entity == question.entity]
        offered = [*filter(None, [*siblings, self._candidates.kept(question)]), *(ring.secondary if anchored else ())]
        return next((one for one in offered if not one.site and self._joins(one, question, anchored)), None)

    def _joins(self, planned: PlannedKey, question: Question, anchored: Sequence[Read]) -> bool:
        attributes = planned.entity.attributes
        suits_a_member = self._candidates.was_member_on(planned, question) or (
            set(names_in(planned.key.partition)) == set(given(question, attributes))
            and all(part.type == "S" and part.template.leading_literal for part in planned.key.sort)
        )
        return (
            suits_a_member
            and fits(planned.key, question, attributes)
            and (not anchored or share_partition(anchored[0], planned.read_for(question)))
        )

    def _frames(
        self,
        waiting: Sequence[Question],
        family: Sequence[Question],
        anchored: Sequence[Read],
        places: Mapping[str, Site | None],
    ) -> dict[str, Frame]:
        if not waiting:
            return {}
        members = members_of(family)
        anchor = anchored[0] if anchored else self._new_anchor(family, next(iter(members)))
        shared: dict[tuple[object, ...], Frame] = {}
        frames = {}
        for question in waiting:
            # Outer collections come first, so that each inner one has a prefix that only its members share.
            nest = [name for name in members if question.entity in members[name]] if len(members) > 1 else []
            mates = [
                part.template for read in anchored if read.question.entity != question.entity for part in read.key.sort
            ]
            site = places[question.name]
            frame = Frame(
                site,
                self._partition_like(anchor, question, site),
                None if anchor.key.sort else (),
                self._speller.member_prefix(question.entity, nest, mates) if len(family) > 1 else None,
            )
            frames[question.name] = shared.setdefault((question.entity, site, frame.partition), frame)
        return frames

    def _new_anchor(self, family: Sequence[Question], name: str) -> Read:
        first = family[0]
        ring = self._rings[first.entity]
        names = sorted(given(first, ring.entity.attributes))
        template = self._speller.partition(name, names, ring.entity.attributes, first.shards)
        anchor = Read(first, None, Key(()))
        # One spelling must suit every member, so a value is escaped where any member's could hold the delimiter.
        blurred = {
            ours
            for member in family
            for theirs, ours in member_names(anchor, Read(member, None, Key(()))).items()
            if ours in names[:-1]
            and can_blur(self._rings[member.entity].entity.attributes[theirs].domain, ring.delimiter)
        }
        part = KeyPart(UNPLACED.partition[0], "S", template.map_slots(lambda s: s._replace(escaped=s.name in blurred)))
        return anchor._replace(key=Key((part,), (part,)))

    def _partition_like(self, anchor: Read, question: Question, site: Site | None) -> tuple[KeyPart, ...]:
        attributes = self._rings[question.entity].entity.attributes
        own = {ours: theirs for theirs, ours in member_names(anchor, Read(question, None, Key(()))).items()}

        def in_own_names(slot: Slot) -> Slot:
            if slot.name == SHARD or slot.name not in own:
                return slot
            return slot._replace(name=own[slot.name], domain=attributes[own[slot.name]].domain)

        return tuple(
            KeyPart(field, part.type, part.template.map_slots(in_own_names))
            for part, field in zip(anchor.key.partition, (site or UNPLACED).partition, strict=False)
        )
