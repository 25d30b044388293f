"""Gives every question a key: one that exists where it serves, else a derived one."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from singletable.analysis.serving import fits_exactly
from singletable.model.declaration import Declaration
from singletable.model.layout import KeyPart, Layout
from singletable.model.question import Question
from singletable.planner.candidates import Candidates
from singletable.planner.chains import Frame
from singletable.planner.collections import Gatherer
from singletable.planner.derive import derive_keys
from singletable.planner.families import families
from singletable.planner.keyring import Keyring, PlannedKey
from singletable.planner.locked_keys import LockedRead, locked_reads
from singletable.planner.refusals import Refusal
from singletable.planner.sites import Site, Sites
from singletable.planner.templates import Speller
from singletable.planner.written import add_written_keys


class Answers:
    """`afresh` names the entities whose locked derived keys may be given up for fewer."""

    def __init__(
        self, declaration: Declaration, sites: Sites, locked: Layout | None, afresh: Collection[str] = ()
    ) -> None:
        self._sites = sites
        self.rings = {
            name: Keyring(entity, declaration.settings, sites) for name, entity in declaration.entities.items()
        }
        self.refusals: list[Refusal] = []
        before = locked_reads(locked, declaration) if locked else {name: {} for name in self.rings}
        self._add_existing_keys(before)
        self._candidates = Candidates(self.rings, before, declaration.settings)
        speller = self._speller(declaration, locked)

        frames: dict[str, Frame] = {}
        gatherer = Gatherer(self.rings, sites, self._candidates, speller)
        for family in families(q for ring in self.rings.values() for q in ring.entity.questions if q.collections):
            frames |= gatherer.gather(family)
        self.refusals += gatherer.refusals
        for name, ring in self.rings.items():
            self._prefer_table_key(ring)
            waiting = self._reuse_keys(ring, frames, with_locked_keys=name not in afresh)
            self.refusals += derive_keys(ring, waiting, frames, speller, sites)
        # Only now: a key that its own entity does not read is still in the way of others.
        for ring in self.rings.values():
            ring.secondary = [planned for planned in ring.secondary if planned.questions]

    def _add_existing_keys(self, before: Mapping[str, Mapping[str, LockedRead]]) -> None:
        for name, ring in self.rings.items():
            self.refusals += add_written_keys(ring, self._sites, before[name])
        for ring in self.rings.values():
            for question in ring.entity.questions:
                if question.index and not self._sites.named(question.index):
                    self._sites.create(question.index, None, None, sorted_=True)
        for name, ring in self.rings.items():
            self._add_incidental_keys(ring)
            for read, key in before[name].values():
                home = self._sites.named(read.index) if read.index else None
                if home and not ring.on(home) and home.fields == key.fields:
                    ring.add(key, home=home)
            if before[name]:
                self._add_incidental_keys(ring)

    def _add_incidental_keys(self, ring: Keyring) -> None:
        """The indexes that the entity is in because it carries their fields."""
        fields = ring.stored_fields()
        for site in self._sites:
            if not ring.on(site) and (key := fields.key_on(site.partition, site.sort)):
                ring.add(key, site=site)

    def _speller(self, declaration: Declaration, locked: Layout | None) -> Speller:
        keys = [planned.key for ring in self.rings.values() for planned in ring.secondary]
        keys += [key for entity in locked.entities.values() for key in entity.keys] if locked else []
        partitions = dict.fromkeys(part.template for key in keys for part in key.partition[:1])
        return Speller(declaration.settings.delimiter, self.rings, partitions)

    def _prefer_table_key(self, ring: Keyring) -> None:
        """A hand-written key that only repeats the table key needs no GSI."""
        for planned in ring.secondary:
            if planned.place or not ring.repeats_table_key(planned):
                continue
            for question in [question for question in planned.questions if not question.collections]:
                if self._candidates.kept(question) is ring.table or self._candidates.serves(ring.table, question):
                    ring.answer(question, ring.table)

    def _reuse_keys(self, ring: Keyring, frames: dict[str, Frame], *, with_locked_keys: bool) -> list[Question]:
        """Returns the questions that are left for derived keys, with frames added for the pinned ones."""
        pin_frames: dict[Site, Frame] = {}
        waiting = []
        # Pins go first, and `dedicated` last, so that those who share a locked key keep it.
        for question in sorted(ring.entity.questions, key=lambda q: (q.index is None, q.dedicated)):
            frame = frames.get(question.name)
            if question.key or ring.answer_to(question) or (question.collections and not frame):
                continue
            site = planned = None
            if frame:
                site = frame.site
            elif question.index and (site := self._sites.named(question.index)):
                planned = self._pinned_key(ring, question, site)
            else:
                planned = self._candidates.best(question, with_locked_keys=with_locked_keys)
            if planned:
                ring.answer(question, planned)
            elif site and (lacking := self._unwritable_fields(ring, site)):
                self.refusals.append(Refusal.not_in_index(question, site.name, lacking))
            else:
                if site:
                    framed = _within(site, frame or Frame(site), ring)
                    frames[question.name] = framed if frame else pin_frames.setdefault(site, framed)
                waiting.append(question)
        return sorted(waiting, key=lambda question: question.name)

    def _pinned_key(self, ring: Keyring, question: Question, site: Site) -> PlannedKey | None:
        """The entity's key on the site, served or not: the rules say what it lacks. A locked one may be replaced."""
        planned = ring.on(site)
        if planned is None:
            return None
        only_in_lock = not planned.site and not planned.questions
        if only_in_lock and not fits_exactly(planned.key, question, ring.entity.attributes):
            return None
        planned.site = site
        return planned

    def _unwritable_fields(self, ring: Keyring, site: Site) -> list[str]:
        """The site's fields that the entity lacks and that no template may fill, since they hold plain attributes."""
        stored = ring.stored_fields()
        multi_attribute = len(site.partition) > 1 or len(site.sort) > 1
        return [f for f in site.fields if not stored.part(f) and (multi_attribute or self._sites.is_attribute(f))]


def _within(site: Site, frame: Frame, ring: Keyring) -> Frame:
    """The frame, with those parts of the site's key that the entity writes already."""
    stored = ring.stored_fields()
    own = ring.on(site)

    def written(fields: tuple[str, ...]) -> tuple[KeyPart, ...]:
        lasting = (field for field in fields if not own or stored.outlives_keys(field))
        return tuple(part for part in map(stored.part, lasting) if part)

    partition, sort = written(site.partition), written(site.sort)
    return replace(frame, partition=partition or frame.partition, sort=sort if sort or not site.sort else frame.sort)
