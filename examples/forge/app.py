"""The service's stack: the table, the API behind a function URL, and the consumer of the table's stream."""

from pathlib import Path

from aws_cdk import App, CfnOutput, Duration, Stack
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_lambda as lambda_
from aws_cdk.aws_lambda_event_sources import DynamoEventSource
from constructs import Construct

from constructs_singletable import SingleTable

HERE = Path(__file__).parent


class ForgeStack(Stack):
    def __init__(self, scope: Construct, id: str) -> None:
        super().__init__(scope, id)
        table = SingleTable(
            self,
            "Table",
            schema=HERE / "forge.yaml",
            table_name="forge",
            dynamo_stream=dynamodb.StreamViewType.NEW_AND_OLD_IMAGES,
        )

        api = self.function("Api", "service.api.handle")
        table.connect(
            api,
            read=[
                "account",
                "Issue.in_state",
                "Membership",
                "Notification.inbox",
                "Repository",
                "Repository.of_owner",
                "Session",
                "Session.of_user",
                "Star.of_user",
            ],
            write=["Issue", "Membership", "Organization", "Repository", "Session", "Star", "User"],
        )
        CfnOutput(self, "Url", value=api.add_function_url(auth_type=lambda_.FunctionUrlAuthType.NONE).url)

        notifier = self.function("Notifier", "service.notifier.handle")
        table.connect(notifier, write=["Notification"])
        notifier.add_event_source(
            DynamoEventSource(
                table,
                filters=table.stream_filters("Issue"),
                starting_position=lambda_.StartingPosition.TRIM_HORIZON,
                retry_attempts=10,
            )
        )

    def function(self, id: str, handler: str) -> lambda_.Function:
        return lambda_.Function(
            self,
            id,
            runtime=lambda_.Runtime("python3.14", lambda_.RuntimeFamily.PYTHON),
            handler=handler,
            code=lambda_.Code.from_asset(str(HERE), exclude=["*", ".*", "!service", "!service/*.py"]),
            memory_size=512,
            timeout=Duration.seconds(30),
        )


app = App()
ForgeStack(app, "Forge")
app.synth()
