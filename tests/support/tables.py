"""Tables on an emulator, from a layout."""

import itertools
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import boto3
import pytest

DYNALITE = Path(__file__).parents[2] / "node_modules" / "dynalite"
_numbers = itertools.count()


def create_table(dynamodb, layout):
    table = dynamodb.create_table(
        TableName=f"table{next(_numbers)}", BillingMode="PAY_PER_REQUEST", **layout.table.to_create_table()
    )
    table.meta.client.get_waiter("table_exists").wait(TableName=table.name, WaiterConfig={"Delay": 0.02})
    return table


@contextmanager
def dynalite():
    """A boto3 resource on a dynalite of its own, on loopback."""
    if not DYNALITE.is_dir() or not shutil.which("node"):
        pytest.skip("dynalite is not installed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = ["node", DYNALITE / "cli.js", "--host", "127.0.0.1", "--port", str(port), "--createTableMs", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while not _listens(port):
                assert server.poll() is None, "dynalite did not start"
                time.sleep(0.05)
            yield boto3.resource("dynamodb", endpoint_url=f"http://127.0.0.1:{port}")
        finally:
            server.terminate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
