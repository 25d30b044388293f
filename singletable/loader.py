"""Gets a schema from a file, a Python module or plain data, and declares its own entities or a library's."""

import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from singletable.base.errors import InputError
from singletable.base.findings import Location, SchemaError
from singletable.base.shared_rules import INVALID_SCHEMA
from singletable.documents.document import Document, DocumentError, collector_paused, read_text
from singletable.model.declaration import Declaration
from singletable.rules import catalogue
from singletable.schema.declaring import check_importing, resolve, validate
from singletable.schema.errors import ErrorCollector, quoted
from singletable.schema.models import IGNORED_SECTIONS, Schema
from singletable.schema.plain_data import plain_data
from singletable.schema.unquoted_templates import blank_unquoted_templates, report_unquoted_templates


def load(path: str | os.PathLike[str]) -> Schema:
    """The schema in a YAML or JSON file, or in `module.py:NAME`.

    Raises SchemaError with all of its errors, or InputError where it cannot be read.
    """
    schema = read(path)
    declare(schema)
    return schema


def read(path: str | os.PathLike[str]) -> Schema:
    """`load` for a caller that goes on to `declare`: a schema that has the right shape is checked no further."""
    module, colon, name = os.fspath(path).rpartition(":")
    if colon and module.endswith(".py"):
        from singletable.schema.modules import schema_in_module

        return schema_in_module(Path(module), name)
    if name.endswith(".py"):
        raise InputError(f"name the Schema object in that module: {os.fspath(path)}:NAME")
    if name.lower().endswith((".ts", ".tsx", ".mts", ".cts", ".js", ".mjs", ".cjs")):
        raise InputError(
            f"{os.fspath(path)} is a program, not a schema: make one of its models with `singletable import electrodb`"
            " or `singletable import onetable`"
        )
    if name.lower().endswith((".tf", ".tofu", ".tfstate")):
        raise InputError(
            f"{os.fspath(path)} is Terraform's, not a schema: give what `terraform show -json` prints as the SOURCE of"
            " `singletable drift SCHEMA SOURCE`"
        )
    try:
        with collector_paused():
            return _read_file(Path(path))
    except DocumentError as error:
        raise SchemaError([INVALID_SCHEMA.finding(error.reason, at=[error.location])]) from None


def from_document(data: Mapping[str, Any], name: str = "schema") -> Schema:
    """The schema in plain data, of the shape that a file has. `name` is for one that names itself nothing."""
    schema = _validated(data, name, ErrorCollector())
    declare(schema)
    return schema


def declare(schema: Schema) -> Declaration:
    """The schema with every default filled in and every template bound. Raises SchemaError with all its errors."""
    errors = schema.new_errors()
    _check_waived_rules(schema, errors)
    if schema.source is not None:
        check_importing(schema, errors)
        errors.raise_any()
        from singletable.importers.declaring import declare_imported

        return declare_imported(schema)
    with collector_paused():
        declaration = resolve(schema, errors)
    errors.raise_any()
    return declaration


def _check_waived_rules(schema: Schema, errors: ErrorCollector) -> None:
    for position, waiver in enumerate(schema.waivers):
        # Most waivers are of design rules, which a check loads anyway. The other groups are slow to import.
        if waiver.rule not in catalogue.rules_of("design") and waiver.rule not in catalogue.all_rules():
            help = errors.suggest(waiver.rule, catalogue.all_rules())
            errors.add(("waivers", position, "rule"), f"there is no rule {quoted(waiver.rule)} to waive", help)


def _read_file(path: Path) -> Schema:
    is_json = path.suffix.lower() == ".json"
    document, unparsed = _parse(read_text(path), str(path), is_json)
    errors = ErrorCollector(document.locate, partial(document.locate, name=True))
    if not is_json:
        report_unquoted_templates(document, errors)
    if unparsed and not errors.findings:
        raise unparsed
    schema = _validated(plain_data(document, errors), path.stem, errors)
    schema._document = document
    return schema


def _parse(text: str, file: str, is_json: bool) -> tuple[Document, DocumentError | None]:
    """Where YAML parses only without its unquoted templates: that document, and the parser's own error."""
    try:
        return Document(text, file, json=is_json), None
    except DocumentError as error:
        unparsed = error
    if marker := re.search("^<<<<<<< ", text, re.MULTILINE):
        at = Location(file, text.count("\n", 0, marker.start()) + 1, "", 1, 7)
        raise DocumentError("the file has merge conflict markers", at)
    if is_json or (blanked := blank_unquoted_templates(text)) == text:
        raise unparsed
    document = Document(blanked, file)
    document.text = text
    return document, unparsed


def _validated(data: object, default_name: str, errors: ErrorCollector) -> Schema:
    if isinstance(data, Mapping):
        data = {name: value for name, value in data.items() if not re.match(IGNORED_SECTIONS, str(name))}
    schema = validate(data, errors, _check_waived_rules)
    return schema.model_copy(update={"name": default_name}) if schema.name is None else schema
