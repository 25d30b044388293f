"""What the folder of each library in `model/libraries.py` provides, as `IMPORTER`.

The folder also has an `extract.mjs`, which finds the library's models in a project's modules.
"""

import importlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from singletable.base.findings import Finding
from singletable.importers.models import ImportedKey, Models
from singletable.model.access_pattern import WrittenKey, WrittenPart
from singletable.model.attribute import Attribute
from singletable.model.declaration import DeclaredEntity
from singletable.model.table import Index


class Importer(NamedTuple):
    """A source of entities: how to read one library's models, and how that library writes keys."""

    read: Callable[[Any], Models]
    """Reads the models' JSON."""
    exports: str
    """What a project's module must export, for messages."""
    combine: Callable[[list[dict[str, Any]]], dict[str, Any]]
    """Makes the models' JSON from what was extracted for one table."""
    check: Callable[[ImportedKey], Iterable[Finding]]
    """Finds the ways in which the library writes an index key wrongly."""
    add_sort_key: Callable[[WrittenKey, DeclaredEntity], WrittenKey]
    """Gives the key that the library writes once its index has a constant sort key."""
    describe_move: Callable[[str, str, Index, Index], str]
    """Says how to edit a model so that an entity's pattern moves from one index to another."""
    blank_parts: Callable[[WrittenKey, Mapping[str, Attribute]], list[WrittenPart]] = lambda _key, _attributes: []
    """Gives the halves of a key that are written even without their values."""


def importer_for(library: str) -> Importer:
    importer: Importer = importlib.import_module(f"singletable.importers.{library}").IMPORTER
    return importer


def unread_help(library: str) -> str:
    return f"add a module to `import {library}` that calls the factory, with any client and table name"
