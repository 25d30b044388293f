"""Checks a table by its outputs, which show what transforms, `ignore_changes` and the provider made of its inputs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pulumi
from pulumi.output import Unknown
from pulumi.runtime.rpc import UNKNOWN
from pulumi_aws import dynamodb

from singletable.base.findings import Finding, SchemaError, errors_in
from singletable.tables.observed import ObservedTable
from singletable.tables.provider.properties import pulumi_name
from singletable.tables.provider.pulumi import INDEX, TABLE, from_pulumi_resources

_OF_TABLE = ("hash_key", "range_key", "attributes", "global_secondary_indexes", "local_secondary_indexes", "ttl")
_OF_INDEX = ("index_name", "key_schemas", "projection")


def when_registered(
    table: dynamodb.Table, indexes: Sequence[dynamodb.GlobalSecondaryIndex], check: Callable[[ObservedTable], None]
) -> None:
    """Calls `check` in a preview too, where `apply` would skip it. What it raises fails the program."""

    async def observe() -> None:
        name = table.pulumi_resource_name
        resources = [(TABLE, name, await _state(table, _OF_TABLE), False)]
        resources += [(INDEX, index.pulumi_resource_name, await _state(index, _OF_INDEX), False) for index in indexes]
        check(from_pulumi_resources(resources, uses={id: [name] for _, id, _, _ in resources[1:]})[0])

    # The runtime awaits every Output before the program ends.
    pulumi.Output.all(observe())


def report(resource: pulumi.Resource, findings: Sequence[Finding], notice: str | None = None) -> None:
    """Raises SchemaError for errors, and logs warnings."""
    if notice:
        pulumi.log.warn(notice, resource)
    for finding in findings:
        if finding.severity == "warning":
            pulumi.log.warn(str(finding), resource)
    if errors_in(findings):
        raise SchemaError(findings)


async def _state(resource: pulumi.Resource, names: Sequence[str]) -> dict[str, Any]:
    """The first name is of an output that every such resource has. Without it, the engine has told us nothing."""
    # In a preview `apply` takes an absent output, such as a table's LSIs, for an unknown one. `future` does not.
    values = [await getattr(resource, name).future(with_unknowns=True) for name in names]
    return {
        pulumi_name(name): UNKNOWN if values[0] is None else _engine_form(value)
        for name, value in zip(names, values, strict=True)
    }


def _engine_form(value: Any) -> Any:
    """With names in camelCase, and the engine's stand-in for what is unknown."""
    if isinstance(value, Unknown):
        return UNKNOWN
    if isinstance(value, Mapping):
        return {pulumi_name(name): _engine_form(member) for name, member in value.items()}
    if isinstance(value, list):
        return [_engine_form(member) for member in value]
    return value
