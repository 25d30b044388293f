import json
import subprocess
from pathlib import Path

import boto3
import pytest

from singletable.generator.module import python_module
from tests.access.requests import ARN, Recorder
from tests.client.modules import module_of
from tests.support.tables import create_table

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def allows():
    """Whether iam-simulate allows a Request under a Policy, for a principal whose tag `org` has this value."""
    modules = HERE.parents[1] / "node_modules"
    if not modules.is_dir():
        pytest.skip("iam-simulate is not installed: run `make setup`")
    assert (modules / "@cloud-copilot/iam-simulate").is_dir(), "node_modules is out of date: run `npm ci`"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["node", HERE / "evaluator.cjs"], **pipes) as node:

        def decide(policy, request, tag=None):
            context = {"dynamodb:LeadingKeys": list(request.partitions)} if request.partitions else {}
            context |= {} if tag is None else {"aws:PrincipalTag/org": tag}
            resource = f"{ARN}/index/{request.index}" if request.index else ARN
            asked = {"action": f"dynamodb:{request.action}", "resource": resource, "context": context}
            print(json.dumps({"policy": policy.document(ARN), **asked}), file=node.stdin, flush=True)
            answer = json.loads(node.stdout.readline())
            assert answer.keys() == {"decision", "ignored"} and answer["ignored"] == [], answer
            return answer["decision"] == "Allowed"

        yield decide
        node.stdin.close()


@pytest.fixture(scope="session")
def low_level(moto_url):
    return boto3.client("dynamodb", endpoint_url=moto_url)


@pytest.fixture
def recorded(dynamodb, low_level):
    """For a plan: its generated module, a client on a new table, and the Recorder of that client's requests."""

    def connect(plan):
        module, recorder = module_of(python_module(plan.declaration, plan.lock)), Recorder(low_level, plan.table)
        return module, module.Client(create_table(dynamodb, plan.layout).name, client=recorder), recorder

    return connect
