"""The JSON file of models that a schema's `source` names."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from singletable.base.errors import InputError
from singletable.base.findings import Location
from singletable.documents import limits
from singletable.documents.document import Document, read_text
from singletable.importers.electrodb.reader import read_electrodb
from singletable.importers.models import Library, Models, validated
from singletable.importers.onetable.reader import read_onetable
from singletable.model.declaration import SchemaPath
from singletable.schema import Schema

MODULE_SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
READERS: Mapping[Library, Callable[[Any], Models]] = {"electrodb": read_electrodb, "onetable": read_onetable}


class _Notes(BaseModel):
    """What an import from modules writes beside the models."""

    unread: list[str] = []


class SourceFile:
    def __init__(self, library: Library, path: Path) -> None:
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

    def data(self) -> Any:
        return json_data(self._document)

    def models(self) -> Models:
        return read_models(self.library, self.data(), str(self.path))

    def locate(self, path: SchemaPath) -> Location:
        return self._document.locate(path)


def source_of(schema: Schema) -> tuple[Library, Path]:
    if schema.source is None:
        raise InputError(f"{schema.path or schema.name} has no `source`")
    folder = schema.path.parent if schema.path else Path()
    if schema.source.electrodb:
        return "electrodb", folder / schema.source.electrodb
    return "onetable", folder / str(schema.source.onetable)


def read_models(library: Library, data: Any, origin: str) -> Models:
    try:
        models = READERS[library](data)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    if len(models.entities) > limits.ENTITIES:
        raise InputError(f"{origin} has more than the limit of {limits.ENTITIES:,} entities")
    return replace(models, unread=tuple(validated(_Notes, data, origin).unread)) if isinstance(data, dict) else models


def json_document(path: Path) -> Document:
    return Document(read_text(path), str(path), json=True)


def json_data(document: Document) -> Any:
    try:
        data = json.loads(document.text)
        # Half of a surrogate pair is valid JSON, but can be in no key and in no file that we write.
        json.dumps(data, ensure_ascii=False).encode()
    except ValueError as error:
        raise InputError(f"{document.file} cannot be used: {error}") from None
    return data
