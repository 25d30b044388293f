import pytest

from tests.importers.support import NODE_MODULES


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working directory: an empty Node project that has tsx and the libraries."""
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)
    monkeypatch.chdir(tmp_path)
    return tmp_path
