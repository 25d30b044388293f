"""The JSON of a whole lock: its settings, its table, its sections of entities and patterns, and its migration.

What `decode_layout` does not need is imported on first use, to keep cold starts short.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import Any, TypeVar

from singletable.lock.codec import (
    COUNT,
    KEY_TYPE,
    TEXTS,
    Codec,
    Document,
    FormatError,
    Member,
    Record,
    damaged,
    list_of,
    manual,
    one_or_list_of,
    texts,
)
from singletable.model.layout import Layout
from singletable.model.libraries import LIBRARIES
from singletable.model.lock import Lock, Migration, Step
from singletable.model.settings import DeclaredField, DeclaredIndex, Settings
from singletable.model.table import ALL, KEYS_ONLY, Index, KeyField, Projection, Table

T = TypeVar("T")


def _encode_projection(projection: Projection, _: object) -> object:
    return list(projection.fields) if projection.type == "INCLUDE" else "all" if projection.type == "ALL" else "keys"


def _decode_projection(value: object, _: object) -> Projection:
    if value in ("all", "keys"):
        return ALL if value == "all" else KEYS_ONLY
    return Projection("INCLUDE", texts(value, 'a projection must be "all", "keys" or a list of fields'))


def _verify_index(index: Index | DeclaredIndex) -> None:
    if not index.partition:
        raise FormatError(f"index {index.name!r} has no partition key")
    if isinstance(index, Index) and not index.projection:
        raise FormatError(f"index {index.name!r} has no projection")


def _verify_settings(settings: Settings) -> None:
    if not settings.delimiter:
        raise FormatError("the delimiter is empty")


def _verify_table(table: Table) -> None:
    if len({index.name for index in table.indexes}) < len(table.indexes):
        raise FormatError("two indexes have one name")
    if table.ttl is not None and table.former_ttl is not None:
        raise FormatError("the table has both 'ttl' and 'former_ttl'")


def _index_members(field: Record[Any]) -> Document:
    return {
        "name": str,
        "local": bool,
        "partition": one_or_list_of(field),
        "sort": Member(one_or_list_of(field), default=()),
        "projection": Member(Codec(object, _encode_projection, _decode_projection), default=None),
    }


_FIELD: Document = {"field": Member(str, field="name"), "type": Member(KEY_TYPE, required=True)}
DECLARED_FIELD = Record("a key field", DeclaredField, **_FIELD, short="field")
KEY_FIELD = Record("a key field", KeyField, **_FIELD, short="field")
DECLARED_INDEX = Record("an index", DeclaredIndex, **_index_members(DECLARED_FIELD), verify=_verify_index)
INDEX = Record("an index", Index, **_index_members(KEY_FIELD), verify=_verify_index)
_FIELD_OR_FALSE = Codec(
    object,
    lambda field, _: False if field is None else DECLARED_FIELD.encode(field),
    lambda value, _: None if value is False else DECLARED_FIELD.decode(value),
)
SETTINGS = Record(
    "the settings",
    Settings,
    partition_key=DECLARED_FIELD,
    sort_key=_FIELD_OR_FALSE,
    delimiter=str,
    overload=bool,
    isolation=("partition", "prefix"),
    ttl=str,
    library=tuple(LIBRARIES),
    record=TEXTS,
    tenant=str,
    across_tenants=TEXTS,
    indexes=list_of(DECLARED_INDEX),
    verify=_verify_settings,
)
TABLE = Record(
    "the table",
    Table,
    partition=KEY_FIELD,
    sort=Member(KEY_FIELD, default=None),
    ttl=str,
    former_ttl=str,
    indexes=list_of(INDEX),
    verify=_verify_table,
)
LAYOUT = Record(
    "a layout",
    Layout,
    settings=Member(SETTINGS, default=Settings()),
    table=TABLE,
    entities=manual(dict),
    patterns=manual(dict),
)
STEP = Record("a step", Step, description=str, creates=str, drops=str, backfills=TEXTS, cleans=TEXTS, causes=TEXTS)
MIGRATION = Record(
    "the migration",
    Migration,
    position=COUNT,
    steps=list_of(STEP),
    ahead=manual(list, required=True),
    origin=manual(dict),
)
LOCK = Record(
    "the file",
    Lock,
    format_version=manual(int),
    name=str,
    revision=manual(str),
    checksum=manual(str),
    step=COUNT,
    untagged_step=COUNT,
    dropped=TEXTS,
    **LAYOUT.inlined(),
    migration=manual(dict),
    previous=manual(dict),
    added=TEXTS,
    moves=Codec(
        dict,
        lambda moves, _: {key: list(moves[key]) for key in sorted(moves)},
        lambda moves, _: {key: texts(keys, "'moves' must hold lists of texts") for key, keys in moves.items()},
    ),
    earlier=manual(list),
)


def encode_lock(lock: Lock) -> Any:
    from singletable.lock.history import checksum, encode_earlier
    from singletable.lock.patch import difference

    layouts = [_encode_layout(layout) for layout in lock.layouts]
    patches = [difference(before, after) for before, after in pairwise(layouts)]
    origin = lock.migration and lock.migration.origin and difference(layouts[0], _encode_layout(lock.migration.origin))
    migration = lock.migration and MIGRATION.encode(lock.migration, ahead=patches, origin=origin)
    members = {"format_version": lock.format_version, **layouts[0], "migration": migration}
    if lock.format_version == 1:
        # A checkpoint knows its lock by this text.
        return LOCK.encode(lock._replace(added=(), moves={}, untagged_step=None), **members)
    revision = lock.revision
    earlier = encode_earlier(lock.earlier, revision) or None
    previous = lock.previous and difference(layouts[0], _encode_layout(lock.previous))
    document = LOCK.encode(lock, **members, revision=revision.id, checksum="", earlier=earlier, previous=previous)
    return document | {"checksum": checksum(document)}


def _encode_layout(layout: Layout) -> Any:
    from singletable.lock.entity_format import encode_access_path, encode_entity

    return LAYOUT.encode(
        layout,
        entities={name: encode_entity(layout.entities[name], layout) for name in sorted(layout.entities)},
        patterns={name: encode_access_path(layout.access_paths[name], layout) for name in sorted(layout.access_paths)},
    )


class _LazySection(Mapping[str, T]):
    """A section's members by name, each decoded once, when it is first used."""

    def __init__(self, members: Document, decode: Callable[[str, str, Any], T], source: str, section: str) -> None:
        self._members, self._decode, self._source, self._section = members, decode, source, section
        self._decoded: dict[str, T] = {}

    def __getitem__(self, name: str) -> T:
        if name not in self._decoded:
            try:
                self._decoded[name] = self._decode(self._section, name, self._members[name])
            except FormatError as error:
                raise damaged(self._source, f"in {self._section} {name!r}, {error}") from None
        return self._decoded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._members))

    def __len__(self) -> int:
        return len(self._members)


def decode_layout(document: Document, source: str) -> Layout:
    def decode(section: str, name: str, value: object) -> Any:
        from singletable.lock.entity_format import decode_access_path, decode_entity

        return (decode_entity if section == "entity" else decode_access_path)(name, value, layout)

    entities = _LazySection(document.get("entities", {}), decode, source, "entity")
    paths = _LazySection(document.get("patterns", {}), decode, source, "pattern")
    try:
        layout: Layout = LAYOUT.build(LOCK.check(document), entities=entities, access_paths=paths)
    except FormatError as error:
        raise damaged(source, str(error)) from None
    return layout


def decode_lock(document: Document, source: str) -> Lock:
    from singletable.lock.history import decode_earlier, with_inferred_history

    layout = _decode_whole_layout(document, source)
    try:
        migration = _decode_migration(document, source) if "migration" in document else None
    except FormatError as error:
        raise damaged(source, f"in the migration, {error}") from None
    except RecursionError:
        raise damaged(source, "its migration is nested too deeply") from None
    try:
        lock = LOCK.build(document, layout=layout, migration=migration, format_version=document["format_version"])
        if lock.format_version == 1:
            return with_inferred_history(lock)
        if "previous" in document:
            previous = _decode_whole_layout(_patched(document, document["previous"]), f"{source} (a step before)")
            lock = lock._replace(previous=previous)
        if "earlier" in document:
            lock = lock._replace(earlier=decode_earlier(document["earlier"], lock.revision))
        return lock
    except FormatError as error:
        raise damaged(source, str(error)) from None


def _decode_migration(document: Document, source: str) -> Migration:
    migration = MIGRATION.check(document["migration"])
    position, steps, patches = migration["position"], migration["steps"], migration["ahead"]
    if not 1 <= position <= len(steps):
        raise FormatError(f"position {position} is not one of its {len(steps)} steps")
    if len(patches) != len(steps) - position + 1:
        raise FormatError(f"step {position} of {len(steps)} needs {len(steps) - position + 1} layouts ahead")
    ahead, origin = [], None
    if "origin" in migration:
        origin = _decode_whole_layout(_patched(document, migration["origin"]), f"{source} (before the migration)")
    for number, patch in enumerate(patches, position):
        document = _patched(document, patch)
        ahead.append(_decode_whole_layout(document, f"{source} (after step {number})"))
    return MIGRATION.build(migration, ahead=tuple(ahead), origin=origin)


def _patched(document: Document, patch: Any) -> Document:
    """The document with another layout. A patch reaches no other member."""
    from singletable.lock.patch import patched

    members = {name: document[name] for name in LAYOUT.kinds if name in document}
    header = {name: value for name, value in document.items() if name not in members}
    return header | LAYOUT.check(patched(members, patch))


def _decode_whole_layout(document: Document, source: str) -> Layout:
    layout = decode_layout(document, source)
    return layout._replace(entities=dict(layout.entities), access_paths=dict(layout.access_paths))
