"""Turns one table of a model into a schema document."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from singletable.adoption.existing_table import table_options
from singletable.adoption.workbench.entity import EntityDraft
from singletable.adoption.workbench.grouping import Rows
from singletable.adoption.workbench.shapes import IndexShape, ModelShape, NamedType, TableShape
from singletable.base.errors import InputError
from singletable.base.files import write_atomically
from singletable.documents.document import read_text
from singletable.documents.editing import block_yaml
from singletable.importers.models import validated
from singletable.importers.source import json_data, json_document
from singletable.importers.table_choice import one_table
from singletable.loader import from_document
from singletable.model.attribute import KeyType
from singletable.model.table import ALL, Index, KeyField, Projection, Table

_KEY_TYPES: dict[str, KeyType] = {"S": "S", "N": "N", "B": "B"}


def write_schema(model: Path, schema: Path, table_name: str | None = None) -> list[str]:
    """Returns the entities' names. The schema is then the user's own, so one that differs is never overwritten."""
    data = json_data(json_document(model))
    try:
        document = convert(data, table_name)
        from_document(document)
    except InputError as error:
        raise InputError(f"{model}: {error}") from None
    is_json = schema.suffix.lower() == ".json"
    text = json.dumps(document, indent=2, ensure_ascii=False) if is_json else "\n".join(block_yaml(document))
    if schema.exists() and read_text(schema) != text + "\n":
        raise InputError(f"{schema} exists, and a model is converted only once: give -o another file")
    schema.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(schema, text + "\n")
    return list(document["entities"])


def convert(document: Any, table_name: str | None = None) -> dict[str, Any]:
    tables = validated(ModelShape, document, "the NoSQL Workbench model").data_model
    chosen = one_table([table.table_name for table in tables], table_name)
    table = next(table for table in tables if table.table_name == chosen)
    if any(key.attribute_type == "B" for key in table.key_attributes.all):
        raise InputError(f"{chosen} has a binary table key, which no template can describe")
    samples = Rows(table)
    entities: dict[str, Any] = {}
    uses: Counter[str] = Counter()
    for group in samples.groups():
        uses[group.name] += 1
        name = group.name if uses[group.name] == 1 else f"{group.name}{uses[group.name]}"
        entities[name] = EntityDraft(group, samples).document()
    delimiter = {} if samples.delimiter == "#" else {"delimiter": samples.delimiter}
    return {"table": {"isolation": "prefix", **delimiter, **table_options(_table(table))}, "entities": entities}


def _table(table: TableShape) -> Table:
    partition, *sort = _fields(table.key_attributes.all)
    return Table(partition, sort[0] if sort else None, tuple(map(_index, table.global_secondary_indexes)))


def _index(index: IndexShape) -> Index:
    keys, shown = index.key_attributes, index.projection
    projection = ALL if shown.projection_type == "ALL" else Projection.of(shown.non_key_attributes)
    return Index(index.index_name, _fields(keys.partition_key), _fields(keys.sort_key), projection)


def _fields(keys: list[NamedType]) -> tuple[KeyField, ...]:
    return tuple(KeyField(key.attribute_name, _KEY_TYPES.get(key.attribute_type, "S")) for key in keys)
