"""CDK constructs whose keys and indexes come from a schema, and checks for tables that you define yourself."""

from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if not all(map(find_spec, ("aws_cdk", "constructs"))):
    raise ModuleNotFoundError("constructs_singletable needs the AWS CDK: install 'singletable[cdk]'")

from constructs_singletable.enforce import enforce_schema
from constructs_singletable.pipeline_steps import MigrateStep, PreflightStep
from constructs_singletable.table_v1 import SingleTableV1
from constructs_singletable.table_v2 import SingleTable

if TYPE_CHECKING:
    from constructs_singletable.nag_pack import SingleTableChecks as SingleTableChecks

__all__ = ["MigrateStep", "PreflightStep", "SingleTable", "SingleTableV1", "enforce_schema"]

if find_spec("cdk_nag") and not version("cdk-nag").startswith(("1.", "2.")):
    __all__ += ["SingleTableChecks"]


def __getattr__(name: str) -> Any:
    # Lazy, since cdk-nag 3 needs a much newer CDK than the constructs do.
    if name != "SingleTableChecks":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name not in __all__:
        raise ModuleNotFoundError("SingleTableChecks needs cdk-nag 3: install 'singletable[nag]'")
    return import_module(f"{__name__}.nag_pack").SingleTableChecks
