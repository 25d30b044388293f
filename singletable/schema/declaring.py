"""Turns a Schema into the planner's input, or into all of its errors."""

import re
from collections.abc import Callable, Mapping, Sequence

from pydantic import ValidationError

from singletable.model.access_pattern import AccessPattern
from singletable.model.attribute import ValueType
from singletable.model.declaration import Declaration, DeclaredEntity, Waiver, pattern_path
from singletable.model.key_condition import matched_names
from singletable.model.libraries import LIBRARIES
from singletable.schema import models
from singletable.schema.entities import declare_entity
from singletable.schema.errors import ErrorCollector, quoted
from singletable.schema.guarantees import check_namespaces
from singletable.schema.models import Schema
from singletable.schema.scalars import as_tuple
from singletable.schema.settings import declare_settings, with_stored_fields, with_tenancy

_UNSAFE_IN_A_FILE_NAME = r'[\x00-\x1f\x7f/\\:*?"<>|\ud800-\udfff]|\A[.\s]*\Z'
_NAME_BYTES = 200
_DECIDE_A_PARTITION = ("by", "key", "index", "shards", "collection")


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
    _check_collections(entities, errors)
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


def check_names(entities: Mapping[str, DeclaredEntity], errors: ErrorCollector) -> None:
    """Waivers and queries name entities, patterns and collections in one space."""
    patterns: dict[str, AccessPattern] = {}
    for pattern in _patterns(entities):
        other = patterns.setdefault(pattern.name, pattern)
        if other is not pattern or pattern.name in entities:
            also = ("entities", pattern.name) if other is pattern else pattern_path(other)
            message = f"{quoted(pattern.name)} names a pattern of {pattern.entity}, and also something else"
            errors.add(pattern_path(pattern), message, "rename one of them without a dot", also=also)
    for pattern in _patterns(entities):
        for name in pattern.collections:
            if name in patterns:
                message = f"the collection {quoted(name)} is named like a pattern, so a query could mean either"
                at = (*pattern_path(pattern), "collection")
                errors.add(at, message, "rename it", also=pattern_path(patterns[name]))


def _check_collections(entities: Mapping[str, DeclaredEntity], errors: ErrorCollector) -> None:
    firsts: dict[str, AccessPattern] = {}
    for member in _patterns(entities):
        if member.collections and not any(
            errors.touches_invalid((*pattern_path(member), field)) for field in _DECIDE_A_PARTITION
        ):
            for name in member.collections:
                first = firsts.setdefault(name, member)
                if disagreement := _disagreement(first, member, entities):
                    field, how = disagreement
                    errors.add(
                        (*pattern_path(member), field),
                        f"{member.name} and {first.name} cannot share the partitions of the collection {name}: {how}",
                        "the members of a collection need the same `by` types and the same `shards`",
                        also=(*pattern_path(first), field),
                    )


def _disagreement(
    first: AccessPattern, member: AccessPattern, entities: Mapping[str, DeclaredEntity]
) -> tuple[str, str] | None:
    if member.shards != first.shards:
        return "shards", f"they have {member.shards} and {first.shards} shards"
    if len(member.by) != len(first.by):
        return "by", f"they are asked by [{', '.join(member.by)}] and by [{', '.join(first.by)}]"
    for name, counterpart in matched_names(first.by, member.by):
        ours = entities[member.entity].attributes.get(name)
        theirs = entities[first.entity].attributes.get(counterpart)
        if ours and theirs and (one := _kind(ours.value_type)) != (other := _kind(theirs.value_type)):
            return "by", f"{member.entity}.{name} is {one}, and {first.entity}.{counterpart} is {other}"
    return None


def _patterns(entities: Mapping[str, DeclaredEntity]) -> list[AccessPattern]:
    return [pattern for entity in entities.values() for pattern in entity.patterns]


def _kind(value_type: ValueType) -> str:
    width = f" of width {value_type.width}" if value_type.width else ""
    return value_type.type + width + (f" in {value_type.case} case" if value_type.case else "")
