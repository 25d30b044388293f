"""A generator module for the `update` action of AWS's Bulk Executor, which runs on Glue.

That tool imports one module out of a zip file, where nothing else of ours is installed. So the module carries the lock
and the key builder's own source, under a package name of its own that no installed release can be mistaken for.
"""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from singletable.lock import lock_text
from singletable.model.lock import Lock

_ROOT = Path(__file__).parents[1]
_ENTRY_POINTS = ("keys", "lock", "live.scope")

_HEAD = '''\
"""Written by `singletable export bulk-executor`, for one step of one lock. Export it again for any other.

Save it under server/src/python_modules/update/ in Bulk Executor, run `./bulk bootstrap`, and then
`./bulk update --table NAME --generator THIS_FILE`. That tool skips an item that changed while it ran, and this module
skips one that it cannot repair, so follow it with `singletable migrate run` or `singletable audit`.

It adds missing keys. It changes a stored key only where the step is about that key, or _REWRITE names the entity.
"""

import functools
import importlib
import importlib.util
import sys


def generate(item):
    """The arguments of a conditional update_item, or nothing where the item is to be left alone."""
    keys, scope = _prepared()
    return scope.repair(keys, item, keys.inspect(item)) or {}


@functools.cache
def _prepared():
    sys.meta_path.append(_Embedded())
    lock = importlib.import_module(_PACKAGE + ".lock").parse_lock(_LOCK)
    keys = importlib.import_module(_PACKAGE + ".keys").Keys(lock.layout)
    return keys, importlib.import_module(_PACKAGE + ".live.scope").scope_of(lock, _REWRITE)


class _Embedded:
    """Imports the modules below."""

    def find_spec(self, name, path=None, target=None):
        if name.partition(".")[0] == _PACKAGE and name.partition(".")[2] in _SOURCES:
            return importlib.util.spec_from_loader(name, self, is_package=True)
        return None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        source = _SOURCES[module.__name__.partition(".")[2]]
        exec(compile(source, module.__name__, "exec"), vars(module))

'''


def generator_module(lock: Lock, rewrite: Iterable[str] = ()) -> str:
    sources = _sources()
    package = f"_singletable_{hashlib.sha256(repr(sources).encode()).hexdigest()[:12]}"
    entries = [
        f"    {name!r}: {_literal(re.sub(r'(?m)^( *from )singletable', lambda found: found[1] + package, text), 8)},"
        for name, text in sources.items()
    ]
    constants = [
        f"_REWRITE = {sorted(rewrite)!a}",
        f"_PACKAGE = {package!r}",
        f"_LOCK = {_literal(lock_text(lock), 4)}",
        "_SOURCES = {",
        *entries,
        "}",
    ]
    return "\n".join([_HEAD, *constants, ""])


def _literal(text: str, indent: int) -> str:
    """A line of ASCII for each line, so that any name stays text and the file can be read in a review."""
    lines = [f"{' ' * indent}{line!a}" for line in text.splitlines(keepends=True) or [""]]
    return "\n".join(["(", *lines, " " * (indent - 4) + ")"])


def _sources() -> dict[str, str]:
    """The entry points and all that they import, by their names within the package."""
    sources, wanted = {"": ""}, list(_ENTRY_POINTS)
    while wanted:
        name = wanted.pop()
        if name not in sources and (path := _file_of(name)):
            sources[name] = path.read_text(encoding="utf-8")
            wanted += [name.rpartition(".")[0], *_imports(sources[name])]
    return dict(sorted(sources.items()))


def _file_of(name: str) -> Path | None:
    stem = _ROOT.joinpath(*name.split("."))
    # By the folder's listing: where case is ignored, the class `Query` would pass for the module `query`.
    paths = (path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file())
    return next((path for path in paths if stem.name in {entry.stem for entry in stem.parent.iterdir()}), None)


def _imports(source: str) -> Iterator[str]:
    """The modules that a source may import: in `from a import b`, `b` may be one."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module and node.module.partition(".")[0] == "singletable":
            module = node.module.partition(".")[2]
            yield from (module, *(f"{module}.{alias.name}".lstrip(".") for alias in node.names))
