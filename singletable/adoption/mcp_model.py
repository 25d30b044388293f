"""Drafts a schema from the `schema.json` that AWS's DynamoDB MCP server writes, which states its templates."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from singletable.adoption.draft import Draft, by_and_order, identifier, key_spec, pattern_name, returns_of, unused
from singletable.adoption.first_schema import FirstSchema, measured
from singletable.adoption.inference.segments import find_delimiter
from singletable.base.errors import InputError
from singletable.importers.models import validated
from singletable.importers.source import read_json
from singletable.importers.table_choice import one_table
from singletable.model.table import ALL, Index, KeyField, Projection, Table

_Texts = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given or [])]
_TYPES = {"decimal": "number", "array": "list", "object": "map"}
_SLOT = re.compile(r"\{(\w+)(?::0(\d+)d?)?\}")


class _Field(BaseModel):
    name: str
    type: Literal["string", "integer", "decimal", "boolean", "array", "object", "uuid"]
    required: bool = True


class _Templates(BaseModel):
    name: str = "table"
    pk_template: _Texts = Field(min_length=1)
    sk_template: _Texts = []


class _Parameter(BaseModel):
    name: str


class _AccessPattern(BaseModel):
    name: str
    operation: str
    description: str | None = None
    index_name: str | None = None
    range_condition: str | None = None
    parameters: list[_Parameter] = []


class _Entity(_Templates):
    fields: list[_Field]
    gsi_mappings: list[_Templates] | None = None
    access_patterns: list[_AccessPattern] = []


class _Keys(BaseModel):
    partition_key: _Texts = Field(min_length=1)
    sort_key: _Texts = []


class _TableConfig(_Keys):
    table_name: str


class _Gsi(_Keys):
    name: str
    projection: Literal["ALL", "KEYS_ONLY", "INCLUDE"] = "ALL"
    included_attributes: list[str] | None = None


class _Table(BaseModel):
    table_config: _TableConfig
    gsi_list: list[_Gsi] | None = None
    entities: dict[str, _Entity] = Field(min_length=1)


class _Model(BaseModel):
    tables: list[_Table] = Field(min_length=1)


def convert(model: Path, table_name: str | None) -> FirstSchema:
    data = read_json(model)
    try:
        tables = validated(_Model, data, "the MCP server's schema").tables
        chosen = one_table([each.table_config.table_name for each in tables], table_name)
        source = next(each for each in tables if each.table_config.table_name == chosen)
        templates = {name: _templates_by_field(name, entity, source) for name, entity in source.entities.items()}
    except InputError as error:
        raise InputError(f"{model}: {error}") from None
    keys = (_SLOT.sub("1", template) for own in templates.values() for template in own.values())
    draft = Draft(_table(source, templates), find_delimiter(keys))
    for name, entity in source.entities.items():
        draft.entities[name] = _entity(entity, templates[name], draft.table)
    return measured(draft, ())


def _templates_by_field(name: str, entity: _Entity, table: _Table) -> dict[str, str]:
    indexes: dict[str, _Keys] = {gsi.name: gsi for gsi in table.gsi_list or ()}
    pairs: list[tuple[_Templates, _Keys]] = [(entity, table.table_config)]
    for mapping in entity.gsi_mappings or ():
        if mapping.name not in indexes:
            raise InputError(f"{name} has a mapping for {mapping.name}, which is not in the table's gsi_list")
        pairs.append((mapping, indexes[mapping.name]))
    found: dict[str, str] = {}
    for given, keys in pairs:
        fields, templates = keys.partition_key + keys.sort_key, given.pk_template + given.sk_template
        if len(fields) != len(templates):
            raise InputError(f"{name} needs one template for each of {', '.join(fields)}, and has {len(templates)}")
        for field, template in zip(fields, templates, strict=True):
            if found.setdefault(field, template) != template and template != f"{{{field}}}":
                raise InputError(f"{name} gives {field} two templates: {found[field]} and {template}")
    return found


def _table(source: _Table, templates: dict[str, dict[str, str]]) -> Table:
    """The file gives no key types. A key that is exactly one numeric field is a Number."""
    numeric = {
        field
        for name, entity in source.entities.items()
        for one in entity.fields
        for field, template in templates[name].items()
        if one.type in ("integer", "decimal") and template == f"{{{one.name}}}"
    }

    def fields(names: list[str]) -> tuple[KeyField, ...]:
        return tuple(KeyField(name, "N" if name in numeric else "S") for name in names)

    indexes = []
    for gsi in source.gsi_list or ():
        included = gsi.included_attributes if gsi.projection == "INCLUDE" else ()
        projection = ALL if gsi.projection == "ALL" else Projection.of(included or ())
        indexes.append(Index(gsi.name, fields(gsi.partition_key), fields(gsi.sort_key), projection))
    partition, *sort = fields(source.table_config.partition_key + source.table_config.sort_key)
    return Table(partition, sort[0] if sort else None, tuple(indexes))


def _entity(entity: _Entity, templates: dict[str, str], table: Table) -> dict[str, Any]:
    widths = {name: width for template in templates.values() for name, width in _SLOT.findall(template)}
    names = {field: [name for name, _ in _SLOT.findall(template)] for field, template in templates.items()}
    in_table_key = {name for field in table.field_names for name in names[field]}
    attributes: dict[str, Any] = {}
    for one in entity.fields:
        # A field that a template fills is the key itself, and no attribute beside it.
        is_overwritten = templates.get(one.name, f"{{{one.name}}}") != f"{{{one.name}}}"
        if is_overwritten and one.name not in names[one.name]:
            continue
        type = "id" if one.type == "string" and one.name in widths else _TYPES.get(one.type, one.type)
        type = type if one.required or one.name in in_table_key else f"optional {type}"
        more: dict[str, Any] = {"width": int(widths[one.name])} if widths.get(one.name) else {}
        more |= {"field": None} if is_overwritten else {}
        attributes[one.name] = {"type": type, **more} if more else type

    def key(fields: tuple[str, ...]) -> dict[str, str]:
        return key_spec(_SLOT.sub(r"{\1}", templates[field]) for field in fields)

    patterns: dict[str, Any] = {}
    queries = [one for one in entity.access_patterns if one.operation == "Query"]
    mapped = {mapping.name for mapping in entity.gsi_mappings or ()}
    for index in (None, *(index for index in table.indexes if index.name in mapped)):
        by, rest = by_and_order(index or table, names.__getitem__)
        pinned: dict[str, Any] = {"index": index.name if index else "table"}
        if index:
            is_composed = any(templates[field] != f"{{{field}}}" for field in index.field_names)
            if is_composed and len(index.partition) == 1 and len(index.sort) <= 1:
                pinned["key"] = key(index.field_names)
            pinned |= returns_of(index, {name: name for name in attributes})
        own = [query for query in queries if query.index_name == (index and index.name)]
        for query in own or [_AccessPattern(name=pattern_name(by), operation="Query")]:
            patterns[unused(identifier(query.name), patterns)] = _pattern(query, by, rest) | pinned
    return {"attributes": attributes, "key": key(table.field_names), "patterns": patterns}


def _pattern(query: _AccessPattern, by: list[str], rest: list[str]) -> dict[str, Any]:
    """Parameters give the start of the sort key, as far as they are named after it, but for one that is a range."""
    given = {parameter.name for parameter in query.parameters}
    count = next((position for position, name in enumerate(rest) if name not in given), len(rest))
    if query.range_condition and count and count == len(rest):
        count -= 1
    described = {"description": query.description} if query.description else {}
    return {**described, "by": by + rest[:count], **({"order": rest[count:]} if rest[count:] else {})}
