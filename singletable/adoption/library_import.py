"""What `singletable import` does to files: the models' JSON, and the schema that names it."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from singletable.base.errors import InputError
from singletable.base.files import write_atomically
from singletable.documents.editing import SchemaText
from singletable.importers.importer import importer_for
from singletable.importers.node import extract
from singletable.importers.source import MODULE_SUFFIXES, read_json, read_models, source_of
from singletable.importers.table_choice import of_one_table, without_a_table
from singletable.loader import read
from singletable.model.libraries import LIBRARIES

_NOTICE = "by `singletable import`: change the models, not this file"


class LibraryImport:
    """One import of a library's models. It reads everything first, so that nothing is written for unusable input.

    JSON is used where it lies. What comes from modules, or is picked out of several tables, is written to `json_path`.
    """

    def __init__(self, library: str, files: Sequence[Path], schema_path: Path, table: str | None) -> None:
        self.library, self.schema_path = library, schema_path
        self._title = LIBRARIES[library].title
        self.empty_modules: list[Path] = []
        self.unplaced: list[str] = []
        self.unset_variables: list[str] = []
        self._named = self._named_source()
        from_modules = all(file.suffix in MODULE_SUFFIXES for file in files)
        if len(files) > 1 and not from_modules:
            raise InputError("give one JSON file, or any number of TypeScript or JavaScript modules")
        self._writes_json = from_modules or table is not None
        self.json_path = self._own_json(files) if self._writes_json else files[0]
        if self.json_path.resolve() == schema_path.resolve():
            raise InputError(f"{schema_path} holds the models: give -o another file for the schema")
        self._data = self._extracted(files, table) if from_modules else self._from_json(files[0], table)
        self.models = read_models(library, self._data, ", ".join(map(str, files)))

    def stale_file(self) -> Path | None:
        """The JSON that the schema names, if it is missing or does not hold these models."""
        if self._named is None:
            raise InputError(f"there is no {self.schema_path} to check: run the import without --check first")
        is_current = self._named.is_file() and read_json(self._named) == self._data
        return None if is_current else self._named

    def write(self) -> list[Path]:
        """Returns the files that changed. Of a schema that exists, only `source` can."""
        text = SchemaText(self.schema_path, None if self._named else self._first_text())
        if self._named is None or self._named.resolve() != self.json_path.resolve():
            text.set(("source",), {self.library: self._from_schema(self.json_path)})
        written = []
        if self._writes_json and not (self.json_path == self._named and self._holds_the_models()):
            self.json_path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.json_path, json.dumps(self._data, indent=2, ensure_ascii=False) + "\n")
            written.append(self.json_path)
        return [*written, self.schema_path] if text.save() else written

    def _holds_the_models(self) -> bool:
        try:
            return self.stale_file() is None
        except InputError:
            return False

    def _named_source(self) -> Path | None:
        if not self.schema_path.exists():
            return None
        schema = read(self.schema_path)
        if schema.source is None or source_of(schema)[0] != self.library:
            raise InputError(f"{self.schema_path} exists and does not import from {self._title}: give -o another file")
        return source_of(schema)[1]

    def _own_json(self, files: Sequence[Path]) -> Path:
        """Never a file of the user's own: one that the schema does not name yet, or that is the input itself."""
        if self._named and all(file.resolve() != self._named.resolve() for file in files):
            return self._named
        path = self.schema_path.with_name(f"{self.schema_path.stem}.{self.library}.json")
        if path.exists() and (any(path.samefile(file) for file in files) or _NOTICE.encode() not in path.read_bytes()):
            raise InputError(f"the models would overwrite {path}: move it, or give the schema another name")
        return path

    def _extracted(self, modules: Sequence[Path], table: str | None) -> dict[str, Any]:
        extraction = extract(self.library, modules)
        self.empty_modules, self.unset_variables = extraction.empty, extraction.unset
        self.unplaced = without_a_table(extraction.found)
        found = list({json.dumps(each): each for each in of_one_table(extraction.found, table)}.values())
        unread = [self._from_schema(file) for file in extraction.unread]
        notes = {"extracted": _NOTICE, **({"unread": unread} if unread else {})}
        return {**notes, **importer_for(self.library).combine(found)}

    def _from_schema(self, file: Path) -> str:
        return Path(os.path.relpath(file.resolve(), self.schema_path.resolve().parent)).as_posix()

    def _from_json(self, file: Path, table: str | None) -> Any:
        data = read_json(file)
        if table is None:
            return data
        if not isinstance(data, list) or not all(isinstance(model, dict) for model in data):
            raise InputError(f"--models-of picks from modules, or from a JSON array of models; {file} is neither")
        self.unplaced = without_a_table(data)
        return of_one_table(data, table)

    def _first_text(self) -> str:
        if self.schema_path.suffix.lower() == ".json":
            return '{\n  "source": null\n}\n'
        return f"# {self._title} defines the entities. An `entities:` section here refines them.\nsource:\n"
