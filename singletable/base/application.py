"""Tells an application's own code from its libraries', and imports it as it now stands on disk."""

import importlib
import sys
import sysconfig
import traceback
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType

_PACKAGE = Path(__file__).resolve().parents[1]


@cache
def is_application_file(file: str) -> bool:
    path = Path(file).resolve()
    if file.startswith("<") or not {"site-packages", "dist-packages"}.isdisjoint(path.parts):
        return False
    ours = [_PACKAGE.with_name(prefix + _PACKAGE.name) for prefix in ("", "constructs_", "pulumi_")]
    return not any(map(path.is_relative_to, (*ours, Path(sysconfig.get_path("stdlib")).resolve())))


def failure_text(error: BaseException) -> tuple[str | None, str]:
    """The application's last file and line in a traceback, and the error on one line."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_application_file(frame.filename)]
    where = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else None
    if isinstance(error, SyntaxError):
        where = f"{error.filename}:{error.lineno}"
    return where, f"{type(error).__name__}: {' '.join(str(error).split())}"


class _SourceLoader(SourceFileLoader):
    """A loader that ignores bytecode, which misses an edit of equal size within one second."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


class _SourceFinder:
    """A finder that gives the application's modules a `_SourceLoader`."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader and is_application_file(spec.origin):
            spec.loader = _SourceLoader(name, spec.origin)
            return spec
        return None


@contextmanager
def fresh_imports(folders: Sequence[Path], packages: Collection[str] = ()) -> Iterator[None]:
    """Inside it, the application's modules in these folders or packages run anew. Afterwards the old ones are back."""
    roots = [folder.resolve() for folder in folders]

    def is_own(name: str, module: object) -> bool:
        names = getattr(module, "__dict__", {})
        file, top = names.get("__file__"), name.partition(".")[0]
        if not isinstance(file, str):  # A package without `__init__.py` has no file.
            folders = (root.joinpath(*name.split(".")) for root in roots)
            return "__path__" in names and (top in packages or any(folder.is_dir() for folder in folders))
        if name == "__main__" or not file.endswith(".py") or not is_application_file(file):
            return False
        return top in packages or any(map(Path(file).resolve().is_relative_to, roots))

    def take_out() -> dict[str, object]:
        return {name: sys.modules.pop(name) for name, module in list(sys.modules.items()) if is_own(name, module)}

    search_path, finder, hidden = sys.path[:], _SourceFinder(), take_out()
    sys.path[:0] = map(str, roots)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
    importlib.invalidate_caches()
    try:
        # What they print must not end up inside a command's JSON.
        with redirect_stdout(sys.stderr):
            yield
    finally:
        take_out()
        sys.meta_path.remove(finder)
        sys.path[:] = search_path
        sys.modules.update(hidden)  # type: ignore[arg-type]
