"""A layout's entities, each prepared when it is first needed, by name or by a stored item."""

from functools import cached_property
from typing import TYPE_CHECKING

from singletable.keys.refusals import unknown_name
from singletable.model.layout import AccessPath, Layout

if TYPE_CHECKING:
    from singletable.keys.entity import PreparedEntity
    from singletable.keys.reading import Reader
    from singletable.keys.recognition import Recognizer


class Catalogue:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._entities: dict[str, PreparedEntity] = {}
        self._readers: dict[str, Reader] = {}

    def entity(self, name: str) -> "PreparedEntity":
        if name not in self._entities:
            from singletable.keys.entity import PreparedEntity

            if name not in self.layout.entities:
                raise unknown_name("there is no entity", name, self.layout.entities)
            self._entities[name] = PreparedEntity(self.layout.entities[name], self.layout)
        return self._entities[name]

    def writable(self, name: str) -> "PreparedEntity":
        entity = self.entity(name)
        if entity.stored.removed:
            raise ValueError(f"{name} was removed from the schema: its items can be read and deleted, but not written")
        if any(key.opaque for key in entity.stored.keys):
            library = self.layout.settings.library
            raise ValueError(f"a callback decides on one of {name}'s index keys, so only {library} can write it")
        return entity

    def reader(self, name: str) -> "Reader":
        if name not in self._readers:
            from singletable.keys.reading import Reader

            self._readers[name] = Reader(self.entity(name), self.layout)
        return self._readers[name]

    @cached_property
    def recognizer(self) -> "Recognizer":
        from singletable.keys.recognition import Recognizer

        return Recognizer(self.layout, self.reader)

    @cached_property
    def attribute_fields(self) -> set[str | None]:
        return {attribute.field for entity in self.layout.entities.values() for attribute in entity.attributes.values()}

    @cached_property
    def key_fields(self) -> set[str]:
        entities = self.layout.entities.values()
        return {field for entity in entities for key in (*entity.keys, *entity.retired) for field in key.fields}

    @cached_property
    def collections(self) -> dict[str, list[AccessPath]]:
        return self.layout.collections()
