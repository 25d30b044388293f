"""Finds the class that a `model` names, and the name by which other code imports it."""

import importlib
import re
from functools import reduce
from pathlib import Path
from typing import NamedTuple


class Reference(NamedTuple):
    """A class by its module and its name there. `folders` must be searched to import it."""

    module: str
    name: str
    folders: tuple[Path, ...] = ()
    file: Path | None = None

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"

    def load(self) -> object:
        module = importlib.import_module(self.module)
        if self.file and Path(module.__file__ or "").resolve() != self.file:
            raise ImportError(f"the name {self.module} is taken by {module.__file__ or 'another module'}")
        return reduce(getattr, self.name.split("."), module)


def reference_to(text: str, folder: Path) -> Reference:
    """`folder` is the schema's. Raises ValueError with the reason."""
    where, _, name = text.rpartition(":")
    if not where or not re.fullmatch(r"\w+(\.\w+)*", name):
        raise ValueError("write path/to/models.py:Order or package.module:Order")
    if not where.endswith(".py"):
        return Reference(where, name, (folder, folder / "src", Path.cwd()))
    file = (folder / where.replace("\\", "/")).resolve()
    if not file.is_file():
        raise ValueError(f"there is no file {file}; the path starts at the schema's folder")
    root, module = module_name(file, folder)
    return Reference(module, name, (root, folder, Path.cwd(), file.parent), file)


def module_name(file: Path, folder: Path) -> tuple[Path, str]:
    """Its name in its package. One without `__init__.py` starts at the schema's folder, or at a `src` below that."""
    root, folder = file.parent, folder.resolve()
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    if root == file.parent and root.is_relative_to(folder):
        while root != folder and root.name.isidentifier() and root.name != "src":
            root = root.parent
    parts = file.with_suffix("").relative_to(root).parts
    return root, ".".join(parts[:-1] if parts[-1] == "__init__" else parts)
