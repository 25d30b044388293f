"""Joins a library's models and the schema that refines them into the planner's input, with the models' own findings."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from singletable.base.findings import Location
from singletable.documents.document import Document
from singletable.importers.checks import check_models
from singletable.importers.models import Models
from singletable.importers.refining import Refiner
from singletable.importers.source import read_source, source_of
from singletable.model.declaration import Declaration, DeclaredEntity, SchemaPath
from singletable.model.libraries import LIBRARIES
from singletable.model.settings import DeclaredField, DeclaredIndex, Settings
from singletable.schema import Entity, Schema, TableOptions
from singletable.schema.declaring import assemble
from singletable.schema.errors import ErrorCollector, dotted, quoted
from singletable.schema.settings import declare_settings


def declare_imported(schema: Schema) -> Declaration:
    """Raises SchemaError for refinements that do not fit the models, and InputError where those cannot be read."""
    models, source = read_source(schema)
    errors = schema.new_errors()
    settings = _settings(schema.table, models, errors)
    for name in sorted(schema.entities.keys() - models.entities.keys()):
        message = f"{source_of(schema)[1].name} defines no entity {quoted(name)} to refine"
        errors.add(("entities", name), message, errors.suggest(name, models.entities), in_name=True)
    sort_field = settings.sort_key.name if settings.sort_key else None
    refiners = {
        name: Refiner(models, model, schema.entities.get(name) or Entity(), settings, errors)
        for name, model in models.entities.items()
        if model.sort_field == sort_field
    }
    entities = {name: refiner.entity() for name, refiner in refiners.items()}
    declaration = assemble(schema, settings._replace(ttl=_ttl_field(settings.ttl, entities)), entities, errors)
    errors.raise_any()
    declaration = replace(declaration, locate=partial(_locate, schema, models, source, errors))
    return replace(declaration, findings=tuple(check_models(declaration, schema, models, source)))


def _settings(table: TableOptions, models: Models, errors: ErrorCollector) -> Settings:
    """What the schema leaves out comes from the models."""
    defaults = {
        "partition_key": models.partition_key.name,
        "sort_key": models.sort_key and models.sort_key.name,
        "delimiter": models.delimiter,
        "isolation": "prefix",
    }
    unstated = {name: value for name, value in defaults.items() if name not in table.model_fields_set}
    settings = declare_settings(table.model_copy(update=unstated), errors)
    title = LIBRARIES[models.library].title
    used: dict[str, set[str | None]] = {
        "partition_key": {models.partition_key.name},
        "sort_key": {model.sort_field for model in models.entities.values()},
    }
    for role, stated in (("partition_key", settings.partition_key), ("sort_key", settings.sort_key)):
        if (stated.name if stated else None) not in used[role]:
            message = f"the {title} models have {defaults[role] or 'no field'} for the table's {role}"
            errors.add(("table", role), message, f"remove `{role}`, or change the models")
    indexes = {index.name: index for index in models.indexes}
    for index in settings.indexes:
        known = indexes.get(index.name) or _as_pinned(index.name, models)
        says_keys = table.indexes[index.name].model_fields_set - {"projection"}
        indexes[index.name] = index if says_keys or not known else known._replace(projection=index.projection)
    return settings._replace(indexes=tuple(indexes[name] for name in sorted(indexes)), library=models.library)


def _as_pinned(name: str, models: Models) -> DeclaredIndex | None:
    for model in models.entities.values():
        for pattern in model.patterns.values():
            if pattern.index == name and pattern.key:
                partition, *sort = (DeclaredField(str(part.field)) for part in pattern.key.parts)
                return DeclaredIndex(name, (partition,), tuple(sort))
    return None


def _ttl_field(ttl: str | None, entities: Mapping[str, DeclaredEntity]) -> str | None:
    """A table that exists may expire items by a field that no model names."""
    attributes = [attribute for entity in entities.values() for attribute in entity.attributes.values()]
    if any(attribute.field == ttl for attribute in attributes):
        return ttl
    return next((attribute.field for attribute in attributes if attribute.name == ttl and attribute.field), ttl)


def _locate(schema: Schema, models: Models, source: Document, errors: ErrorCollector, path: SchemaPath) -> Location:
    """In the schema for what it spells out, else in the models."""
    model = models.entities.get(str(path[1])) if path[:1] == ("entities",) and len(path) > 1 else None
    if model is None or (model.name in schema.entities and _is_refined(schema.entities[model.name], path[2:])):
        return errors.locate(path)
    place = next(model.places[path[2:end]] for end in range(len(path), 1, -1) if path[2:end] in model.places)
    return replace(source.locate(place), path=dotted(path))


def _is_refined(entity: Entity, path: SchemaPath) -> bool:
    match path:
        case ("attributes", name, *_):
            return name in entity.attributes
        case ("patterns", str(name), field, *_):
            return name in entity.patterns and field in entity.patterns[name].model_fields_set
        case ("owner" | "workload", *_):
            return True
    return False
