"""What a function needs of a table, as Pulumi's outputs and resources."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import pulumi
from pulumi_aws import dynamodb, iam, lambda_

from pulumi_singletable.translate import fields_of
from singletable.access import Policy
from singletable.runtime_layer import DESCRIPTION, layer_files
from singletable.synthesis import no_replica, statements_of
from singletable.tables.provider.properties import pulumi_name

_LAYER = "singletable-runtime"
_LAYERS_BY_STACK: "WeakKeyDictionary[pulumi.Resource, dict[str, lambda_.LayerVersion]]" = WeakKeyDictionary()


class Connection(NamedTuple):
    """A function's `environment={"variables": ...}` and `layers`, and the policy that its role was given, if any."""

    variables: dict[str, pulumi.Output[str]]
    layers: list[pulumi.Output[str]]
    policy: iam.RolePolicy | None


def statements_in(
    region: str | None, policy: Policy, table: dynamodb.Table, args: Mapping[str, Any]
) -> pulumi.Output[list[dict[str, Any]]]:
    """The keys come from the table's arguments, since a preview takes an output that is absent for unknown."""

    def resolved(arn: str, encryption: Any, replicas: Any) -> list[dict[str, Any]]:
        parts = arn.split(":")
        if region is None or region == parts[3]:
            return statements_of(policy, arn, _member(encryption, "kms_key_arn"))
        for replica in replicas or ():
            if _member(replica, "region_name") == region:
                replica_arn = ":".join([*parts[:3], region, *parts[4:]])
                return statements_of(policy, replica_arn, _member(replica, "kms_key_arn"))
        raise no_replica(table.pulumi_resource_name, region)

    inputs = pulumi.Output.all(table.arn, args.get("server_side_encryption"), args.get("replicas"))
    return inputs.apply(lambda values: resolved(*values))


def runtime_layer(table: dynamodb.Table, region: pulumi.Input[str] | None) -> lambda_.LayerVersion:
    """One for each provider and Region of the stack. It belongs to no table, so that it outlives any of them."""
    provider = table.get_provider("aws:lambda/layerVersion:LayerVersion")
    place = region if region is None or isinstance(region, str) else table.pulumi_resource_name
    name = "-".join(filter(None, [_LAYER, provider.pulumi_resource_name if provider else None, place]))
    layers = _LAYERS_BY_STACK.setdefault(pulumi.runtime.get_root_resource() or table, {})
    if name not in layers:
        layers[name] = lambda_.LayerVersion(
            name,
            layer_name=_LAYER,
            description=DESCRIPTION,
            code=pulumi.AssetArchive({path: pulumi.StringAsset(text) for path, text in layer_files().items()}),
            region=region,
            opts=pulumi.ResourceOptions(provider=provider),
        )
    return layers[name]


def _member(value: Any, name: str) -> Any:
    fields = fields_of(value or {})
    return fields.get(name, fields.get(pulumi_name(name)))
