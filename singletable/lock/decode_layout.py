"""A lock's JSON document as a `Layout`."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from singletable.lock import shape
from singletable.lock.decode_entity import decode_entity, decode_read, listed, texts
from singletable.lock.shape import Document, ShapeError, damaged
from singletable.model.access_pattern import DeclaredField, DeclaredIndex, Settings
from singletable.model.layout import Layout
from singletable.model.table import ALL, KEYS_ONLY, Index, KeyField, Projection, Table

T = TypeVar("T")


class _OnDemand(Mapping[str, T]):
    """A section's members by name, each decoded once, when it is first asked for."""

    def __init__(self, members: Document, decode: Callable[[str, Any], T], source: str, section: str) -> None:
        self._members, self._decode, self._source, self._section = members, decode, source, section
        self._decoded: dict[str, T] = {}

    def __getitem__(self, name: str) -> T:
        if name not in self._decoded:
            try:
                self._decoded[name] = self._decode(name, self._members[name])
            except ShapeError as error:
                raise damaged(self._source, f"in {self._section} {name!r}, {error}") from None
        return self._decoded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._members))

    def __len__(self) -> int:
        return len(self._members)


def decode_layout(document: Document, source: str) -> Layout:
    try:
        return _layout(shape.LOCK.check(document), source)
    except ShapeError as error:
        raise damaged(source, str(error)) from None


def _layout(members: Document, source: str) -> Layout:
    settings = _settings(shape.SETTINGS.check(members.get("settings", {})))
    table = _table(shape.TABLE.check(members["table"]))
    delimiter = settings.delimiter
    entities = _OnDemand(
        members.get("entities", {}), lambda name, value: decode_entity(name, value, table, delimiter), source, "entity"
    )
    reads = _OnDemand(
        members.get("patterns", {}),
        lambda name, value: decode_read(name, value, entities, table, delimiter),
        source,
        "pattern",
    )
    return Layout(settings, table, entities, reads)


def _settings(settings: Document) -> Settings:
    sort_key = settings.get("sort_key", "sk")
    if settings.get("delimiter") == "":
        raise ShapeError("the delimiter is empty")
    return Settings(
        _declared_field(settings.get("partition_key", "pk")),
        None if sort_key is False else _declared_field(sort_key),
        settings.get("delimiter", "#"),
        settings.get("overload", True),
        settings.get("isolation", "partition"),
        settings.get("ttl"),
        tuple(_declared_index(shape.INDEX.check(index)) for index in settings.get("indexes", ())),
        settings.get("library"),
    )


def _declared_index(index: Document) -> DeclaredIndex:
    partition = tuple(map(_declared_field, listed(index["partition"])))
    if not partition:
        raise ShapeError(f"index {index['name']!r} has no partition key")
    sort = tuple(map(_declared_field, listed(index.get("sort", []))))
    projection = _projection(index["projection"]) if "projection" in index else None
    return DeclaredIndex(index["name"], partition, sort, projection, index.get("local", False))


def _table(table: Document) -> Table:
    indexes = tuple(_index(shape.INDEX.check(index)) for index in table.get("indexes", ()))
    if len({index.name for index in indexes}) < len(indexes):
        raise ShapeError("two indexes have one name")
    sort = _key_field(_declared_field(table["sort"])) if "sort" in table else None
    if "ttl" in table and "former_ttl" in table:
        raise ShapeError("the table has both 'ttl' and 'former_ttl'")
    partition = _key_field(_declared_field(table["partition"]))
    return Table(partition, sort, indexes, table.get("ttl"), table.get("former_ttl"))


def _index(index: Document) -> Index:
    name, partition, sort, projection, local = _declared_index(index)
    if projection is None:
        raise ShapeError(f"index {name!r} has no projection")
    return Index(name, tuple(map(_key_field, partition)), tuple(map(_key_field, sort)), projection, local)


def _declared_field(field: Any) -> DeclaredField:
    if isinstance(field, str):
        return DeclaredField(field)
    return DeclaredField(shape.FIELD.check(field)["field"], field["type"])


def _key_field(field: DeclaredField) -> KeyField:
    return KeyField(field.name, field.type or "S")


def _projection(projection: object) -> Projection:
    if projection in ("all", "keys"):
        return ALL if projection == "all" else KEYS_ONLY
    return Projection("INCLUDE", texts(projection, 'a projection must be "all", "keys" or a list of fields'))
