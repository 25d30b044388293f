import pytest

from singletable.base.aws import Connection
from tests.live.shop import Shop


@pytest.fixture
def shop(tmp_path, monkeypatch, dynamodb):
    monkeypatch.chdir(tmp_path)
    return Shop(tmp_path, dynamodb)


@pytest.fixture
def hook(monkeypatch):
    """`hook(event, handler)` registers a botocore handler on each client that the commands open afterwards."""
    handlers, open_client = [], Connection.client

    def client(self, service, **config):
        opened = open_client(self, service, **config)
        for event, handler in handlers:
            opened.meta.events.register(event, handler)
        return opened

    monkeypatch.setattr(Connection, "client", client)
    return lambda event, handler: handlers.append((event, handler))
