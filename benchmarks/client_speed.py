"""The typed client against boto3's serializer and three other libraries, and its cold start against `import boto3`."""

import compileall
import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks._tools import ROOT, cold_seconds, environment, least
from benchmarks.schemas import realistic_schema
from singletable.compiler import compile_plan
from singletable.generator.module import python_module
from singletable.loader import declare, from_document

PEERS = ("boto3==1.45.11", "pynamodb==6.1.0", "pydynox==1.8.0", "pydynantic==1.0.0")
ORDER = {
    "attributes": {
        "customer_id": "ulid",
        "order_id": "ulid",
        "store": "id",
        "status": {"enum": ["pending", "paid", "shipped"]},
        "email": "email",
        "name": "string",
        "note": "optional string",
        "quantity": "integer",
        "points": "integer",
        "total": "number",
        "is_gift": "boolean",
        "placed_at": "timestamp",
        "tags": "list",
        "address": "map",
    },
    "key": {"partition": "CUSTOMER#{customer_id}", "sort": "ORDER#{order_id}"},
    "patterns": {
        "of_customer": {"by": ["customer_id"], "collection": "account"},
        "in_store": {"by": ["store"], "key": {"partition": "STORE#{store}", "sort": "{status}#{order_id}"}},
    },
}
CUSTOMER = {
    "attributes": {"customer_id": "ulid"},
    "key": {"partition": "CUSTOMER#{customer_id}", "sort": "PROFILE"},
    "patterns": {"own": {"by": ["customer_id"], "collection": "account"}},
}
FIRST_CALL = "large.Client('table').decode({'dynamodb': {'Keys': {}}})"


def main() -> None:
    compileall.compile_dir(ROOT / "singletable", quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        _write_module(Path(folder, "orders.py"), {"entities": {"Order": ORDER, "Customer": CUSTOMER}})
        _write_module(Path(folder, "large.py"), realistic_schema(100))
        compileall.compile_dir(folder, quiet=1)
        # The client needs only the standard library, so it runs beside its peers, in their process.
        path = os.pathsep.join([str(ROOT), folder])
        command = [environment("peers", *PEERS), "-m", "benchmarks._client_peers"]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=True)

        print("A cold start with 100 entities against `import boto3`")
        load = f"import sys; sys.path.append({folder!r}); import large"
        uncompiled = load.replace("import large", "sys.dont_write_bytecode = True; import uncompiled")
        shutil.copy(Path(folder, "large.py"), Path(folder, "uncompiled.py"))
        for label, statement in (
            ("importing the module (target: at most 0.25)", load),
            ("and loading the client's logic and the lock, as the first call does", f"{load}; {FIRST_CALL}"),
            ("importing a module that was shipped without its bytecode", uncompiled),
        ):
            ours, theirs = least(partial(cold_seconds, statement), partial(cold_seconds, "import boto3"))
            print(f"  {ours / theirs:.2f}  {label} ({ours * 1e3:.1f} against {theirs * 1e3:.1f} ms)", flush=True)


def _write_module(path: Path, schema: dict[str, Any]) -> None:
    plan = compile_plan(declare(from_document(schema)))
    path.write_text(python_module(plan.declaration, plan.lock), encoding="utf-8")
