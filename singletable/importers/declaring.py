"""Joins a library's models and the schema that refines them into the planner's input, with the models' own findings."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial

from singletable.base.findings import Finding, Location
from singletable.base.shared_rules import AMBIGUOUS_KEY, TABLE_KEY_MISMATCH, TTL_MISMATCH, UNPROVEN
from singletable.importers.importer import importer_for
from singletable.importers.models import ImportedKey, Model, Models
from singletable.importers.node import unread_help
from singletable.importers.refining import Refiner
from singletable.importers.source import SourceFile
from singletable.model.access_pattern import TABLE, DeclaredField, DeclaredIndex, Settings
from singletable.model.declaration import Declaration, DeclaredEntity, SchemaPath
from singletable.model.libraries import LIBRARIES
from singletable.model.template import fold
from singletable.schema import Entity, Schema, TableOptions
from singletable.schema.declaring import check_names, declare_name, declare_waivers
from singletable.schema.errors import ErrorCollector, dotted, quoted
from singletable.schema.settings import declare_settings, with_tenancy
from singletable.schema.written_keys import names_in


def declare_imported(schema: Schema) -> Declaration:
    """Raises SchemaError for refinements that do not fit the models, and InputError where those cannot be read."""
    source = SourceFile.of(schema)
    models = source.models()
    errors = schema.new_errors()
    settings = _settings(schema.table, models, errors)
    for name in sorted(schema.entities.keys() - models.entities.keys()):
        message = f"{source.path.name} defines no entity {quoted(name)} to refine"
        errors.add_at([errors.locate_name(("entities", name))], message, errors.suggest(name, models.entities))
    sort_field = settings.sort_key.name if settings.sort_key else None
    mismatched = [model for model in models.entities.values() if model.sort_field != sort_field]
    refiners = {
        name: Refiner(models, model, schema.entities.get(name) or Entity(), settings, errors)
        for name, model in models.entities.items()
        if model.sort_field == sort_field
    }
    entities = {name: refiner.entity() for name, refiner in refiners.items()}
    settings = with_tenancy(settings, schema.entities, entities, errors)
    check_names(entities, errors)
    locate = partial(_locate, schema, models, source, errors)
    declaration = Declaration(
        name=declare_name(schema, errors),
        settings=settings._replace(ttl=_ttl_field(settings.ttl, entities)),
        entities=entities,
        locate=locate,
        waivers=declare_waivers(schema.waivers, errors),
        max_indexes=schema.table.max_indexes,
        index_charge=schema.table.index_charge,
    )
    errors.raise_any()
    found = (
        finding
        for name, refiner in refiners.items()
        for finding in _check_model(declaration, models.entities[name], refiner.typed)
    )
    mismatches = (_sort_key_mismatch(declaration, model) for model in mismatched)
    return replace(declaration, findings=(*mismatches, *_unread_files(models, source), *found))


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


def _locate(schema: Schema, models: Models, source: SourceFile, errors: ErrorCollector, path: SchemaPath) -> Location:
    """In the schema for what it spells out, else in the models."""
    model = models.entities.get(str(path[1])) if path[:1] == ("entities",) and len(path) > 1 else None
    if model is None or _is_refined(schema.entities.get(model.name), path[2:]):
        return errors.locate(path)
    place = next(model.places[path[2:end]] for end in range(len(path), 1, -1) if path[2:end] in model.places)
    return replace(source.locate(place), path=dotted(path))


def _is_refined(entity: Entity | None, path: SchemaPath) -> bool:
    match path:
        case ("attributes", name, *_):
            return entity is not None and name in entity.attributes
        case ("patterns", str(name), field, *_):
            return entity is not None and name in entity.patterns and field in entity.patterns[name].model_fields_set
        case ("owner" | "workload", *_):
            return entity is not None
    return False


def _check_model(declaration: Declaration, model: Model, typed: Collection[str]) -> Iterator[Finding]:
    """`typed` names the attributes whose values the schema describes."""
    for uncertainty in model.uncertainties:
        if not (uncertainty.settled_by_type and uncertainty.subject in typed):
            yield UNPROVEN.finding(
                uncertainty.message,
                at=[declaration.locate(("entities", model.name, uncertainty.kind, uncertainty.subject))],
                help=uncertainty.help,
                parties=[(f"{model.name}.{uncertainty.subject}", model.name)],
            )
    yield from _missing_dollars(declaration, model)
    yield from _ttl_mismatches(declaration, model)
    check = importer_for(str(declaration.settings.library)).check
    for name, pattern in model.patterns.items():
        if pattern.key and pattern.index != TABLE:
            yield from check(ImportedKey(declaration, model, name, pattern.key))


def _sort_key_mismatch(declaration: Declaration, model: Model) -> Finding:
    sort_key = declaration.settings.sort_key
    has = f"the sort key {model.sort_field}" if model.sort_field else "no sort key"
    return TABLE_KEY_MISMATCH.finding(
        f"{model.name} has {has}, but the table has {sort_key.name if sort_key else 'none'},"
        " so DynamoDB refuses its requests; it is left out of the other checks",
        at=[declaration.locate(("entities", model.name, "key"))],
        help=(f'give its table index `sk: {{field: "{sort_key.name}", ...}}`' if sort_key else "remove its `sk`")
        + ", or import it into the schema of its own table",
        parties=[(model.name,)],
    )


def _unread_files(models: Models, source: SourceFile) -> Iterator[Finding]:
    for position, file in enumerate(models.unread):
        yield UNPROVEN.finding(
            f"{file} defines an entity in code that did not run on import, so its keys are not checked",
            at=[source.locate(("unread", position))],
            help=unread_help(models.library),
            parties=[(file,)],
        )


def _ttl_mismatches(declaration: Declaration, model: Model) -> Iterator[Finding]:
    for name, attribute in model.attributes.items():
        is_ttl = declaration.settings.ttl is not None and attribute.field == declaration.settings.ttl
        if is_ttl and attribute.value_type.kind != "any" and not attribute.value_type.is_number:
            yield TTL_MISMATCH.finding(
                f"{model.name}.{name} is the table's ttl, but is no number, so DynamoDB never expires these items",
                at=[declaration.locate(("entities", model.name, "attributes", name))],
                help="make it a number in the model, and store the moment of expiry in seconds since 1970",
                parties=[(f"{model.name}.{name}", model.name)],
                severity="error",
            )


def _missing_dollars(declaration: Declaration, model: Model) -> Iterator[Finding]:
    """A library takes `{id}` for text. In the table key, that slip makes items overwrite each other."""
    for role, part in zip(("partition", "sort"), model.key.parts, strict=False):
        texts = [piece for piece in part.template.parts if isinstance(piece, str)]
        for name in sorted(model.attributes.keys() - set(names_in(model.key))):
            if any(fold(f"{{{name}}}", part.template.case) in text for text in texts):
                yield AMBIGUOUS_KEY.finding(
                    f"{model.name} items that differ only in {name} overwrite each other: {{{name}}} is plain text",
                    at=[declaration.locate(("entities", model.name, "key", role))],
                    help=f"write ${{{name}}} in the template",
                    parties=[(model.name,)],
                )
