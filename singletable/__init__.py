"""DynamoDB single-table design: declare entities and access patterns, get proven keys and a planned table."""

# Importing `typing` takes milliseconds, in which the command line could not yet catch Ctrl-C.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from singletable.base.errors import InputError
    from singletable.base.findings import Finding, SchemaError
    from singletable.compiler import Plan
    from singletable.loader import load
    from singletable.project import plan
    from singletable.schema import Attribute, Entity, Key, Pattern, Schema

__all__ = [
    "Attribute",
    "Entity",
    "Finding",
    "InputError",
    "Key",
    "Pattern",
    "Plan",
    "Schema",
    "SchemaError",
    "load",
    "plan",
]

_HOMES = {
    "Finding": "base.findings",
    "InputError": "base.errors",
    "Plan": "compiler",
    "SchemaError": "base.findings",
    "load": "loader",
    "plan": "project",
}


def __getattr__(name: str) -> "Any":
    # Lazy, so that `singletable.keys` loads nothing but the standard library.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'schema')}"), name)
