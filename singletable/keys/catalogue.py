"""Prepares a layout's entities on first use, to keep cold starts short."""

from functools import cached_property
from typing import TYPE_CHECKING

from singletable.keys.errors import unknown_name
from singletable.model.layout import AccessPath, Layout

if TYPE_CHECKING:
    from singletable.keys.entity import PreparedEntity
    from singletable.keys.item_reader import ItemReader
    from singletable.keys.recognition import Recognizer


class Catalogue:
    """A cache of a layout's prepared entities and their readers."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._entities: dict[str, PreparedEntity] = {}
        self._readers: dict[str, ItemReader] = {}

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

    def reader(self, name: str) -> "ItemReader":
        if name not in self._readers:
            from singletable.keys.item_reader import ItemReader

            self._readers[name] = ItemReader(self.entity(name))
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
