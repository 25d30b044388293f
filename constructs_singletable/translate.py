"""A planned table, as the props that both of CDK's tables take."""

from collections.abc import Mapping
from typing import Any

from aws_cdk import aws_dynamodb as dynamodb

from constructs_singletable.versions import recovery_props, require_multi_attribute_keys
from singletable.model.table import Index, KeyField, Table
from singletable.synthesis import refuse_planned

PLANNED_PROPS = ("partition_key", "sort_key", "global_secondary_indexes", "local_secondary_indexes")

_TYPES = {"S": dynamodb.AttributeType.STRING, "N": dynamodb.AttributeType.NUMBER, "B": dynamodb.AttributeType.BINARY}


def given(props: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in props.items() if value is not None}


def table_props(table: Table, props: Mapping[str, Any]) -> dict[str, Any]:
    """The user's props, with the table's key, its TTL, and point-in-time recovery unless they chose otherwise."""
    merged = given(props)
    merged["partition_key"] = _attribute(table.partition)
    if table.sort:
        merged["sort_key"] = _attribute(table.sort)
    if table.ttl or table.former_ttl:
        refuse_planned(props, ["time_to_live_attribute"])
    if table.ttl:
        merged["time_to_live_attribute"] = table.ttl
    if merged.keys().isdisjoint({"point_in_time_recovery", "point_in_time_recovery_specification"}):
        merged |= recovery_props()
    return merged


def global_index_props(index: Index) -> dict[str, Any]:
    props = _name_and_projection(index)
    for name, fields in (("partition_key", index.partition), ("sort_key", index.sort)):
        if len(fields) == 1:
            props[name] = _attribute(fields[0])
        elif fields:
            require_multi_attribute_keys(index.name)
            props[f"{name}s"] = [_attribute(field) for field in fields]
    return props


def local_index_props(index: Index) -> dict[str, Any]:
    return {**_name_and_projection(index), "sort_key": _attribute(index.sort[0])}


def _name_and_projection(index: Index) -> dict[str, Any]:
    return {
        "index_name": index.name,
        "projection_type": dynamodb.ProjectionType[index.projection.type],
        "non_key_attributes": list(index.projection.fields) or None,
    }


def _attribute(field: KeyField) -> dynamodb.Attribute:
    return dynamodb.Attribute(name=field.name, type=_TYPES[field.type])
