"""Takes in the keys that a schema spells out. The planner never alters them; it only finds their fields."""

from collections.abc import Iterator, Mapping

from singletable.analysis.serving import stored_form
from singletable.model.layout import Key, KeyPart
from singletable.model.question import Question, WrittenKey, WrittenPart
from singletable.planner.keyring import UNPLACED, Keyring, PlannedKey, in_field
from singletable.planner.locked_keys import LockedRead
from singletable.planner.refusals import Refusal
from singletable.planner.sites import Site, Sites


def add_written_keys(ring: Keyring, sites: Sites, locked: Mapping[str, LockedRead]) -> Iterator[Refusal]:
    written = [(question, question.key) for question in ring.entity.questions if question.key]
    # Keys with a place come first, so that others can share them; a part that is left out may be another key's.
    written.sort(key=lambda pair: (pair[0].index is None, not (pair[1].partition and pair[1].sort)))
    for question, key in written:
        site = _site_of(question, key, ring, sites, locked.get(question.name))
        if site is sites.table:
            ring.answer(question, ring.table)
            continue
        partition = _parts(key.partition, (site or UNPLACED).partition, ring if site else None)
        sort = _parts(key.sort, (site or UNPLACED).sort, ring if site else None)
        if not partition:
            yield Refusal.no_partition(question, site.name if site else None)
            continue
        full = Key(partition, sort, question.when, opaque=key.opaque, blank=key.blank)
        if site:
            sites.note_types(full)
        ring.answer(question, _shared(question, full, site, ring) or _added(question, full, site, ring, sites, locked))


def _site_of(
    question: Question, key: WrittenKey, ring: Keyring, sites: Sites, before: LockedRead | None
) -> Site | None:
    partition, sort = (part.field if part else None for part in (key.partition, key.sort))
    if question.index:
        return sites.named(question.index) or sites.create(question.index, partition, sort, sorted_=bool(key.sort))
    if not partition and not sort:
        return None

    def has_those_fields(site: Site) -> bool:
        if key.sort and len(site.sort) != 1:
            return False
        if site.sort and not key.sort and not all(ring.stored_fields().part(field) for field in site.sort):
            return False
        if not (partition and sort) and (other := ring.on(site)) and other.questions[0].key != key:
            return False
        return partition in (None, *site.partition[:1]) and sort in (None, *site.sort[:1])

    home = before.read.index if before else None
    site = min(filter(has_those_fields, sites), key=lambda site: site.name != home, default=None)
    if site is None and key.partition:
        site = sites.create(None, partition, sort, sorted_=bool(key.sort))
    return site


def _parts(part: WrittenPart | None, fields: tuple[str, ...], ring: Keyring | None) -> tuple[KeyPart, ...]:
    if part:
        return in_field(part, fields[0] if fields else UNPLACED.sort[0])
    stored = [ring.stored_fields().part(field) for field in fields] if ring else []
    return tuple(part for part in stored if part) if all(stored) else ()


def _shared(question: Question, key: Key, site: Site | None, ring: Keyring) -> PlannedKey | None:
    if question.dedicated and not site:
        return None
    attributes = ring.entity.attributes
    for other in ring.secondary:
        fits_there = (other.site is site and other.key.fields == key.fields) if site else not other.dedicated
        if fits_there and stored_form(other.key, attributes) == stored_form(key, attributes):
            return other
    return None


def _added(
    question: Question, key: Key, site: Site | None, ring: Keyring, sites: Sites, locked: Mapping[str, LockedRead]
) -> PlannedKey:
    if site:
        return ring.add(key, site=site)
    attributes = ring.entity.attributes
    for name in sorted(locked, key=lambda name: _claim(name, question, ring)):
        index = locked[name].read.index
        home = sites.named(index) if index else None
        if home is None or ring.on(home) or home.fields != locked[name].key.fields:
            continue
        if stored_form(locked[name].key, attributes) == stored_form(key, attributes):
            return ring.add(home.holding(key), home=home)
    return ring.add(key)


def _claim(name: str, question: Question, ring: Keyring) -> tuple[bool, bool]:
    """A pattern's own locked key first, then one whose pattern is gone."""
    return name != question.name, any(other.name == name for other in ring.entity.questions)
