"""What differs between the releases of aws-cdk-lib that the constructs work on."""

import inspect
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

import aws_cdk as cdk
from aws_cdk import aws_dynamodb as dynamodb
from constructs import IConstruct

from singletable.base.errors import InputError
from singletable.base.wording import listed


def require_props(kind: type[Any], names: Iterable[str]) -> None:
    if missing := sorted(set(names).difference(_props_of(kind))):
        raise _too_old(f"{listed(missing)} on {kind.__name__}")


def require_multi_attribute_keys(index: str) -> None:
    if "partition_keys" not in _props_of(dynamodb.GlobalSecondaryIndexPropsV2):
        raise _too_old(f"multi-attribute keys, which the GSI {index} needs")


def recovery_props() -> dict[str, Any]:
    if not hasattr(dynamodb, "PointInTimeRecoverySpecification"):
        return {"point_in_time_recovery": True}
    recovery = dynamodb.PointInTimeRecoverySpecification(point_in_time_recovery_enabled=True)
    return {"point_in_time_recovery_specification": recovery}


def add_late_aspect(scope: IConstruct, aspect: cdk.IAspect) -> None:
    """Where Aspects have no priority, those of a construct's scopes run before its own."""
    priority = {"priority": cdk.AspectPriority.READONLY} if hasattr(cdk, "AspectPriority") else {}
    cdk.Aspects.of(scope).add(aspect, **priority)


def acknowledge(scope: IConstruct, reasons: Mapping[str, str]) -> None:
    """For cdk-nag 3, which no CDK without this key can run."""
    if key := getattr(getattr(cdk, "Validations", None), "ACKNOWLEDGED_RULES_METADATA_KEY", None):
        scope.node.add_metadata(key, reasons)


def _props_of(kind: type[Any]) -> Iterable[str]:
    return inspect.signature(kind.__init__).parameters


def _too_old(feature: str) -> InputError:
    return InputError(f"aws-cdk-lib {version('aws-cdk-lib')} lacks {feature}: upgrade it")
