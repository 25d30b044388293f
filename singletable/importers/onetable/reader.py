"""Turns a OneTable schema into entities, with a pattern for each index that a model is in."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal

from singletable.base.errors import InputError
from singletable.importers.models import Model, Models, Uncertainty, validated
from singletable.importers.onetable.fields import Fields, describe_it
from singletable.importers.onetable.json_models import IndexJson, SchemaJson
from singletable.model.access_pattern import TABLE, AccessPattern, WrittenKey
from singletable.model.attribute import Attribute
from singletable.model.declaration import SchemaPath
from singletable.model.settings import DeclaredField, DeclaredIndex
from singletable.model.table import ALL, KEYS_ONLY, Projection

_PRIMARY = "primary"


def read_onetable(document: Any) -> Models:
    spec = validated(SchemaJson, document, "the OneTable schema")
    primary = spec.indexes.get(_PRIMARY)
    if primary is None or not primary.hash:
        raise InputError("the OneTable schema has no `indexes.primary.hash`")
    if not spec.models:
        raise InputError("the OneTable schema has no models")
    indexes = {name: _declared(name, index, primary) for name, index in sorted(spec.indexes.items())}
    all_fields = [Fields(name, fields, spec.params) for name, fields in sorted(spec.models.items())]
    templated = any((name := fields.named(primary.hash)) and fields.is_template(name) for fields in all_fields)
    entities = {}
    for fields in all_fields:
        try:
            entities[fields.model] = _model(fields, spec, indexes, templated)
        except InputError as error:
            raise InputError(f'OneTable model "{fields.model}": {error}') from None
    table = indexes.pop(_PRIMARY)
    entities = _with_shared_partitions(entities, {field.name for field in table.partition + table.sort})
    return Models(
        "onetable",
        entities,
        table.partition[0],
        table.sort[0] if table.sort else None,
        tuple(indexes.values()),
        shows_callbacks=True,
        separator=spec.params.separator,
    )


def _declared(name: str, index: IndexJson, primary: IndexJson) -> DeclaredIndex:
    """The index that OneTable's own `createTable` would make."""
    projection = KEYS_ONLY if index.project == "keys" else ALL
    if isinstance(index.project, list):
        projection = Projection.of(index.project).without(filter(None, (primary.hash, primary.sort)))
    partition = (DeclaredField(index.hash or str(primary.hash)),)
    sort = (DeclaredField(index.sort),) if index.sort else ()
    return DeclaredIndex(name, partition, sort, projection, local=index.type == "local" or not index.hash)


def _model(fields: Fields, spec: SchemaJson, indexes: Mapping[str, DeclaredIndex], templated: bool) -> Model:
    keys = {
        name: WrittenKey(fields.part(index.partition[0].name), fields.part(index.sort[0].name) if index.sort else None)
        for name, index in indexes.items()
        if name == _PRIMARY or all(fields.named(field.name) for field in index.partition + index.sort)
    }
    attributes = fields.attributes({name for part in keys[_PRIMARY].parts for name in part.template.names})
    patterns = {
        name: AccessPattern(
            f"{fields.model}.{name}",
            fields.model,
            by=key.parts[0].template.names,
            returns="keys" if spec.indexes[name].follow else _returns(indexes[name], attributes),
            key=key,
            index=TABLE if name == _PRIMARY else name,
            drops_other_members=True,
        )
        for name, key in keys.items()
    }
    uncertainties = (_hand_built(fields, keys[_PRIMARY]) if templated else {}) | fields.uncertainties
    return Model(
        fields.model,
        attributes,
        keys[_PRIMARY],
        patterns,
        _places(fields, keys, attributes),
        carriers=fields.carriers(),
        uncertainties=(*uncertainties.values(), *_short_prefixes(fields, patterns)),
        generated=fields.generated(),
        read_only=fields.generated() | spec.params.stamped("create"),
        in_every_update=frozenset({spec.params.type_field} | spec.params.stamped("update")),
    )


def _with_shared_partitions(entities: Mapping[str, Model], table_fields: set[str]) -> dict[str, Model]:
    """An index on plain attributes or on the table's keys takes in models that never asked for it.

    Those that then have the same partitions are made a collection, since nothing says that each is queried alone.
    """
    groups: dict[tuple[str, tuple[str | None, ...]], list[str]] = {}
    for model in entities.values():
        stored = table_fields | {attribute.field for attribute in model.attributes.values()}
        for index, pattern in model.patterns.items():
            parts = (pattern.key or model.key).parts
            if index != _PRIMARY and all(part.field in stored for part in parts):
                groups.setdefault((index, parts[0].template.outline), []).append(model.name)
    patterns = {name: dict(model.patterns) for name, model in entities.items()}
    for (index, _), members in groups.items():
        for name in members if len(members) > 1 else ():
            patterns[name][index] = patterns[name][index]._replace(collections=(f"{index}_{members[0]}",))
    return {name: replace(model, patterns=patterns[name]) for name, model in entities.items()}


def _returns(index: DeclaredIndex, attributes: Mapping[str, Attribute]) -> Literal["all", "keys"] | tuple[str, ...]:
    """OneTable returns whatever the index projects."""
    if index.projection is None or index.projection == ALL:
        return "all"
    return tuple(name for name, each in attributes.items() if each.field in index.projection.fields) or "keys"


def _hand_built(fields: Fields, key: WrittenKey) -> dict[str, Uncertainty]:
    """Where other models have a template for the partition key, the application builds this one's by itself."""
    name = fields.named(str(key.parts[0].field))
    if name is None or fields.is_template(name):
        return {}
    message = f"the application builds {fields.model}.{name} by itself, so it may equal another model's key"
    return {name: Uncertainty("attributes", name, message, describe_it(name), settled_by_type=True)}


def _short_prefixes(fields: Fields, patterns: Mapping[str, AccessPattern]) -> Iterator[Uncertainty]:
    for name, pattern in patterns.items():
        sort = pattern.key.sort if pattern.key else None
        if sort and sort.field in fields.nesting and not set(sort.template.names) <= set(pattern.by):
            message = f"{pattern.name} may send a shorter prefix than was checked: its sort key uses another template"
            yield Uncertainty("patterns", name, message, "write that template's text into the sort key's own")


def _places(
    fields: Fields, keys: Mapping[str, WrittenKey], attributes: Mapping[str, Attribute]
) -> dict[SchemaPath, SchemaPath]:
    model = ("models", fields.model)
    places: dict[SchemaPath, SchemaPath] = {(): model}
    places |= {("attributes", name): (*model, name) for name in attributes}
    for index, key in keys.items():
        written = [(*model, str(fields.named(str(part.field)))) for part in key.parts]
        homes: list[SchemaPath] = [("patterns", index, "key"), *([("key",)] if index == _PRIMARY else [])]
        for home in homes:
            places |= {home: written[0], (*home, "partition"): written[0], (*home, "sort"): written[-1]}
        places |= {("patterns", index): written[-1], ("patterns", index, "index"): ("indexes", index)}
    return places
