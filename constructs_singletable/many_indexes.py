"""`TableV2` refuses a 21st GSI whatever the account's quota, so scratch tables render the rest."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from aws_cdk import IResolveContext
from aws_cdk import aws_dynamodb as dynamodb

from constructs_singletable.lazy import lazy

ACCEPTED_BY_CDK = 20

_INHERITED = ("partition_key", "billing", "contributor_insights", "contributor_insights_specification")


def add_indexes(
    resource: dynamodb.CfnGlobalTable,
    table_props: Mapping[str, Any],
    indexes: Sequence[dynamodb.GlobalSecondaryIndexPropsV2],
) -> None:
    inherited = {name: table_props[name] for name in _INHERITED if name in table_props}
    for start in range(0, len(indexes), ACCEPTED_BY_CDK):
        batch = indexes[start : start + ACCEPTED_BY_CDK]
        scratch = dynamodb.TableV2(resource, "Scratch", global_secondary_indexes=batch, **inherited)
        _append(resource, cast(dynamodb.CfnGlobalTable, scratch.node.default_child))
        resource.node.try_remove_child("Scratch")


def _append(resource: dynamodb.CfnGlobalTable, scratch: dynamodb.CfnGlobalTable) -> None:
    indexes, attributes, replicas = resource.global_secondary_indexes, resource.attribute_definitions, resource.replicas

    def all_indexes(context: IResolveContext) -> list[Any]:
        return [*context.resolve(indexes), *context.resolve(scratch.global_secondary_indexes)]

    def all_attributes(context: IResolveContext) -> list[Any]:
        both = [*context.resolve(attributes), *context.resolve(scratch.attribute_definitions)]
        return list({attribute["attributeName"]: attribute for attribute in both}.values())

    def all_replicas(context: IResolveContext) -> list[Any]:
        member = "globalSecondaryIndexes"
        settings = context.resolve(scratch.replicas)[0][member]
        return [{**replica, member: replica[member] + settings} for replica in context.resolve(replicas)]

    resource.global_secondary_indexes = lazy(all_indexes)
    resource.attribute_definitions = lazy(all_attributes)
    resource.replicas = lazy(all_replicas)
