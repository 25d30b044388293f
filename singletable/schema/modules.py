"""Gets a Schema object out of a Python file, by running it."""

import runpy
import traceback
from pathlib import Path

from singletable.base.application import failure_text, fresh_imports
from singletable.base.errors import InputError
from singletable.base.findings import SchemaError
from singletable.schema.errors import ErrorCollector, quoted
from singletable.schema.models import Schema


def schema_in_module(path: Path, name: str) -> Schema:
    names = _run(path)
    found = names.get(name)
    if isinstance(found, Schema):
        return found
    if name in names:
        raise InputError(f"{path}:{name} is a {type(found).__name__}, not a singletable.Schema")
    help = ErrorCollector().suggest(name, [other for other, value in names.items() if isinstance(value, Schema)])
    raise InputError(f"{path} defines no {quoted(name)}" + (f"; {help}" if help else ""))


def _run(path: Path) -> dict[str, object]:
    if not path.is_file():
        raise InputError(f"cannot read {path}: no such file")
    # As under `python FILE` and `python -m`, it may import its neighbours and the working directory's packages.
    try:
        with fresh_imports([path.parent, Path.cwd()]):
            return runpy.run_path(str(path))
    except SchemaError:
        raise
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        where = f"{path}:{lines[-1]}" if lines else path
        raise InputError(f"{where}: running it raised {failure_text(error)[1]}") from error
