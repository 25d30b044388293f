"""The real CDK CLI deploys the example service to ministack, where its functions run from the layer."""

import json
import shlex
import sys
import time

from tests.deploy.emulator import ROOT

LAYER, FUNCTION = "AWS::Lambda::LayerVersion", "AWS::Lambda::Function"

# The example's own app. Its consumer also says what it was sent, and where it found singletable.
APP = """
import runpy, shutil, sys
shutil.copytree(sys.argv[1], "forge", ignore=shutil.ignore_patterns("__pycache__", "cdk.out"))
with open("forge/service/notifier.py", "a") as notifier:
    notifier.write('''

def handle(event, context, handle=handle):
    import boto3, singletable
    for record in event["Records"]:
        seen = {"key": record["dynamodb"]["Keys"]["sk"]["S"], "from": singletable.__file__}
        item = {"id": record["eventID"], "event": record["eventName"], **seen}
        boto3.resource("dynamodb").Table("forge-seen").put_item(Item=item)
    handle(event, context)
''')
runpy.run_path("forge/app.py")
"""


def test_the_service_runs_from_the_layer_and_its_consumer_gets_only_issues(ministack, tmp_path):
    dynamodb, functions = ministack.client("dynamodb"), ministack.client("lambda")
    dynamodb.create_table(
        TableName="forge-seen",
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
    (tmp_path / "watched.py").write_text(APP)
    app = ["env", "CDK_VALIDATION=false", sys.executable, "watched.py", str(ROOT / "examples/forge")]
    done = ministack.deploy(shlex.join(app), cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    resources = ministack.client("cloudformation").describe_stack_resources(StackName="Forge")["StackResources"]
    assert [one["ResourceType"] for one in resources].count(LAYER) == 1
    [api] = [one for one in resources if one["ResourceType"] == FUNCTION and one["LogicalResourceId"].startswith("Api")]

    def send(request, token="", **body):
        method, path = request.split()
        event = {"requestContext": {"http": {"method": method}}, "rawPath": path, "body": json.dumps(body)}
        event["headers"] = {"authorization": f"Bearer {token}"}
        answer = json.load(
            functions.invoke(FunctionName=api["PhysicalResourceId"], Payload=json.dumps(event))["Payload"]
        )
        assert answer.get("statusCode") == 200, answer
        return json.loads(answer["body"])

    ann = send("POST /users", login="ann", email="ann@example.com")["token"]
    send("POST /repos/ann", ann, name="tool")
    send("POST /repos/ann/tool/issues", ann, title="Typo")
    send("PUT /repos/ann/tool/star", ann)
    [issue] = send("GET /repos/ann/tool/issues")["items"]
    send("PATCH /repos/ann/tool/issues/1", ann, state="closed", revision=issue["revision"])

    deadline = time.monotonic() + 120
    while not (inbox := send("GET /user/notifications", ann)) and time.monotonic() < deadline:
        time.sleep(0.3)
    assert inbox == ["#1 Typo is now closed"]
    seen = dynamodb.scan(TableName="forge-seen")["Items"]
    assert sorted((one["event"]["S"], one["key"]["S"]) for one in seen) == [
        ("INSERT", "ISSUE#00000001"),
        ("MODIFY", "ISSUE#00000001"),
    ]
    assert all(one["from"]["S"].endswith("/python/singletable/__init__.py") for one in seen), seen
