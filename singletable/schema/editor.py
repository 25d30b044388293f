"""The JSON Schema of a schema file, for editors."""

from typing import Any

from singletable.schema.models import Schema


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Schema.model_json_schema()}
