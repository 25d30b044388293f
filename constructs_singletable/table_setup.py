"""A schema as the props of either of CDK's tables, and what both constructs do once the table is made."""

from collections.abc import Mapping
from typing import Any, NamedTuple, cast

from aws_cdk import aws_dynamodb as dynamodb
from constructs import Construct

from constructs_singletable.guard.construct import CfnTable, add_guard
from constructs_singletable.validation import SchemaValidation, annotate
from constructs_singletable.versions import recovery_props, require_multi_attribute_keys, require_props
from singletable.model.table import Index, KeyField, Table
from singletable.project import LockChoice, SchemaSource
from singletable.synthesis import check_index_options, differences, plan_for_synthesis, refuse_planned

PLANNED_PROPS = ("partition_key", "sort_key", "global_secondary_indexes", "local_secondary_indexes")

_TYPES = {"S": dynamodb.AttributeType.STRING, "N": dynamodb.AttributeType.NUMBER, "B": dynamodb.AttributeType.BINARY}


class TableKind(NamedTuple):
    """One of CDK's two tables: its class and that of a GSI's props, each with the TypedDict of what it is passed."""

    table: type[Any]
    props: type[Any]
    index: type[Any]
    index_options: type[Any]


class TableSetup:
    """A construct's checked arguments: the schema's `plan`, and the props of the table and of each of its indexes."""

    def __init__(
        self,
        kind: TableKind,
        schema: SchemaSource,
        lock: LockChoice,
        index_options: Mapping[str, Mapping[str, Any]],
        props: Mapping[str, Any],
    ) -> None:
        refuse_planned(props, PLANNED_PROPS)
        given = {name: value for name, value in props.items() if value is not None}
        require_props(kind.table, given.keys() & kind.props.__optional_keys__)
        self.plan, self._notice = plan_for_synthesis(schema, lock)
        check_index_options(self.plan, index_options, kind.index_options.__optional_keys__)
        require_props(kind.index, {name for options in index_options.values() for name in options})
        table = self.plan.table
        self.props = _table_props(table, given)
        self.global_indexes = [{**_index_props(one), **index_options.get(one.name, {})} for one in table.global_indexes]
        self.local_indexes = [_index_props(index) for index in table.local_indexes]
        self._locked = lock is not False
        self._own_ttl = "time_to_live_attribute" in given

    def finish(self, table: Construct, guard: bool, force_revision: str | None) -> None:
        """Turns off a former TTL, adds the guard, and has synthesis hold the table to its plan."""
        plan, resource = self.plan, cast(CfnTable, table.node.default_child)
        if ttl := plan.table.former_ttl:
            # CDK's tables have no prop for this.
            resource.add_property_override("TimeToLiveSpecification", {"AttributeName": ttl, "Enabled": False})
        if guard:
            add_guard(resource, plan, locked=self._locked, force_revision=force_revision)
        annotate(table, plan.findings, self._notice)
        SchemaValidation(resource, plan, lambda observed: differences(plan, observed, own_ttl=self._own_ttl))


def _table_props(table: Table, props: Mapping[str, Any]) -> dict[str, Any]:
    """The user's props, with the table's key, its TTL, and point-in-time recovery unless they chose otherwise."""
    merged = dict(props)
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


def _index_props(index: Index) -> dict[str, Any]:
    props: dict[str, Any] = {
        "index_name": index.name,
        "projection_type": dynamodb.ProjectionType[index.projection.type],
        "non_key_attributes": list(index.projection.fields) or None,
    }
    # An LSI takes its partition key from the table.
    for name, fields in (("partition_key", () if index.local else index.partition), ("sort_key", index.sort)):
        if len(fields) == 1:
            props[name] = _attribute(fields[0])
        elif fields:
            require_multi_attribute_keys(index.name)
            props[f"{name}s"] = [_attribute(field) for field in fields]
    return props


def _attribute(field: KeyField) -> dynamodb.Attribute:
    return dynamodb.Attribute(name=field.name, type=_TYPES[field.type])
