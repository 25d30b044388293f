"""The JSON Schema of a schema file, for editors."""

import ast
import inspect
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from singletable.schema import models

_NULL = {"type": "null"}
_BLANK_SECTIONS = (
    ("Schema", "entities"),
    ("Schema", "table"),
    ("Schema", "waivers"),
    ("Entity", "attributes"),
    ("Entity", "patterns"),
    ("TableOptions", "indexes"),
)


def json_schema() -> dict[str, Any]:
    root = models.Schema.model_json_schema()
    parts = {"Schema": root, **root["$defs"]}
    _allow_null(parts["TableOptions"]["properties"]["indexes"], "additionalProperties")
    for model, field in _BLANK_SECTIONS:
        _allow_null(parts[model]["properties"], field)
    for model, field, description in _field_docstrings():
        stated = parts[model]["properties"][field]
        stated["description"] = description
        stated.pop("title", None)
        # Neither is a value that an editor should offer.
        if stated.get("default") in (None, ""):
            stated.pop("default", None)
    parts["Pattern"]["properties"]["returns"]["examples"] = ["all", "keys"]
    parts["Pattern"]["properties"]["index"]["examples"] = ["table"]
    parts["Index"]["properties"]["projection"]["examples"] = ["all", "keys"]
    root |= {
        "title": "singletable schema",
        "patternProperties": {models.IGNORED_SECTIONS: {}},
        "anyOf": [{"required": ["entities"]}, {"required": ["source"]}],
        "if": {"not": {"required": ["source"]}},
        "then": {"properties": {"entities": {"additionalProperties": {"required": ["key"]}}}},
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root}


def _allow_null(owner: dict[str, Any], name: str) -> None:
    owner[name] = {"anyOf": [owner[name], _NULL]}


def _field_docstrings() -> Iterator[tuple[str, str, str]]:
    """Pydantic can read these itself, but it would parse the models' source at every start."""
    for model in ast.parse(inspect.getsource(models)).body:
        if isinstance(model, ast.ClassDef):
            for field, below in pairwise(model.body):
                match field, below:
                    case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                        yield model.name, name, text
