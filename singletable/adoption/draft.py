"""A first schema while it is being made: plain data, the guesses in it, its names, and its file."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from singletable.adoption.existing_table import table_options
from singletable.base.errors import InputError
from singletable.base.files import exclusively, write_atomically
from singletable.documents.document import read_text
from singletable.documents.editing import inline_yaml
from singletable.model.table import Index, Table

_LINE = 110


class Draft:
    """A schema's document, with comments by their place in it.

    `narrowings` has, by entity and attribute, the patterns that its values fit, in case a key needs one.
    `excluded` has the other entities' literals that it must not start with.
    """

    def __init__(self, table: Table, delimiter: str) -> None:
        self.table, self.delimiter = table, delimiter
        self.options = table_options(table) | ({} if delimiter == "#" else {"delimiter": delimiter})
        self.entities: dict[str, dict[str, Any]] = {}
        self.narrowings: dict[str, dict[str, list[str]]] = {}
        self.excluded: dict[tuple[str, str], set[str]] = {}
        self.guesses: dict[tuple[str, ...], str] = {}
        self.remarks: dict[tuple[str, ...], str] = {}

    @property
    def document(self) -> dict[str, Any]:
        entities = {"entities": dict(sorted(self.entities.items()))} if self.entities else {}
        return {"table": self.options, **entities}

    def write(self, path: Path) -> None:
        """Never over another text, since the schema is its owner's from then on."""
        if path.suffix.lower() == ".json":
            text = json.dumps(self.document, indent=2, ensure_ascii=False) + "\n"
        else:
            text = "".join(f"{line}\n" for line in self._lines(self.document, ()))
        path.parent.mkdir(parents=True, exist_ok=True)
        with exclusively(path):
            if not (path.is_file() and read_text(path) == text):
                require_new(path)
                write_atomically(path, text)

    def _lines(self, mapping: dict[str, Any], parent: tuple[str, ...]) -> Iterator[str]:
        indent = "  " * len(parent)
        for name, value in mapping.items():
            place = (*parent, name)
            comment = f"guess: {self.guesses[place]}" if place in self.guesses else self.remarks.get(place, "")
            comment = comment and "  # " + "".join(char if char.isprintable() else "?" for char in comment)
            line = f"{indent}{inline_yaml(name)}: {inline_yaml(value)}"
            is_section = len(place) < 3 or place[-1] in ("attributes", "patterns") or parent[-1] == "patterns"
            if isinstance(value, dict) and value and (len(line) > _LINE or (is_section and "field" not in value)):
                yield f"{indent}{inline_yaml(name)}:{comment}"
                yield from self._lines(value, place)
            else:
                yield line + comment


def require_new(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists, and a schema is never overwritten: give -o another file")
    if path.suffix.lower() == ".py":
        raise InputError(f"{path} would hold YAML: give -o a name that ends in .yaml or .json")


def identifier(text: str) -> str:
    return re.sub(r"\W+", "_", text).strip("_")


def unused(wanted: str, taken: Iterable[str]) -> str:
    names = set(taken)
    numbered = (f"{wanted}_{number}" for number in range(2, len(names) + 3))
    return next(name for name in (wanted, *numbered) if name not in names)


def pattern_name(by: Sequence[str]) -> str:
    return "by_" + "_and_".join(map(identifier, by)) if by else "all"


def by_and_order(keyed: Table | Index, names_in: Callable[[str], Iterable[str]]) -> tuple[list[str], list[str]]:
    """The attributes in the partition key, and the others in the sort key. `names_in` gives those of a key field."""
    fields, split = keyed.field_names, len(keyed.partition) if isinstance(keyed, Index) else 1
    by = list(dict.fromkeys(name for field in fields[:split] for name in names_in(field)))
    return by, list(dict.fromkeys(name for field in fields[split:] for name in names_in(field) if name not in by))


def key_spec(templates: Iterable[object]) -> dict[str, Any]:
    """A `key` of one template, or of two."""
    return dict(zip(("partition", "sort"), templates, strict=False))


def returns_of(index: Index, attributes: Mapping[str, str]) -> dict[str, Any]:
    """A pattern's `returns`, where the index is narrow. `attributes` has the entity's, by their stored fields."""
    if index.projection.type == "ALL":
        return {}
    return {"returns": [attributes[field] for field in index.projection.fields if field in attributes] or "keys"}
