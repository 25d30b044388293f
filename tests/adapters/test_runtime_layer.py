"""The layer holds what runs in a function, and nothing else."""

import ast
import os
import subprocess
import sys

import pytest

import singletable
from singletable.runtime_layer import layer_files, takes_layer
from tests.adapters.schemas import ROOT

FORGE = ROOT / "examples/forge"
PROGRAM = """
import importlib, pathlib, sys
layer, forge = map(pathlib.Path, sys.argv[1:])
sys.path[:0] = [str(layer), str(forge)]
from service.db import Client, User
from singletable.keys import Keys

user = {"user_id": "00000000-0000-4000-8000-000000000000", "login": "Ann", "email": "ann@example.com"}

class Recorder:
    def transact_write_items(self, TransactItems, **_):
        print(len(TransactItems), "items")
        return {}

Client("forge", client=Recorder()).user.create(User(**user))
print(Keys.load(forge / "forge.lock.json").key("User", {"user_id": user["user_id"]})["sk"])
for path in layer.rglob("*.py"):
    importlib.import_module(".".join(path.relative_to(layer).with_suffix("").parts).removesuffix(".__init__"))
"""


def test_the_client_and_keys_run_from_the_layer_alone(tmp_path):
    for name, text in layer_files().items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    command = [sys.executable, "-I", "-S", "-B", "-c", PROGRAM, tmp_path / "python", FORGE]
    done = subprocess.run(command, env=os.environ, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["3 items", "USER"], done.stderr


def imports_of(node):
    """Those inside functions too, but not those for type checkers."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield node.module
        names = (f"{node.module}.{alias.name}" for alias in node.names)
        yield from (name for name in names if (ROOT / f"{name.replace('.', '/')}.py").exists())
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports_of(child)


def test_every_lazy_import_is_in_the_layer_or_in_lambda():
    files = layer_files()
    modules = {name[len("python/") : -len(".py")].replace("/", ".").removesuffix(".__init__") for name in files}
    imported = {name for text in files.values() for name in imports_of(ast.parse(text))}
    assert {name for name in imported - modules if name.split(".")[0] not in sys.stdlib_module_names} == {"boto3"}
    assert {name.split(".")[1] for name in modules - {"singletable"}} == {
        "base",
        "client",
        "keys",
        "lock",
        "model",
        "regex",
    }


def test_only_a_recent_python_takes_it():
    runtimes = ("python3.11", "python3.14", "nodejs22.x", "FROM_IMAGE")
    assert [takes_layer(runtime) for runtime in runtimes] == [True, True, False, False]
    with pytest.raises(singletable.InputError, match=r"3\.11 or later, and the function has python3\.9"):
        takes_layer("python3.9")
