import os

import boto3
import pytest

from singletable.project import Project
from tests.adapters import rollout
from tests.adapters.schemas import SHOP

# CDK's own template validator is most of a small synthesis. The runs of the real CLI turn it on again.
os.environ["CDK_VALIDATION"] = "false"


@pytest.fixture
def write_schema(tmp_path):
    def write(text, name="shop"):
        path = tmp_path / f"{name}.yaml"
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def shop(write_schema):
    return write_schema(SHOP)


@pytest.fixture
def locked_shop(shop):
    Project.open(shop).accept()
    return shop


@pytest.fixture(scope="session")
def commits(tmp_path_factory):
    return rollout.commits(tmp_path_factory.mktemp("commits"))


@pytest.fixture
def client(dynamodb):
    """A low-level client on moto."""
    return boto3.client("dynamodb")
