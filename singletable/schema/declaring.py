"""Turns a Schema into the planner's input, or into all of its errors."""

import re
from collections.abc import Callable, Sequence

from pydantic import ValidationError

from singletable.model.declaration import Declaration, Waiver
from singletable.model.libraries import LIBRARIES
from singletable.schema import models
from singletable.schema.agreement import check_collections, check_names
from singletable.schema.entities import declare_entity
from singletable.schema.errors import ErrorCollector, quoted
from singletable.schema.guarantees import check_namespaces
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
    settings = with_tenancy(settings, schema.entities, entities, errors)
    check_names(entities, errors)
    check_collections(entities, errors)
    check_namespaces(entities, errors)
    _check_generated(schema, errors)
    return Declaration(
        name=declare_name(schema, errors),
        settings=with_stored_fields(settings, entities, errors),
        entities=entities,
        locate=errors.locate,
        waivers=declare_waivers(schema.waivers, errors),
        max_indexes=schema.table.max_indexes,
        index_charge=schema.table.index_charge,
    )


def _check_generated(schema: Schema, errors: ErrorCollector) -> None:
    path = schema.generate and schema.generate.python
    if path and (not path.endswith(".py") or "\0" in path):
        errors.add(("generate", "python"), f"{quoted(path)} is no Python file", "name one such as app/db.py")


def declare_name(schema: Schema, errors: ErrorCollector) -> str:
    name = "schema" if schema.name is None else schema.name
    is_stem = schema.path is not None and name == schema.path.stem
    if not is_stem and (re.search(_UNSAFE_IN_A_FILE_NAME, name) or len(name.encode()) > _NAME_BYTES):
        message = f"the schema's name, {quoted(name)}, cannot name its lock file"
        errors.add(("name",), message, f'use up to {_NAME_BYTES} bytes, without / \\ : * ? " < > |')
    return name


def declare_waivers(given: Sequence[models.Waiver], errors: ErrorCollector) -> tuple[Waiver, ...]:
    for position, waiver in enumerate(given):
        path, which = ("waivers", position), f"the waiver of {quoted(waiver.rule)}"
        if not waiver.reason.strip():
            errors.add((*path, "reason"), f"{which} has no reason", "say why the finding is acceptable")
        if not waiver.at:
            errors.add((*path, "at"), f"{which} names no party", "name the finding's entities, patterns or index")
    return tuple(Waiver(waiver.rule, as_tuple(waiver.at), waiver.reason) for waiver in given)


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
    _check_generated(schema, errors)
    declare_name(schema, errors)
    declare_waivers(schema.waivers, errors)
