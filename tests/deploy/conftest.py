import os

import pytest

from tests.deploy.emulator import MINISTACK, bootstrapped

# CDK's own template validator is most of a small synthesis.
os.environ["CDK_VALIDATION"] = "false"


@pytest.fixture(scope="session")
def _bootstrapped(tmp_path_factory):
    if not MINISTACK.exists():
        pytest.fail("ministack is not installed: run `make .venv-ministack/installed`")
    with bootstrapped(tmp_path_factory.mktemp("ministack")) as emulator:
        yield emulator


@pytest.fixture
def ministack(_bootstrapped, monkeypatch):
    """An `Emulator`, to which this process's SDK calls go too. Tests share it, so each names its stacks its own way."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", _bootstrapped.url)
    return _bootstrapped
