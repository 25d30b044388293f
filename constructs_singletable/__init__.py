"""CDK constructs whose keys and indexes come from a schema, and checks for tables that you define yourself."""

from importlib.util import find_spec

if not all(map(find_spec, ("aws_cdk", "cdk_nag", "constructs"))):
    raise ModuleNotFoundError("constructs_singletable needs the AWS CDK and cdk-nag: install 'singletable[cdk]'")

from constructs_singletable.enforce import enforce_schema
from constructs_singletable.nag_pack import SingleTableChecks
from constructs_singletable.pipeline_steps import MigrateStep, PreflightStep
from constructs_singletable.table_v1 import SingleTableV1
from constructs_singletable.table_v2 import SingleTable

__all__ = ["MigrateStep", "PreflightStep", "SingleTable", "SingleTableChecks", "SingleTableV1", "enforce_schema"]
