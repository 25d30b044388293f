"""Keeps every SDK on loopback, and gives tests a moto server and the corpus."""

import logging
import os
import threading
from pathlib import Path

import pytest

from singletable.synthesis import PIPELINE_VARIABLES
from tests.support.ids import readable_id

# Set on import, before any SDK reads them. Until a test starts a server, the endpoint is a closed loopback port.
os.environ.update(
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    CDK_DISABLE_CLI_TELEMETRY="true",
    CDK_DISABLE_VERSION_CHECK="true",
    JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION="20",
)
# In a pipeline a missing lock is an error. Tests of that set it themselves.
for name in (*PIPELINE_VARIABLES, "AWS_PROFILE", "AWS_ENDPOINT_URL_DYNAMODB", "AWS_SESSION_TOKEN"):
    os.environ.pop(name, None)

CORPUS = Path(__file__).parents[2] / "shared" / "corpus"


def pytest_make_parametrize_id(val):
    return readable_id(val)


@pytest.fixture(scope="session")
def corpus():
    if not CORPUS.is_dir():
        pytest.skip("../shared/corpus is absent")
    return CORPUS


@pytest.fixture(scope="session")
def moto_url():
    from moto.server import DomainDispatcherApplication, create_backend_app
    from werkzeug.serving import make_server

    moto, turn = DomainDispatcherApplication(create_backend_app), threading.Lock()

    def one_at_a_time(environ, start_response):
        # DynamoDB checks a condition and writes in one step. moto's threads do not.
        with turn:
            return list(moto(environ, start_response))

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, one_at_a_time, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()


@pytest.fixture
def dynamodb(moto_url, monkeypatch):
    """A boto3 resource on moto, whose tables are deleted afterwards. Subprocesses inherit the endpoint."""
    import boto3

    monkeypatch.setenv("AWS_ENDPOINT_URL", moto_url)
    resource = boto3.resource("dynamodb")
    yield resource
    for table in resource.tables.all():
        table.delete()
