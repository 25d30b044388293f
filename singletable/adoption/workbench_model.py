"""Drafts a schema from a NoSQL Workbench model: from its sample rows, and the aliases of facets that have none."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_pascal

from singletable.adoption.draft import Draft, identifier, key_spec, pattern_name, returns_of, unused
from singletable.adoption.first_schema import FirstSchema, infer, measured
from singletable.adoption.inference.segments import USUAL_LABELS
from singletable.base.errors import InputError
from singletable.documents.item_files import Item, from_typed_json
from singletable.importers.models import validated
from singletable.importers.source import read_json
from singletable.importers.table_choice import one_table
from singletable.keys.values import text_of
from singletable.model.attribute import KeyType
from singletable.model.attribute_types import WIDEST_TYPES
from singletable.model.table import ALL, Index, KeyField, Projection, Table

_KEY_TYPES: dict[str, KeyType] = {"S": "S", "N": "N", "B": "B"}
_PLACEHOLDER = re.compile(r"\$?[<{\[]+([^<>{}\[\]]+)[>}\]]+")
_Row = dict[str, Annotated[dict[str, Any], Field(min_length=1, max_length=1)]]
"""An item in DynamoDB's own JSON: {"PK": {"S": "USER#1"}}."""


class _PascalCase(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal)


class _Attribute(_PascalCase):
    attribute_name: str = Field(min_length=1)
    attribute_type: str = "S"


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list) else [given] if given else []


class _Keys(_PascalCase):
    """The key of a table or a GSI. Each half is one attribute, or a list of them."""

    partition_key: Annotated[list[_Attribute], BeforeValidator(_as_list), Field(min_length=1)]
    sort_key: Annotated[list[_Attribute], BeforeValidator(_as_list)] = []


class _Projection(_PascalCase):
    projection_type: str = "ALL"
    non_key_attributes: list[str] = []


class _Gsi(_PascalCase):
    index_name: str
    key_attributes: _Keys
    projection: _Projection = _Projection()


class _Aliases(_PascalCase):
    """A facet's names for the table key's fields, such as `USER#<id>`."""

    partition_key_alias: str = ""
    sort_key_alias: str = ""


class _Facet(_PascalCase):
    """Workbench's word for an entity."""

    facet_name: str = Field(min_length=1)
    key_attribute_alias: _Aliases = _Aliases()
    non_key_attributes: list[str] = []
    table_data: list[_Row] = []


class _Table(_PascalCase):
    """A table, with the sample rows that belong to no facet."""

    table_name: str = Field(min_length=1)
    key_attributes: _Keys
    non_key_attributes: list[_Attribute] = []
    global_secondary_indexes: list[_Gsi] = []
    table_facets: list[_Facet] = []
    table_data: list[_Row] = []


class _Model(_PascalCase):
    data_model: list[_Table] = Field(min_length=1)


def convert(model: Path, table_name: str | None) -> FirstSchema:
    data = read_json(model)
    try:
        tables = validated(_Model, data, "the NoSQL Workbench model").data_model
        chosen = one_table([table.table_name for table in tables], table_name)
        return _converted(next(table for table in tables if table.table_name == chosen))
    except InputError as error:
        raise InputError(f"{model}: {error}") from None


def _converted(source: _Table) -> FirstSchema:
    table, facets = _table(source), source.table_facets
    if any(field.type == "B" for field in table.key_fields):
        raise InputError(f"{source.table_name} has a binary table key, which no template can describe")
    typed = [(facet.facet_name, row) for facet in facets for row in facet.table_data]
    in_facets = [row for _, row in typed]
    loose = [row for row in source.table_data if row not in in_facets]
    items = [_item(row, table) for row in (*in_facets, *loose)]
    draft = infer(
        table,
        items,
        default_name=identifier(source.table_name),
        entity_names=[*(name for name, _ in typed), *[None] * len(loose)],
        value_names={
            facet.facet_name: {field: parts[1::2] for field, parts in _aliases(facet, table, "#").items() if parts}
            for facet in facets
        },
    )
    declared = [each.attribute_name for each in source.non_key_attributes]
    whole = _Facet.model_construct(facet_name=source.table_name, non_key_attributes=declared)
    for facet in facets or ([] if items else [whole]):
        if not facet.table_data and (name := identifier(facet.facet_name) or "Item") not in draft.entities:
            draft.entities[unused(name, ["table"])] = _without_rows(facet, source, draft)
    return measured(draft, items)


def _item(row: dict[str, Any], table: Table) -> Item:
    item = from_typed_json(row, "a sample row")
    for field in table.field_names:
        if not text_of(item.get(field)):
            raise InputError(f'a sample row has no text or number in the key "{field}"')
    return item


def _without_rows(facet: _Facet, source: _Table, draft: Draft) -> dict[str, Any]:
    """An alias such as `USER#<id>` is all that there is to go by."""
    table = draft.table
    types = {each.attribute_name: WIDEST_TYPES.get(each.attribute_type, "any") for each in source.non_key_attributes}
    types |= {field.name: WIDEST_TYPES[field.type] for field in table.attribute_definitions}
    attributes: dict[str, Any] = {}
    templates, names = [], []
    for field, parts in _aliases(facet, table, draft.delimiter).items():
        pieces = parts or ["", identifier(field), ""]
        for name in pieces[1::2]:
            stored = field if not parts else name if name in facet.non_key_attributes else None
            type = "number" if types.get(stored or "") == "number" else "id"
            attributes[name] = type if stored == name else {"type": type, "field": stored}
        templates.append("".join(f"{{{piece}}}" if n % 2 else piece for n, piece in enumerate(pieces)))
        names.append(list(dict.fromkeys(pieces[1::2])))
    by_field = {field: identifier(field) for field in facet.non_key_attributes if field not in table.field_names}
    for field, name in by_field.items():
        type = f"optional {types.get(field, 'string')}"
        attributes.setdefault(name, type if name == field else {"type": type, "field": field})
    patterns: dict[str, Any] = {pattern_name(names[0]): {"index": "table", "by": names[0]}}
    for index in table.indexes:
        if by_field.keys() >= set(index.field_names):
            by, order = ([by_field[field.name] for field in fields] for fields in (index.partition, index.sort))
            pattern = {"index": index.name, "by": by, "order": order, **returns_of(index, by_field)}
            patterns[unused(pattern_name(by), patterns)] = pattern
    return {"attributes": attributes, "key": key_spec(templates), "patterns": patterns}


def _aliases(facet: _Facet, table: Table, delimiter: str) -> dict[str, list[str]]:
    """For each table key field, literal text and names in turn; nothing where the alias says no more than the field."""
    given = (facet.key_attribute_alias.partition_key_alias, facet.key_attribute_alias.sort_key_alias)
    return {
        field.name: _alias_parts(alias, delimiter) if field.type == "S" and alias not in ("", field.name) else []
        for field, alias in zip(table.key_fields, given, strict=False)
    }


def _alias_parts(alias: str, delimiter: str) -> list[str]:
    """Where no name is in brackets, labels are in upper case or are usual ones."""
    parts = [""]
    if _PLACEHOLDER.search(alias):
        parts = _PLACEHOLDER.split(alias)
    else:
        for piece in re.split(f"({re.escape(delimiter)})", alias):
            if piece == piece.upper() or piece.lower() in USUAL_LABELS:
                parts[-1] += piece
            else:
                parts += [piece, ""]
    return [(identifier(part) or "id") if position % 2 else part for position, part in enumerate(parts)]


def _table(table: _Table) -> Table:
    partition, *sort = _fields(table.key_attributes.partition_key + table.key_attributes.sort_key)
    return Table(partition, sort[0] if sort else None, tuple(map(_index, table.global_secondary_indexes)))


def _index(index: _Gsi) -> Index:
    keys, shown = index.key_attributes, index.projection
    projection = ALL if shown.projection_type == "ALL" else Projection.of(shown.non_key_attributes)
    return Index(index.index_name, _fields(keys.partition_key), _fields(keys.sort_key), projection)


def _fields(keys: list[_Attribute]) -> tuple[KeyField, ...]:
    return tuple(KeyField(key.attribute_name, _KEY_TYPES.get(key.attribute_type, "S")) for key in keys)
