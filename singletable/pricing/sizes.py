"""The bytes in an entity's items and index entries: each field's name and its value."""

from weakref import WeakValueDictionary

from singletable.model.attribute import ValueType
from singletable.model.declaration import Declaration
from singletable.model.layout import Key
from singletable.model.table import Projection
from singletable.model.template import Slot, Template

KEY_BYTES_A_PATTERN = 60
"""An estimated item has this much for index keys, so that its size does not depend on the plan."""


class Sizes:
    """An entity's sizes. A stated `item_size` is the whole item, with its keys, and caps each index entry."""

    def __init__(self, declaration: Declaration, name: str) -> None:
        self._declaration = declaration
        self._texts: dict[Template, float] = {}
        self._entity = entity = declaration.entities[name]
        self._fields = {
            attribute.field: _length(attribute.field) + self._value(attribute.name, attribute.value_type)
            for attribute in entity.attributes.values()
            if attribute.field is not None
        }
        settings = declaration.settings
        self.table_key = {
            field.name: _length(field.name) + self._text(part.template)
            for field, part in ((settings.partition_key, entity.key.partition), (settings.sort_key, entity.key.sort))
            if field and part
        }
        stated = entity.workload.item_size if entity.workload else None
        self.item = stated or (
            sum((self._fields | self.table_key).values()) + KEY_BYTES_A_PATTERN * len(entity.patterns)
        )

    def is_known(self, name: str) -> bool:
        """Whether the schema gives an attribute's size, or its type all but fixes it."""
        value_type = self._entity.attributes[name].value_type
        return name in self._entity.sizes or not value_type.definition.is_open_ended or value_type.listed is not None

    def keys_of(self, key: Key) -> dict[str, float]:
        """The fields that an index on this key always projects."""
        return self.parts_of(key) | self.table_key

    def parts_of(self, key: Key) -> dict[str, float]:
        return {part.field: _length(part.field) + self._text(part.template) for part in key.parts}

    def entry(self, keys: dict[str, float], projection: Projection) -> float:
        if projection.type == "ALL":
            return self.item
        included = sum([self._fields.get(field, 0) for field in projection.fields if field not in keys])
        return min(self.item, sum(keys.values()) + included)

    def _text(self, template: Template) -> float:
        if (size := self._texts.get(template)) is None:
            size = sum([_length(part) if isinstance(part, str) else self._slot(part) for part in template.parts])
            self._texts[template] = size
        return size

    def _slot(self, slot: Slot) -> float:
        if slot.units or slot.value_type.definition.ticks:
            return _length(slot.render(slot.value_type.definition.sample(0), "#"))
        return slot.value_type.width or self._value(slot.name, slot.value_type)

    def _value(self, name: str, value_type: ValueType) -> float:
        if name in self._entity.sizes:
            return self._entity.sizes[name]
        values = value_type.choices
        if values and value_type.is_text:
            return sum(map(_length, values)) / len(values)
        usual = value_type.definition.usual_bytes
        return min(usual, value_type.max_length or usual)


_IN_USE = WeakValueDictionary[tuple[int, str], Sizes]()


def sizes_of(declaration: Declaration, name: str) -> Sizes:
    """One for all the keys of an entity. It holds its declaration, so that no other can take that `id`."""
    identity = (id(declaration), name)
    return _IN_USE.get(identity) or _IN_USE.setdefault(identity, Sizes(declaration, name))


def _length(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))
