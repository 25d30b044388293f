"""The part of this package that runs inside a function, as the files of a Lambda layer."""

import re
from pathlib import Path

from singletable.base.errors import InputError

OLDEST_PYTHON = (3, 11)
DESCRIPTION = "singletable's key builder and typed client"

_SOURCES = (
    "__init__.py",
    *(f"base/{name}.py" for name in ("__init__", "caching", "errors", "files", "findings")),
    *(f"{package}/**/*.py" for package in ("client", "keys", "lock", "model", "regex")),
)


def layer_files() -> dict[str, str]:
    """Each file's text by its path in the layer. Bytecode is left out, since it differs from machine to machine."""
    package = Path(__file__).parent
    paths = {path.relative_to(package).as_posix() for pattern in _SOURCES for path in package.glob(pattern)}
    return {f"python/singletable/{path}": (package / path).read_text(encoding="utf-8") for path in sorted(paths)}


def takes_layer(runtime: str) -> bool:
    """Whether a Lambda runtime, such as `python3.13`, is Python. Raises InputError for one that is too old."""
    version = re.fullmatch(r"python(\d+)\.(\d+)", runtime)
    if version and tuple(map(int, version.groups())) < OLDEST_PYTHON:
        oldest = ".".join(map(str, OLDEST_PYTHON))
        raise InputError(f"singletable's layer needs Python {oldest} or later, and the function has {runtime}")
    return version is not None
