"""Turns a Schema into the planner's input, or into all of its errors."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from pydantic import ValidationError

from singletable.model.declaration import Declaration, DeclaredEntity, Waiver
from singletable.model.libraries import LIBRARIES
from singletable.model.settings import Settings
from singletable.schema.across_entities import check_collections, check_names, check_unique_values
from singletable.schema.entities import declare_entity
from singletable.schema.errors import ErrorCollector, quoted
from singletable.schema.models import Schema
from singletable.schema.scalars import as_tuple
from singletable.schema.settings import declare_settings, with_stored_fields, with_tenancy

_UNSAFE_IN_A_FILE_NAME = r'[\x00-\x1f\x7f/\\:*?"<>|\ud800-\udfff]|\A[.\s]*\Z'
_NAME_BYTES = 200


def validate(
    data: object, errors: ErrorCollector, check: Callable[[Schema, ErrorCollector], None] | None = None
) -> Schema:
    """The data as a Schema. If its shape is wrong or `errors` has errors, raises them with all the others.

    `check` adds the caller's own errors in what is left of such data.
    """
    if not errors.findings:
        try:
            return Schema.model_validate(data)
        except ValidationError:
            pass
    from singletable.schema.validation_errors import salvage

    rest = salvage(Schema, data, errors)
    if rest and check:
        check(rest, errors)
    if rest and (rest.source or errors.touches_invalid(("source",))):
        check_importing(rest, errors)
    elif rest:
        resolve(rest, errors)
    raise errors.error() from None


def resolve(schema: Schema, errors: ErrorCollector) -> Declaration:
    """Resolves the schema's own entities. The result means nothing once `errors` has errors."""
    if not schema.entities and not errors.touches_invalid(("entities",)):
        errors.add(("entities",), "the schema has no entities", "add `entities`, or a `source` that defines them")
    if any(entity.model is not None for entity in schema.entities.values()):
        from singletable.schema.classes.merging import with_classes

        schema = with_classes(schema, errors)
    settings = declare_settings(schema.table, errors)
    entities = {name: declare_entity(name, schema.entities[name], settings, errors) for name in sorted(schema.entities)}
    declaration = assemble(schema, settings, entities, errors)
    check_collections(declaration, errors)
    check_unique_values(declaration, errors)
    _check_file_names(schema, errors)
    settings = with_stored_fields(declaration.settings, entities, errors)
    _check_waivers(schema, errors)
    return replace(declaration, settings=settings)


def assemble(
    schema: Schema, settings: Settings, entities: Mapping[str, DeclaredEntity], errors: ErrorCollector
) -> Declaration:
    """Joins the entities, whether the schema's own or a library's, to the rest of the schema."""
    declaration = Declaration(
        name=schema.name or "schema",
        settings=with_tenancy(settings, schema.entities, entities, errors),
        entities=entities,
        locate=errors.locate,
        waivers=tuple(Waiver(waiver.rule, as_tuple(waiver.at), waiver.reason) for waiver in schema.waivers),
        max_indexes=schema.table.max_indexes,
        index_charge=schema.table.index_charge,
    )
    check_names(declaration, errors)
    return declaration


def check_importing(schema: Schema, errors: ErrorCollector) -> None:
    """All that can be checked without the library's entities."""
    source = schema.source
    named = [name for name in LIBRARIES if getattr(source, name, None)]
    if source and len(named) != 1 and not errors.touches_invalid(("source",)):
        forms = " or ".join(f"{{{name}: FILE}}" for name in LIBRARIES)
        errors.add(("source",), "`source` must name one file", f"write {forms}")
    for name, entity in schema.entities.items():
        if entity.model is not None:
            errors.add(("entities", name, "model"), f"{name} cannot have a `model`: its library defines its attributes")
        for field in sorted(entity.model_fields_set & {"unique", "version"}):
            errors.add(("entities", name, field), f"{name} cannot have `{field}`: its library's writes would ignore it")
    _check_file_names(schema, errors)
    _check_waivers(schema, errors)


def _check_file_names(schema: Schema, errors: ErrorCollector) -> None:
    module = schema.generate and schema.generate.python
    if module and (not module.endswith(".py") or "\0" in module):
        errors.add(("generate", "python"), f"{quoted(module)} is no Python file", "name one such as app/db.py")
    name = schema.name
    if name is None or (schema.path and name == schema.path.stem):
        return
    if re.search(_UNSAFE_IN_A_FILE_NAME, name) or len(name.encode()) > _NAME_BYTES:
        message = f"the schema's name, {quoted(name)}, cannot name its lock file"
        errors.add(("name",), message, f'use up to {_NAME_BYTES} bytes, without / \\ : * ? " < > |')


def _check_waivers(schema: Schema, errors: ErrorCollector) -> None:
    for position, waiver in enumerate(schema.waivers):
        path, which = ("waivers", position), f"the waiver of {quoted(waiver.rule)}"
        if not waiver.reason.strip():
            errors.add((*path, "reason"), f"{which} has no reason", "say why the finding is acceptable")
        if not waiver.at:
            errors.add((*path, "at"), f"{which} names no party", "name the finding's entities, patterns or index")
