"""A whole `singletable backfill` process beside a plain scan-and-update loop, at 10 ms a request."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import boto3

from benchmarks._slow_dynamodb import Table, serve
from singletable.client.wire import wire_item
from singletable.project import Project

DELAY = 0.010
ITEMS = 10_000
LOOP_ITEMS = 1_000
"""The loop keeps one pace, and would take minutes over all the items."""

SCHEMA = """\
entities:
  Order:
    attributes: {order_id: id, store: id, note: string}
    key: {partition: "ORDER#{order_id}", sort: ORDER}
    patterns:
      of_store: {key: {partition: "STORE#{store}", sort: "ORDER#{order_id}"}}
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        schema = Path(folder, "shop.yaml")
        schema.write_text(SCHEMA, encoding="utf-8")
        shape = {"TableName": "shop", **Project.open(schema).accept().table.to_create_table()}
        command = [sys.executable, "-m", "singletable", "backfill", str(schema), "--table", "shop"]
        loop = _items_a_second(shape, LOOP_ITEMS, _plain_loop)
        ours = _items_a_second(shape, ITEMS, lambda: subprocess.run(command, cwd=folder, check=True))
    print(f"plain loop, {LOOP_ITEMS:,} items: {loop:,.0f} items a second")
    print(f"backfill, {ITEMS:,} items, start-up included: {ours:,.0f} items a second")
    print(f"ratio: {ours / loop:.1f} (the aim is at least 5)")


def _items_a_second(shape: dict[str, Any], count: int, work: Callable[[], object]) -> float:
    items = [
        wire_item({"pk": f"ORDER#{n}", "sk": "ORDER", "order_id": str(n), "store": f"s{n % 50}", "note": "x" * 200})
        for n in range(count)
    ]
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=(Table(shape, items), DELAY, theirs), daemon=True)
    server.start()
    try:
        with mock.patch.dict(os.environ, _loopback(ours.recv()), clear=True):
            started = time.perf_counter()
            work()
            seconds = time.perf_counter() - started
            updated = boto3.Session().client("dynamodb").describe_table(TableName="shop")["Table"]["ItemCount"]
    finally:
        server.terminate()
    assert updated == count, f"{updated} of {count} items were updated"
    return count / seconds


def _loopback(port: int) -> dict[str, str]:
    """This environment, with no way to reach AWS."""
    return {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "benchmark",
        "AWS_SECRET_ACCESS_KEY": "benchmark",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def _plain_loop() -> None:
    table = boto3.Session().resource("dynamodb").Table("shop")
    start: dict[str, Any] | None = {}
    while start is not None:
        page = table.scan(**start)
        for item in page["Items"]:
            table.update_item(
                Key={"pk": item["pk"], "sk": item["sk"]},
                UpdateExpression="SET gsi1pk = :partition, gsi1sk = :sort",
                ExpressionAttributeValues={":partition": f"STORE#{item['store']!s}", ":sort": item["pk"]},
            )
        start = {"ExclusiveStartKey": page["LastEvaluatedKey"]} if "LastEvaluatedKey" in page else None
