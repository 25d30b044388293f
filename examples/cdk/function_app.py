"""A Lambda function that uses the SaaS table through `Keys`.

cdk synth --app "python examples/cdk/function_app.py"
"""

import shutil
import tempfile
from pathlib import Path

from aws_cdk import App, Stack, Validations
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_logs as logs
from cdk_nag import AwsSolutionsChecks
from constructs import Construct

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

        # CDK copies the folder when the function is made, so it need not outlive this block.
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(HERE / "users" / "handler.py", folder)
            shutil.copy(SAAS / "saas.lock.json", folder)
            function = lambda_.Function(
                self,
                "Users",
                runtime=lambda_.Runtime.PYTHON_3_14,
                handler="handler.handle",
                code=lambda_.Code.from_asset(folder),
                role=role,
                log_group=log_group,
            )
        table.connect(function, read=["User.in_tenant", "User.by_email"], write=["User"])


app = App()
UsersStack(app, "SaasUsers")
Validations.of(app).add_plugins(AwsSolutionsChecks(app))
app.synth()
