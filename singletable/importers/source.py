"""The JSON file of models that a schema's `source` names."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from singletable.base.errors import InputError
from singletable.base.findings import Location
from singletable.documents.document import Document, read_text
from singletable.importers.importer import importer_for
from singletable.importers.models import Models, validated
from singletable.model.declaration import SchemaPath
from singletable.model.libraries import LIBRARIES
from singletable.schema import Schema, limits

MODULE_SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")


class _Notes(BaseModel):
    """The notes that an import from modules writes beside the models."""

    unread: list[str] = []


class SourceFile:
    """A library's models in a JSON file, with their positions."""

    def __init__(self, library: str, path: Path) -> None:
        if path.suffix in MODULE_SUFFIXES:
            raise InputError(
                f"{path} is a module, but `source` takes JSON: write that with `singletable import {library}`"
            )
        self.library = library
        self.path = path
        self._document = json_document(path)

    @staticmethod
    def of(schema: Schema) -> "SourceFile":
        return SourceFile(*source_of(schema))

    def models(self) -> Models:
        return read_models(self.library, json_data(self._document), str(self.path))

    def locate(self, path: SchemaPath) -> Location:
        return self._document.locate(path)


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


def json_document(path: Path) -> Document:
    return Document(read_text(path), str(path), json=True)


def json_data(document: Document) -> Any:
    try:
        return json.loads(document.text)
    except ValueError as error:
        raise InputError(f"{document.file} cannot be used: {error}") from None
