"""A Pulumi component whose keys and indexes come from a schema, and a check for tables that you define yourself."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pulumi_singletable.component import SingleTable
    from pulumi_singletable.enforce import enforce_schema

__all__ = ["SingleTable", "enforce_schema"]

COMPONENT = "singletable:index:SingleTable"
"""The type token. It is part of every deployed table's URN, so changing it would replace the tables."""

_HOMES = {"SingleTable": "component", "enforce_schema": "enforce"}

if not find_spec("pulumi"):
    raise ModuleNotFoundError(
        "pulumi_singletable needs Pulumi: install 'singletable[pulumi]', or 'singletable[policy]' for a policy pack"
    )


def __getattr__(name: str) -> Any:
    # Lazy, so that a policy pack does without the AWS provider's SDK.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if not find_spec("pulumi_aws"):
        raise ModuleNotFoundError(f"{name} needs pulumi-aws: install 'singletable[pulumi]'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
