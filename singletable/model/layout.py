"""A layout fixes which indexes exist, which keys each entity writes, and which key each pattern reads."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from singletable.base.caching import cached
from singletable.model.access_pattern import AccessPattern
from singletable.model.attribute import Attribute, Condition, KeyType
from singletable.model.settings import Settings
from singletable.model.table import Table
from singletable.model.template import SHARD, Slot, Template

# No integer, so no id or time; and short enough for every SDK to read.
_RECORD_NUMBER = "-746453.82253"


class KeyPart(NamedTuple):
    """One field of a key, and the template of its value."""

    field: str
    type: KeyType
    template: Template


def names_in(parts: Iterable[KeyPart]) -> list[str]:
    return [name for part in parts for name in part.template.names]


class _KeyFields(NamedTuple):
    """A key's fields. A NamedTuple has no room for cached properties, but its subclass does."""

    partition: tuple[KeyPart, ...]
    sort: tuple[KeyPart, ...] = ()
    when: tuple[Condition, ...] = ()
    shards: int = 1
    opaque: bool = False
    blank: bool = False


class Key(_KeyFields):
    """A table key or an index key. An item has it when `when` holds and it has every attribute in the templates.

    A key names fields, not an index: an item is in every index whose key fields it carries. A part's field may be one
    that the entity stores anyway (a table key or a plain attribute), and then outlives the key. With shards, the
    partition holds the SHARD slot. `opaque` and `blank` are as in WrittenKey.
    """

    @property
    def parts(self) -> tuple[KeyPart, ...]:
        return self.partition + self.sort

    @cached
    def fields(self) -> tuple[str, ...]:
        return tuple([part.field for part in self.parts])

    @cached
    def templates(self) -> tuple[Template, ...]:
        return tuple([part.template for part in self.parts])

    @cached
    def slots(self) -> tuple[Slot, ...]:
        return tuple([slot for template in self.templates for slot in template.parts if isinstance(slot, Slot)])

    @cached
    def names(self) -> tuple[str, ...]:
        """The attributes in it, each once, in order."""
        return tuple({slot.name: None for slot in self.slots if slot.name != SHARD})

    @cached
    def has_buckets(self) -> bool:
        return any(slot.is_partial for slot in self.slots if slot.modifier)

    @property
    def depends_on(self) -> set[str]:
        """The attributes that decide its text, or whether an item has it."""
        return {*self.names, *(clause.attribute for clause in self.when)}

    def map_parts(self, change: Callable[[KeyPart], KeyPart]) -> "Key":
        return self._replace(partition=tuple(map(change, self.partition)), sort=tuple(map(change, self.sort)))

    def map_slots(self, change: Callable[[Slot], Slot]) -> "Key":
        return self.map_parts(lambda part: part._replace(template=part.template.map_slots(change)))


class Claim(NamedTuple):
    """A unique value: `key` is the table key of the item that reserves it. Entities may share a `name`.

    One that a migration brings or retires is `unsettled`: it is written, but stored items may lack it.
    """

    name: str
    key: Key
    unsettled: bool = False

    @property
    def attributes(self) -> tuple[str, ...]:
        return self.key.names


class StoredEntity(NamedTuple):
    """An entity as its items are stored.

    `key` is the table key; `keys` are the others that writers keep. `attributes` and `claims` are sorted by name.
    `version` names the attribute that every write raises.

    `former` are attributes that the schema no longer has, named by their fields: stored items may still carry them,
    and so be in any index on them.

    The others are set only during a migration. `retired` keys are no longer written but may linger in items: those
    of their fields that nothing else uses are to be removed. A `removed` entity can no longer be written, and stays
    until its items are gone. `passing` names collections that it is joining or leaving: its items lie in their
    partitions, and their queries drop them. `unsettled` names required attributes that stored items may lack.
    """

    name: str
    attributes: Mapping[str, Attribute]
    key: Key
    keys: tuple[Key, ...] = ()
    owner: str | None = None
    retired: tuple[Key, ...] = ()
    removed: bool = False
    passing: tuple[str, ...] = ()
    unsettled: tuple[str, ...] = ()
    former: tuple[Attribute, ...] = ()
    version: str | None = None
    claims: tuple[Claim, ...] = ()


class AccessPath(NamedTuple):
    """The way that a pattern is served: from `index` (None for the table), where the entity's items have `key`.

    On the table, the pattern's `when` is a filter. A path that is not `ready` waits for a migration and is refused.
    """

    pattern: AccessPattern
    index: str | None  # type: ignore[assignment]  # Hides tuple.index, which nothing calls.
    key: Key
    ready: bool = True


class Layout(NamedTuple):
    """A table, its entities' keys and its patterns' access paths. Both mappings are sorted by name."""

    settings: Settings
    table: Table
    entities: Mapping[str, StoredEntity]
    access_paths: Mapping[str, AccessPath]

    @property
    def record_texts(self) -> tuple[str, ...]:
        """The text of each field of the record's key. Tables hold the defaults, so they must never change."""
        delimiter = self.settings.delimiter
        reserved = f"{delimiter}singletable{delimiter}record"
        defaults = [_RECORD_NUMBER if field.type == "N" else reserved for field in self.table.key_fields]
        return self.settings.record or tuple(defaults)

    @property
    def record_key(self) -> dict[str, Any]:
        """The table key of the record, the reserved item in which a table says which keys it holds."""
        from decimal import Decimal

        return {
            name: Decimal(text) if key_type == "N" else text.encode() if key_type == "B" else text
            for (name, key_type), text in zip(self.table.key_fields, self.record_texts, strict=False)
        }

    @property
    def typed_record_key(self) -> dict[str, dict[str, Any]]:
        """`record_key` as the low-level client takes it."""
        return {
            name: {key_type: text.encode() if key_type == "B" else text}
            for (name, key_type), text in zip(self.table.key_fields, self.record_texts, strict=False)
        }

    def is_record(self, row: Mapping[str, Any]) -> bool:
        """Whether an item, an index's row or a table key is the record's. It takes plain values."""
        return all(row.get(name) == value for name, value in self.record_key.items())

    def collections(self) -> dict[str, list[AccessPath]]:
        """Each collection's members, ready or not."""
        members: dict[str, list[AccessPath]] = {}
        for access in self.access_paths.values():
            for name in access.pattern.collections:
                members.setdefault(name, []).append(access)
        return dict(sorted(members.items()))
