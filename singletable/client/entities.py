"""Joins each entity of a lock to its class."""

import json
import time
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Any

from singletable.client.assignments import Assignments
from singletable.client.decoding import compile_decoder
from singletable.client.encoding import compile_encoder
from singletable.client.models import values_reader
from singletable.client.names import member_names
from singletable.client.wire import PlainView, Wire, from_wire
from singletable.keys import Keys
from singletable.keys.claims import deciding_fields
from singletable.keys.errors import unknown_name
from singletable.keys.expression import Expression
from singletable.keys.identity import IdentityTest, identity_tests, may_share_a_key
from singletable.keys.item_reader import Row
from singletable.keys.rendering import Item
from singletable.keys.ttl import EARLIEST, has_expired
from singletable.lock.lock_format import decode_layout
from singletable.model.bookkeeping import OWNER

KeyId = tuple[Any, ...]
"""An item's table key, as a value that can be hashed."""


class Entities:
    """A generated module's entities, each prepared on first use."""

    def __init__(self, lock: str, classes: Mapping[str, type]) -> None:
        self.layout = decode_layout(json.loads(lock), "in the generated module")
        self.keys = Keys(self.layout)
        self.catalogue = self.keys.catalogue
        self._classes, self._ttl = classes, self.layout.table.ttl or ""
        self._entities: dict[str, Entity] = {}

    def __getitem__(self, name: str) -> "Entity":
        return self._entities.get(name) or self._entities.setdefault(name, Entity(self, name, self._classes[name]))

    def of(self, item: Wire) -> "Entity | None":
        """None for a claim, the record, and whatever else has no class."""
        name = None if OWNER in item else self.catalogue.recognizer.entity_of(PlainView(item))
        return self[name] if name is not None and name in self._classes else None

    def is_expired(self, item: Wire) -> bool:
        return self._ttl in item and has_expired(from_wire(item[self._ttl]))

    def unexpired(self, expression: Expression) -> list[str]:
        """The opposite of `is_expired`, as conditions."""
        if (ttl := self.layout.table.ttl) is None:
            return []
        earliest, now = expression.value(EARLIEST), expression.value(int(time.time()))
        return [f"NOT ({expression.has_type(ttl, 'N')} AND {expression.name(ttl)} BETWEEN {earliest} AND {now})"]

    def key_of(self, row: Row) -> KeyId:
        return tuple([row[field] for field in self.layout.table.field_names])


class Entity:
    """An entity's class, with the conversions between it and stored items."""

    def __init__(self, entities: Entities, name: str, cls: type) -> None:
        self.entities, self.name, self.cls = entities, name, cls
        self.reader = entities.catalogue.reader(name)
        self.prepared = self.reader.entity
        self.version = self.prepared.field_of.get(self.prepared.stored.version or "")
        """The field of its version."""
        key_fields = self.prepared.stored.key.fields
        self.claim_fields = deciding_fields(self.prepared) or ([key_fields[0]] if self.prepared.stored.claims else [])
        """The fields that decide which claims an item holds. A unique value may live only inside the table key."""
        self._attribute_of = {member: name for name, member in member_names(self.prepared.stored).items()}
        self._decoders: dict[type, Callable[[Wire], Any]] = {}

    @cached_property
    def encode(self) -> Callable[[Any], Wire]:
        self.entities.catalogue.writable(self.name)
        return compile_encoder(self.prepared, self.cls)

    @cached_property
    def decode(self) -> Callable[[Wire], Any]:
        return compile_decoder(self.reader, self.cls)

    @cached_property
    def assignments(self) -> Assignments:
        own = self.prepared
        fields = dict.fromkeys([*own.name_of, *own.index_fields, *own.retired_fields])
        return Assignments([field for field in fields if field not in own.stored.key.fields])

    @cached_property
    def values_of(self) -> Callable[[Any], dict[str, Any] | None]:
        """An instance's attributes, without any keys that its class holds."""
        return values_reader(self.cls, self.prepared.stored)

    def row_decoder(self, cls: type) -> Callable[[Wire], Any]:
        if cls is self.cls:
            return self.decode
        return self._decoders.get(cls) or self._decoders.setdefault(cls, compile_decoder(self.reader, cls, is_row=True))

    def key(self, values: Mapping[str, Any]) -> Item:
        names = self.prepared.table_key.names
        if type(values) is not dict and not isinstance(values, Mapping):
            raise TypeError(f"a key of {self.name} is a dict of {', '.join(sorted(names))}")
        named = values
        if not names.issuperset(values):
            named = {name if name in names else self._attribute_of.get(name, name): v for name, v in values.items()}
            if unknown := named.keys() - names:
                raise unknown_name(f"{self.name}'s key has no attribute", min(unknown), names)
        # By attribute name alone, so that one that is also a stored name is not taken for that.
        texts = {name: self.prepared.convert(name, value)[1] for name, value in named.items() if value is not None}
        return self.prepared.key(texts)

    def attribute(self, name: str) -> str:
        """The attribute of this name, in the schema or in the class."""
        if name in self.prepared.attributes:
            return name
        if name not in self._attribute_of:
            raise unknown_name(f"{self.name} has no attribute", name, self._attribute_of)
        return self._attribute_of[name]

    def by_attribute(self, values: Mapping[str, Any] | None) -> dict[str, Any]:
        named = {self.attribute(name): value for name, value in (values or {}).items()}
        if len(named) < len(values or ()):
            raise ValueError(f"an attribute of {self.name} is given under both of its names")
        return named

    def is_live(self, item: Wire) -> bool:
        return not self.entities.is_expired(item) and self.owns(PlainView(item))

    def owns(self, row: Row) -> bool:
        """Whether a whole item at one of this entity's keys is not another's."""
        tests = self._identity_tests(row)
        return self.prepared.fits_markers(row) and (not tests or all(test.is_passed_by(row) for test in tests))

    def marker_conditions(self, expression: Expression) -> list[str]:
        return [
            f"({expression.equals(field, value)} OR {expression.equals(field, None)[1:-1]})"
            for field, value in self.prepared.markers.items()
        ]

    def identity_conditions(self, key: Item, expression: Expression) -> list[str]:
        """`owns`, as conditions."""
        tests = self._identity_tests(key)
        return self.marker_conditions(expression) + [test.condition(expression) for test in tests]

    def _identity_tests(self, key: Row) -> Collection[IdentityTest]:
        return identity_tests(self.entities.catalogue, self.prepared, key) if self._may_share_keys else ()

    @cached_property
    def _may_share_keys(self) -> bool:
        own, everyone = self.prepared.stored, self.entities.layout.entities.values()
        return any(other.name != own.name and may_share_a_key(own, other) for other in everyone)
