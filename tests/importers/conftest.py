import subprocess

import pytest

from tests.importers.support import NODE_MODULES


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working directory: an empty Node project that has tsx and the libraries."""
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def only_node(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("bin")
    (folder / "node").symlink_to(subprocess.check_output(["node", "-p", "process.execPath"], text=True).strip())
    monkeypatch.setenv("PATH", str(folder))


@pytest.fixture
def plain_project(tmp_path, monkeypatch, only_node):
    """A project without tsx, in which Node starts much sooner."""
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules/electrodb").symlink_to(NODE_MODULES / "electrodb")
    monkeypatch.chdir(tmp_path)
    return tmp_path
