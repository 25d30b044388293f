"""Small sources for the readers' tests, and a plain view of what was read."""

import json
import textwrap

from singletable.tables.selection import select_table
from singletable.tables.sources import read_tables


def key_schema(partition, sort=""):
    """Several attributes are written "a+b"."""
    roles = (("HASH", partition), ("RANGE", sort))
    return [{"AttributeName": name, "KeyType": role} for role, names in roles for name in names.split("+") if name]


def index(name, partition, sort="", projection="ALL", **more):
    projected = (
        {"ProjectionType": projection}
        if isinstance(projection, str)
        else {"ProjectionType": "INCLUDE", "NonKeyAttributes": projection}
    )
    return {"IndexName": name, "KeySchema": key_schema(partition, sort), "Projection": projected, **more}


def description(*gsis, lsis=(), key=("pk", "sk"), types=None, **more):
    """CreateTable's shape. Attributes are strings unless `types` says otherwise."""
    table = {"KeySchema": key_schema(*key), "GlobalSecondaryIndexes": list(gsis), "LocalSecondaryIndexes": list(lsis)}
    schemas = [table["KeySchema"], *(one["KeySchema"] for one in (*gsis, *lsis))]
    names = dict.fromkeys(element["AttributeName"] for schema in schemas for element in schema)
    definitions = [{"AttributeName": name, "AttributeType": (types or {}).get(name, "S")} for name in names]
    return {
        name: value for name, value in {**table, "AttributeDefinitions": definitions, **more}.items() if value != []
    }


def template(properties, type="AWS::DynamoDB::Table", **sections):
    if isinstance(properties, dict) and "KeySchema" in properties:
        if not any("ProvisionedThroughput" in name for name in properties):
            properties = {**properties, "BillingMode": properties.get("BillingMode", "PAY_PER_REQUEST")}
        if type.endswith("GlobalTable") and "Replicas" not in properties:
            properties = {**properties, "Replicas": [{"Region": "us-east-1"}]}
    return {**sections, "Resources": {"Table": {"Type": type, "Properties": properties}}}


def saved(folder, content, name=None):
    path = folder / (name or ("source.yaml" if isinstance(content, str) else "source.json"))
    path.parent.mkdir(parents=True, exist_ok=True)
    text = textwrap.dedent(content) if isinstance(content, str) else json.dumps(content, indent=1)
    path.write_text(text, encoding="utf-8")
    return path


def read(folder, content, resource=None, **parameters):
    return select_table(read_tables(saved(folder, content), parameters), resource)


def indexes(observed):
    return {one.name: f"{one.kind} {one.key}: {one.projection}" for one in observed.indexes}


def unresolved_parts(observed):
    return [(unknown.part, unknown.index) if unknown.index else unknown.part for unknown in observed.unresolved]
