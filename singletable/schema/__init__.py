"""The schema: its models, how it is read from YAML, JSON and Python, and how it becomes a Declaration."""

from singletable.schema.json_schema_export import json_schema
from singletable.schema.models import (
    Attribute,
    Entity,
    Exists,
    Index,
    Key,
    KeyField,
    KeyPart,
    Pattern,
    RecordKey,
    Schema,
    Source,
    TableOptions,
    Update,
    Waiver,
    Workload,
)

__all__ = [
    "Attribute",
    "Entity",
    "Exists",
    "Index",
    "Key",
    "KeyField",
    "KeyPart",
    "Pattern",
    "RecordKey",
    "Schema",
    "Source",
    "TableOptions",
    "Update",
    "Waiver",
    "Workload",
    "json_schema",
]
