"""ministack on loopback, and the real CDK CLI pointed at it."""

import contextlib
import os
import socket
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import boto3

ROOT = Path(__file__).parents[2]
MINISTACK = ROOT / ".venv-ministack/bin/ministack"
ACCOUNT, REGION = "000000000000", "us-east-1"


class Emulator(NamedTuple):
    """A running ministack. `environment` points any process at it, and at nothing else."""

    url: str
    folder: Path
    environment: dict

    def client(self, service):
        return boto3.client(service, endpoint_url=self.url, region_name=REGION)

    def cdk(self, *arguments, cwd=None):
        """The CLI's exit status, and both of its streams in `stdout`."""
        command = [ROOT / "node_modules/.bin/cdk", *arguments, "--no-notices"]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(
            command, cwd=cwd or self.folder, env=self.environment, text=True, timeout=600, check=False, **streams
        )

    def deploy(self, app, cwd=None):
        """`app` is a synthesized assembly's folder, or a command. A change set would only add to the wait.

        Give a GlobalTable a name: ministack replaces one that has none at every update.
        """
        done = self.cdk("deploy", "--all", "--app", app, "--method=direct", "--require-approval=never", cwd=cwd)
        self._tag_global_tables()
        return done

    def _tag_global_tables(self):
        """ministack drops their tags, so they are set here from what each stack has deployed."""
        stacks, dynamodb = self.client("cloudformation"), self.client("dynamodb")
        for stack in stacks.describe_stacks()["Stacks"]:
            if stack["StackStatus"] in ("CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE"):
                template = stacks.get_template(StackName=stack["StackId"])["TemplateBody"]
                for resource in template["Resources"].values() if isinstance(template, dict) else ():
                    if resource["Type"] == "AWS::DynamoDB::GlobalTable":
                        table = dynamodb.describe_table(TableName=resource["Properties"]["TableName"])["Table"]
                        tags = resource["Properties"]["Replicas"][-1]["Tags"]
                        dynamodb.tag_resource(ResourceArn=table["TableArn"], Tags=tags)

    def stack(self, name):
        return self.client("cloudformation").describe_stacks(StackName=name)["Stacks"][0]

    def outputs(self, name):
        return {output["OutputKey"]: output["OutputValue"] for output in self.stack(name)["Outputs"]}


@contextlib.contextmanager
def bootstrapped(folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    emulator = Emulator(f"http://127.0.0.1:{port}", folder, _environment(folder, port))
    log = folder / "ministack.log"
    with log.open("w") as out:
        server = subprocess.Popen([MINISTACK], cwd=folder, env=emulator.environment, stdout=out, stderr=out)
    try:
        while not _listens(port):
            assert server.poll() is None, log.read_text()
            time.sleep(0.1)
        done = emulator.cdk("bootstrap", f"aws://{ACCOUNT}/{REGION}")
        assert done.returncode == 0, done.stdout
        yield emulator
    finally:
        server.terminate()
        server.wait()


def _environment(folder, port):
    url = f"http://127.0.0.1:{port}"
    return {
        "PATH": os.environ["PATH"],
        **dict.fromkeys(("HOME", "TMPDIR", "CDK_HOME"), str(folder)),
        **dict.fromkeys(("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"), url),
        **dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "testing"),
        **dict.fromkeys(("AWS_REGION", "AWS_DEFAULT_REGION"), REGION),
        **dict.fromkeys(
            ("AWS_EC2_METADATA_DISABLED", "CDK_DISABLE_CLI_TELEMETRY", "CDK_DISABLE_VERSION_CHECK"), "true"
        ),
        "JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION": "20",
        "NO_COLOR": "1",
        **dict.fromkeys(("BIND_HOST", "MINISTACK_HOST"), "127.0.0.1"),
        "GATEWAY_PORT": str(port),
        **dict.fromkeys(("IOT_MTLS_ENABLED", "SFTP_ENABLED"), "0"),
        # Otherwise it would remove other ministacks' containers from the machine's Docker.
        "DOCKER_HOST": f"unix://{folder}/no-docker.sock",
    }


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
