from types import SimpleNamespace

import boto3
import pytest

from tests.client.modules import SHOP, Intercepted, module_of, source_of
from tests.support.tables import create_table


@pytest.fixture(scope="session")
def shop():
    return module_of(source_of(SHOP))


@pytest.fixture(scope="session")
def low_level(moto_url):
    return boto3.client("dynamodb", endpoint_url=moto_url)


@pytest.fixture
def connect(dynamodb, low_level):
    """For a module: a new table, a client whose requests pass through `wire`, and an `other` that is independent."""

    def connected(module):
        entities = module._SCHEMA.entities
        table, wire = create_table(dynamodb, entities.layout), Intercepted(low_level)
        db, other = (module.Client(table.name, client=client) for client in (wire, low_level))
        return SimpleNamespace(db=db, other=other, wire=wire, table=table, keys=entities.keys)

    return connected


@pytest.fixture
def at(connect, shop):
    return connect(shop)
