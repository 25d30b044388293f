"""Puts ElectroDB's models, which know nothing of each other, on one table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from singletable.base.errors import InputError
from singletable.importers.electrodb.entity import primary_index, read_model
from singletable.importers.electrodb.keys import composites
from singletable.importers.electrodb.shapes import IndexShape, KeyShape, ModelShape, model_shapes
from singletable.importers.models import Model, Models
from singletable.model.access_pattern import DeclaredField, DeclaredIndex

_Collection = tuple[str, str, str]
"""A collection's name, its service and its index."""


def read_electrodb(document: Any) -> Models:
    found = list({shape.model_dump_json(): (path, shape) for path, shape in model_shapes(document)}.values())
    shapes = [shape for _, shape in found]
    if len(tables := sorted({shape.table for shape in shapes if shape.table})) > 1:
        raise InputError(f"the models are for several tables ({', '.join(tables)}): import one with --models-of")
    collections = _collection_names(shapes)
    entities: dict[str, Model] = {}
    indexes: dict[str, DeclaredIndex] = {}
    for name, (path, shape) in sorted(zip(_entity_names(shapes), found, strict=True), key=lambda pair: pair[0]):
        try:
            entities[name] = read_model(name, shape, path, {each[0]: collections[each] for each in _collections(shape)})
            indexes = {index.name: index for index in _special_indexes(shape)} | indexes
        except InputError as error:
            raise InputError(f'ElectroDB model "{name}": {error}') from None
    partition, sort = _table_key(entities)
    # With no sort key on the table, DynamoDB has no LSIs: such an index can only be global.
    declared = tuple(index._replace(local=index.local and sort is not None) for _, index in sorted(indexes.items()))
    extracted = isinstance(document, dict) and "extracted" in document
    return Models("electrodb", entities, partition, sort, declared, shows_callbacks=extracted)


def _entity_names(shapes: Sequence[ModelShape]) -> list[str]:
    """The models' own names. Those that share one get their service or version added, whichever differs."""
    names = []
    for own in (shape.model for shape in shapes):
        namesakes = [shape.model for shape in shapes if shape.model.entity == own.entity]
        service = f"{own.service}_" if any(other.service != own.service for other in namesakes) else ""
        version = f"_v{own.version}" if any(other.version != own.version for other in namesakes) else ""
        names.append(f"{service}{own.entity}{version}")
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return numbered


def _collections(shape: ModelShape) -> list[_Collection]:
    indexes = shape.indexes.values()
    return [(name, shape.model.service, index.index or "table") for index in indexes for name in index.collection]


def _collection_names(shapes: Sequence[ModelShape]) -> dict[_Collection, str]:
    """A Service joins only its own entities, on one index, so a name that recurs elsewhere is another collection."""
    known = {collection for shape in shapes for collection in _collections(shape)}
    uses = Counter(name for name, _, _ in known)
    in_service = Counter((name, service) for name, service, _ in known)
    return {
        (name, service, index): (f"{service}_" if uses[name] > in_service[name, service] else "")
        + name
        + (f"_{index}" if in_service[name, service] > 1 else "")
        for name, service, index in known
    }


def _special_indexes(shape: ModelShape) -> Iterator[DeclaredIndex]:
    """Multi-attribute GSIs, and LSIs: a model has no flag for those, but they reuse the table's partition field."""
    table_field = shape.indexes[primary_index(shape)].pk.field
    for index in shape.indexes.values():
        if index.index and index.type == "composite":
            yield DeclaredIndex(index.index, _own_fields(shape, index.pk), _own_fields(shape, index.sk))
        elif index.index and table_field and index.pk.field == table_field and (sort := _sort_field(index)):
            yield DeclaredIndex(index.index, (DeclaredField(table_field),), (DeclaredField(sort),), local=True)


def _sort_field(index: IndexShape) -> str | None:
    return index.sk.field if index.sk else None


def _own_fields(shape: ModelShape, key: KeyShape | None) -> tuple[DeclaredField, ...]:
    return tuple(DeclaredField(shape.attributes[name].field or name) for name in composites(shape, key))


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
