"""Brings the members of each collection into one partition of one index."""

from collections.abc import Iterable, Mapping, Sequence

from singletable.analysis.overlaps import narrowed
from singletable.analysis.serving import fits, given, share_partition
from singletable.model.key_condition import collection_condition, member_names
from singletable.model.layout import Key, KeyPart, Read
from singletable.model.question import Question
from singletable.model.template import SHARD, Slot
from singletable.planner.candidates import Candidates
from singletable.planner.chains import Frame
from singletable.planner.keyring import UNPLACED, Keyring, PlannedKey
from singletable.planner.sites import Site, Sites
from singletable.planner.templates import Speller, can_blur


def families(questions: Iterable[Question]) -> list[list[Question]]:
    """The questions that collections tie together, directly or through a shared member."""
    family_of: dict[str, list[Question]] = {}
    for question in questions:
        known = {id(family_of[name]): family_of[name] for name in question.collections if name in family_of}
        family, *others = known.values() or [[]]
        joining = [question, *(member for other in others for member in other)]
        family += joining
        family_of |= {name: family for member in joining for name in member.collections}
    distinct = {id(family): family for family in family_of.values()}.values()
    return sorted((sorted(family, key=lambda q: q.name) for family in distinct), key=lambda family: family[0].name)


class Gatherer:
    def __init__(self, rings: Mapping[str, Keyring], sites: Sites, candidates: Candidates, speller: Speller) -> None:
        self._rings = rings
        self._sites = sites
        self._candidates = candidates
        self._speller = speller

    def gather(self, family: Sequence[Question]) -> dict[str, Frame]:
        """Answers the members that existing keys serve, and returns a frame for each one that needs a new key."""
        written = [(q, planned) for q in family if (planned := self._rings[q.entity].answer_to(q))]
        keyless = [question for question in family if question.key is None]
        pins = [self._sites.named(q.index) for q in family if q.index] + [planned.site for _, planned in written]
        site = next(filter(None, pins), None)
        if site is None and not written:
            site = self._site_that_serves(family)
        anchored = [planned.read_for(question) for question, planned in written]
        for question in keyless:
            ring = self._rings[question.entity]
            own_pin = self._sites.named(question.index) if question.index else None
            place = own_pin or site
            planned = ring.on(place) if place else self._unplaced_key(question, anchored)
            if planned and (planned.site or planned.questions or self._joins(planned, question, anchored)):
                planned.site = place or planned.site
                ring.answer(question, planned)
                anchored.append(planned.read_for(question))
        waiting = [question for question in keyless if not self._rings[question.entity].answer_to(question)]
        return self._frames(waiting, family, anchored[0] if anchored else None, site)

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
            if planned is None or not self._candidates.serves(planned, question):
                return False
            keys[question.name] = planned
        for name in {name for question in family for name in question.collections}:
            reads = [Read(q, None, narrowed(keys[q.name].key)) for q in family if name in q.collections]
            first, condition = reads[0].question, collection_condition(name, reads)
            sent = {name for part in condition.parts for name in part.template.names}
            if (
                not all(share_partition(reads[0], read) for read in reads)
                or not sent >= set(given(first, self._rings[first.entity].entity.attributes))
                or self._candidates.leaks(keys[first.name], condition, {read.question.entity for read in reads})
            ):
                return False
        return True

    def _unplaced_key(self, question: Question, anchored: Sequence[Read]) -> PlannedKey | None:
        """The member's locked key, or one that its entity has in the collection's partition already."""
        kept = self._candidates.kept(question)
        offered = [*filter(None, [kept]), *(self._rings[question.entity].secondary if anchored else ())]
        return next((one for one in offered if not one.site and self._joins(one, question, anchored)), None)

    def _joins(self, planned: PlannedKey, question: Question, anchored: Sequence[Read]) -> bool:
        attributes = planned.entity.attributes
        in_partition = {name for part in planned.key.partition for name in part.template.names}
        return (
            fits(planned.key, question, attributes)
            and in_partition == set(given(question, attributes))
            and all(part.type == "S" and part.template.leading_literal for part in planned.key.sort)
            and (not anchored or share_partition(anchored[0], planned.read_for(question)))
        )

    def _frames(
        self, waiting: Sequence[Question], family: Sequence[Question], anchor: Read | None, site: Site | None
    ) -> dict[str, Frame]:
        if not waiting:
            return {}
        sizes: dict[str, int] = {}
        for name in (name for question in family for name in question.collections):
            sizes[name] = sizes.get(name, 0) + 1
        anchor = anchor or self._new_anchor(family, min(sizes, key=lambda name: (-sizes[name], name)))
        shared: dict[tuple[object, ...], Frame] = {}
        frames = {}
        for question in waiting:
            ring = self._rings[question.entity]
            # Outer collections come first, so that each inner one has a prefix that only its members share.
            nest = sorted(question.collections, key=lambda name: (-sizes[name], name)) if len(sizes) > 1 else []
            prefix = "".join(self._speller.word(name) + ring.delimiter for name in nest)
            frame = Frame(
                site,
                self._partition_like(anchor, question, site),
                None if anchor.key.sort else (),
                prefix + self._speller.entity_prefix(question.entity) if len(family) > 1 else None,
            )
            frames[question.name] = shared.setdefault((question.entity, frame.partition, frame.sort_prefix), frame)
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
