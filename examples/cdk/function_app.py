"""A Lambda function that uses the SaaS table through `Keys`.

cdk synth --app "python examples/cdk/function_app.py"
"""

import shutil
import tempfile
from pathlib import Path
from typing import cast

from aws_cdk import Acknowledgment, App, CfnResource, Stack, Validations
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_logs as logs
from cdk_nag import AwsSolutionsChecks
from constructs import Construct

import singletable
from constructs_singletable import SingleTable

HERE = Path(__file__).parent
SAAS = HERE.parent / "saas"


class UsersStack(Stack):
    def __init__(self, scope: Construct, id: str) -> None:
        super().__init__(scope, id)
        table = SingleTable(self, "App", schema=SAAS / "saas.yaml")
        log_group = logs.LogGroup(self, "Logs")
        role = iam.Role(self, "Role", assumed_by=iam.ServicePrincipal("lambda.amazonaws.com"))
        log_group.grant_write(role)
        table.grant_read_write_data(role)

        # CDK copies the folder when the function is made, so it need not outlive this block.
        with tempfile.TemporaryDirectory() as folder:
            lambda_.Function(
                self,
                "Users",
                runtime=lambda_.Runtime.PYTHON_3_14,
                handler="handler.handle",
                code=lambda_.Code.from_asset(package(Path(folder))),
                environment={"TABLE_NAME": table.table_name},
                role=role,
                log_group=log_group,
            )

        logical_id = self.get_logical_id(cast(CfnResource, table.node.default_child))
        indexes = f"Resource::<{logical_id}.Arn>/index/*"
        Validations.of(role).acknowledge(
            Acknowledgment(id=f"AwsSolutions-IAM5[{indexes}]", reason="The lock decides which GSI a pattern reads.")
        )


def package(folder: Path) -> str:
    """The key builder needs only the standard library, so a copy of its source does: no pip and no Docker."""
    shutil.copy(HERE / "users" / "handler.py", folder)
    shutil.copy(SAAS / "saas.lock.json", folder)
    library = Path(singletable.__file__).parent
    shutil.copytree(library, folder / "singletable", ignore=shutil.ignore_patterns("__pycache__"))
    return str(folder)


app = App()
UsersStack(app, "SaasUsers")
Validations.of(app).add_plugins(AwsSolutionsChecks(app))
app.synth()
