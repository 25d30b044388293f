"""One entity's keys while they are being planned."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from singletable.analysis.membership import StoredFields
from singletable.analysis.projections import needed_projection, unprojected
from singletable.analysis.serving import stored_form
from singletable.model.declaration import DeclaredEntity
from singletable.model.layout import Key, KeyPart, Read
from singletable.model.question import Question, Settings, WrittenPart
from singletable.model.table import Projection
from singletable.planner.packing import merged
from singletable.planner.sites import Site, Sites

UNPLACED = Site("", ("gsi0pk",), ("gsi0sk",))
"""Lends its field names, which are as long as real ones, to keys that have no index yet."""


@dataclass(eq=False)
class PlannedKey:
    """`site` is where the key must be, or has been put. `home` is where the lock has it."""

    entity: DeclaredEntity
    table_key: Key
    key: Key
    site: Site | None = None
    home: Site | None = None
    questions: list[Question] = field(default_factory=list)

    @property
    def place(self) -> Site | None:
        return self.site or self.home

    @property
    def dedicated(self) -> bool:
        return any(question.dedicated for question in self.questions)

    @property
    def need(self) -> Projection:
        keys = (self.table_key, self.key)
        return merged(needed_projection(question, self.entity.attributes, keys) for question in self.questions)

    def is_covered(self, question: Question, projection: Projection) -> bool:
        return not unprojected(question, self.entity.attributes, (self.table_key, self.key), projection)

    def read_for(self, question: Question) -> Read:
        return Read(question, self.site.name if self.site else None, self.key)


class Keyring:
    def __init__(self, entity: DeclaredEntity, settings: Settings, sites: Sites) -> None:
        self.entity = entity
        self.delimiter = settings.delimiter
        key = table_key(entity, settings)
        sites.note_types(key)
        self.table = PlannedKey(entity, key, key, sites.table)
        self.secondary: list[PlannedKey] = []
        self._answers: dict[str, PlannedKey] = {}

    def __iter__(self) -> Iterator[PlannedKey]:
        return iter((self.table, *self.secondary))

    def add(self, key: Key, *, site: Site | None = None, home: Site | None = None) -> PlannedKey:
        planned = PlannedKey(self.entity, self.table.key, key, site, home)
        self.secondary.append(planned)
        return planned

    def answer(self, question: Question, planned: PlannedKey) -> None:
        if earlier := self._answers.get(question.name):
            earlier.questions.remove(question)
        planned.questions.append(question)
        self._answers[question.name] = planned

    def answer_to(self, question: Question) -> PlannedKey | None:
        return self._answers.get(question.name)

    def repeats_table_key(self, planned: PlannedKey) -> bool:
        key, attributes = self.table.key, self.entity.attributes
        return planned.key.names == key.names and stored_form(planned.key, attributes) == stored_form(key, attributes)

    def on(self, site: Site) -> PlannedKey | None:
        return next((planned for planned in self if planned.place is site), None)

    def stored_fields(self) -> StoredFields:
        """What the entity is known to store so far."""
        keys = dict.fromkeys(planned.key for planned in self.secondary if planned.place)
        return StoredFields(self.entity.attributes, self.table.key, keys, self.delimiter)


def table_key(entity: DeclaredEntity, settings: Settings) -> Key:
    sort_field = settings.sort_key.name if settings.sort_key else ""
    return Key(in_field(entity.key.partition, settings.partition_key.name), in_field(entity.key.sort, sort_field))


def in_field(part: WrittenPart | None, default: str) -> tuple[KeyPart, ...]:
    return (KeyPart(part.field or default, part.type, part.template),) if part else ()
