"""Puts ElectroDB's models, which know nothing of each other, on one table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from singletable.base.errors import InputError
from singletable.importers.electrodb.entity import primary_index, read_model
from singletable.importers.electrodb.json_models import KeyJson, ModelJson, models_in
from singletable.importers.electrodb.keys import composites
from singletable.importers.models import Model, Models
from singletable.model.settings import DeclaredField, DeclaredIndex

_Collection = tuple[str, str, str]
"""A collection's name, its service and its index."""


def read_electrodb(document: Any) -> Models:
    found = list({spec.model_dump_json(): (path, spec) for path, spec in models_in(document)}.values())
    specs = [spec for _, spec in found]
    if len(tables := sorted({spec.table for spec in specs if spec.table})) > 1:
        raise InputError(f"the models are for several tables ({', '.join(tables)}): import one with --models-of")
    collections = _collection_names(specs)
    entities: dict[str, Model] = {}
    indexes: dict[str, DeclaredIndex] = {}
    for name, (path, spec) in sorted(zip(_entity_names(specs), found, strict=True), key=lambda pair: pair[0]):
        try:
            entities[name] = read_model(name, spec, path, {each[0]: collections[each] for each in _collections(spec)})
            indexes = {index.name: index for index in _special_indexes(spec)} | indexes
        except InputError as error:
            raise InputError(f'ElectroDB model "{name}": {error}') from None
    partition, sort = _table_key(entities)
    # With no sort key on the table, DynamoDB has no LSIs: such an index can only be global.
    declared = tuple(index._replace(local=index.local and sort is not None) for _, index in sorted(indexes.items()))
    extracted = isinstance(document, dict) and "extracted" in document
    return Models("electrodb", entities, partition, sort, declared, shows_callbacks=extracted)


def _entity_names(specs: Sequence[ModelJson]) -> list[str]:
    """The models' own names. Those that share one get their service or version added, whichever differs."""
    names = []
    seen: Counter[str] = Counter()
    for own in (spec.model for spec in specs):
        namesakes = [spec.model for spec in specs if spec.model.entity == own.entity]
        service = f"{own.service}_" if any(other.service != own.service for other in namesakes) else ""
        version = f"_v{own.version}" if any(other.version != own.version for other in namesakes) else ""
        name = f"{service}{own.entity}{version}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return names


def _collections(spec: ModelJson) -> list[_Collection]:
    indexes = spec.indexes.values()
    return [(name, spec.model.service, index.index or "table") for index in indexes for name in index.collection]


def _collection_names(specs: Sequence[ModelJson]) -> dict[_Collection, str]:
    """A Service joins only its own entities, on one index, so a name that recurs elsewhere is another collection."""
    known = {collection for spec in specs for collection in _collections(spec)}
    uses = Counter(name for name, _, _ in known)
    in_service = Counter((name, service) for name, service, _ in known)
    names = {}
    for name, service, index in known:
        prefix = f"{service}_" if uses[name] > in_service[name, service] else ""
        suffix = f"_{index}" if in_service[name, service] > 1 else ""
        names[name, service, index] = prefix + name + suffix
    return names


def _special_indexes(spec: ModelJson) -> Iterator[DeclaredIndex]:
    """Multi-attribute GSIs, and LSIs: a model has no flag for those, but they reuse the table's partition field."""
    table_field = spec.indexes[primary_index(spec)].pk.field
    for index in spec.indexes.values():
        if index.index and index.type == "composite":
            yield DeclaredIndex(index.index, _own_fields(spec, index.pk), _own_fields(spec, index.sk))
        elif index.index and table_field and index.pk.field == table_field and index.sk and (sort := index.sk.field):
            yield DeclaredIndex(index.index, (DeclaredField(table_field),), (DeclaredField(sort),), local=True)


def _own_fields(spec: ModelJson, key: KeyJson | None) -> tuple[DeclaredField, ...]:
    return tuple(DeclaredField(spec.attributes[name].field or name) for name in composites(spec, key))


def _table_key(entities: dict[str, Model]) -> tuple[DeclaredField, DeclaredField | None]:
    """Another sort key, or none, is a mistake in an entity. Another partition key means another table."""
    users: dict[str, str] = {}
    for name, model in entities.items():
        users.setdefault(str(model.key.parts[0].field), name)
    if len(users) > 1:
        listed = ", ".join(f"{name} has {field}" for field, name in users.items())
        raise InputError(f"the models differ in their table key: {listed}; import one table's entities at a time")
    sorts = Counter(model.sort_field for model in entities.values() if model.sort_field)
    return DeclaredField(next(iter(users))), DeclaredField(max(sorts, key=sorts.__getitem__)) if sorts else None
