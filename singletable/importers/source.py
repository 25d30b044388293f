"""The JSON file of models that a schema's `source` names."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from singletable.base.errors import InputError
from singletable.documents.document import Document, read_text
from singletable.importers.importer import importer_for
from singletable.importers.models import Models, validated
from singletable.model.libraries import LIBRARIES
from singletable.schema import Schema, limits

MODULE_SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")


class _Notes(BaseModel):
    """The notes that an import from modules writes beside the models."""

    unread: list[str] = []


def read_source(schema: Schema) -> tuple[Models, Document]:
    """The models, and the document that has their positions."""
    library, path = source_of(schema)
    if path.suffix in MODULE_SUFFIXES:
        raise InputError(f"{path} is a module, but `source` takes JSON: write that with `singletable import {library}`")
    data, document = _data_and_document(path)
    return read_models(library, data, str(path)), document


def source_of(schema: Schema) -> tuple[str, Path]:
    if schema.source is None:
        raise InputError(f"{schema.path or schema.name} has no `source`")
    folder = schema.path.parent if schema.path else Path()
    library = next(name for name in LIBRARIES if getattr(schema.source, name))
    return library, folder / getattr(schema.source, library)


def read_models(library: str, data: Any, origin: str) -> Models:
    try:
        models = importer_for(library).read(data)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    if len(models.entities) > limits.ENTITIES:
        raise InputError(f"{origin} has more than the limit of {limits.ENTITIES:,} entities")
    return replace(models, unread=tuple(validated(_Notes, data, origin).unread)) if isinstance(data, dict) else models


def read_json(path: Path) -> Any:
    return _data_and_document(path)[0]


def _data_and_document(path: Path) -> tuple[Any, Document]:
    """The document comes first: it checks the limits, and says where the syntax is wrong."""
    document = Document(read_text(path), str(path), json=True)
    try:
        return json.loads(document.text), document
    except ValueError as error:
        raise InputError(f"{path} cannot be used: {error}") from None
