"""What pulumi-policy hands to a policy, as tables."""

from collections.abc import Mapping, Sequence
from typing import Any

from pulumi_policy import PolicyResource, ResourceValidationArgs
from pulumi_policy.proxy import UnknownValueError

from singletable.tables.observed import ObservedTable
from singletable.tables.provider.pulumi import INDEX, TABLE, from_pulumi_inputs, from_pulumi_resources

Resource = PolicyResource | ResourceValidationArgs


def table_of(resource: Resource) -> ObservedTable:
    return from_pulumi_inputs(_plain(resource.props), name=resource.name, protect=resource.opts.protect)


def table_with_its_indexes(table: PolicyResource, stack: Sequence[PolicyResource]) -> ObservedTable:
    """The table's outputs, joined by the GSIs that are resources of their own."""
    outputs = _plain(table.props)
    if not isinstance(outputs.get("globalSecondaryIndexes"), list):
        # The provider computes this for a table that lists none. An unknown input has been reported already.
        outputs["globalSecondaryIndexes"] = []
    indexes = [resource for resource in stack if resource.resource_type == INDEX]
    return from_pulumi_resources(
        [(TABLE, table.urn, outputs, table.opts.protect), *((INDEX, i.urn, _plain(i.props), False) for i in indexes)],
        uses={index.urn: [used.urn for used in index.property_dependencies.get("tableName", ())] for index in indexes},
    )[0]


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _member(value, name) for name in value}
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [_member(value, position) for position in range(len(value))]
    return value


def _member(container: Any, key: str | int) -> Any:
    """Left to rise, UnknownValueError would turn the policy's whole result into an advisory note."""
    try:
        return _plain(container[key])
    except UnknownValueError as unknown:
        return unknown.unknown_type_sentinel
