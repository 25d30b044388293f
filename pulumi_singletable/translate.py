"""A plan and the user's arguments, as the arguments of an `aws.dynamodb.Table`."""

from collections.abc import Callable, Mapping
from inspect import isawaitable
from typing import Any

from pulumi import Output

from singletable.compiler import Plan
from singletable.model.lock_summary import table_tags
from singletable.model.table import Index, Table
from singletable.synthesis import refuse_planned

PLANNED_ARGS = ("attributes", "hash_key", "range_key", "global_secondary_indexes", "local_secondary_indexes")

_CAPACITY = ("read_capacity", "write_capacity")


def table_args(
    plan: Plan, given: Mapping[str, Any], index_options: Mapping[str, Mapping[str, Any]], *, retained: bool
) -> dict[str, Any]:
    refuse_planned(given, ["ttl"] if plan.table.ttl or plan.table.former_ttl else [])
    chosen = {name: value for name, value in given.items() if value is not None}
    # The provider wants a capacity on every GSI of a provisioned table. As in CDK, it is the table's unless given.
    capacity = {name: chosen[name] for name in _CAPACITY if name in chosen}
    args = {
        "billing_mode": "PROVISIONED" if capacity else "PAY_PER_REQUEST",
        "point_in_time_recovery": {"enabled": True},
        "deletion_protection_enabled": retained,
        **_keys(plan.table),
        **chosen,
        "global_secondary_indexes": [
            {**_index(index), **capacity, **index_options.get(index.name, {})} for index in plan.table.global_indexes
        ],
    }
    args["tags"] = _once_known(args.get("tags"), lambda tags: {**(tags or {}), **table_tags(plan.lock)})
    if args.get("replicas"):
        args |= _replication(args)
    return args


def _keys(table: Table) -> dict[str, Any]:
    ttl = table.ttl or table.former_ttl
    return {
        "hash_key": table.partition.name,
        "range_key": table.sort.name if table.sort else None,
        "attributes": [{"name": field.name, "type": field.type} for field in table.attribute_definitions],
        "local_secondary_indexes": [_index(index) for index in table.local_indexes] or None,
        "ttl": {"attribute_name": ttl, "enabled": bool(table.ttl)} if ttl else None,
    }


def _index(index: Index) -> dict[str, Any]:
    roles = (("HASH", index.partition), ("RANGE", index.sort))
    keys = [{"attribute_name": field.name, "key_type": role} for role, fields in roles for field in fields]
    return {
        "name": index.name,
        "projection_type": index.projection.type,
        "non_key_attributes": list(index.projection.fields) or None,
        **({"range_key": index.sort[0].name} if index.local else {"key_schemas": keys}),
    }


def _replication(args: Mapping[str, Any]) -> dict[str, Any]:
    """As in CDK, a replica takes the table's protection, recovery and tags, and the stream that it needs is on."""
    inherited = {
        "deletion_protection_enabled": args["deletion_protection_enabled"],
        "point_in_time_recovery": _once_known(args["point_in_time_recovery"], lambda it: fields_of(it)["enabled"]),
        "propagate_tags": True,
    }

    def completed(replicas: Any) -> list[Any]:
        return [_once_known(replica, lambda it: inherited | fields_of(it)) for replica in replicas or ()]

    return {
        "replicas": _once_known(args["replicas"], completed),
        "stream_enabled": args.get("stream_enabled", True),
        "stream_view_type": args.get("stream_view_type", "NEW_AND_OLD_IMAGES"),
    }


def fields_of(value: Any) -> dict[str, Any]:
    """What is set on a dictionary or on one of the provider's Args objects."""
    return dict(value if isinstance(value, Mapping) else vars(value))


def _once_known(value: Any, change: Callable[[Any], Any]) -> Any:
    """Waits for the value alone, so that one unknown member does not hide the others from a preview."""
    return Output.from_input(value).apply(change) if isinstance(value, Output) or isawaitable(value) else change(value)
