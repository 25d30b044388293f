"""The OneTable importer: the keys that a schema's value templates give, and the indexes that each model is in."""

import json
from collections.abc import Iterator
from typing import Any

from singletable.base.errors import InputError
from singletable.base.findings import Finding
from singletable.base.shared_rules import STALE_KEY
from singletable.base.wording import listed
from singletable.importers.importer import Importer
from singletable.importers.models import ImportedKey
from singletable.importers.onetable.reader import read_onetable
from singletable.model.access_pattern import WrittenKey, WrittenPart
from singletable.model.declaration import DeclaredEntity
from singletable.model.table import Index
from singletable.model.template import Template


def _combine(found: list[dict[str, Any]]) -> dict[str, Any]:
    if len(found) > 1:
        raise InputError("several OneTable schemas were found: import one, or pick its Table with --models-of")
    return found[0]


def _stale_keys(imported: ImportedKey) -> Iterator[Finding]:
    """OneTable skips a value template unless the update has all its values."""
    for part in imported.key.parts:
        needed = [name for name in part.template.names if name not in imported.given]
        alone = [name for name in part.template.names if name in imported.changing and set(needed) - {name}]
        if alone:
            others = [name for name in needed if name != alone[0]]
            updates = "update" if alone[0] in imported.given else f"update of {' or '.join(alone)}"
            yield imported.finding(
                STALE_KEY,
                f"an update that sets {alone[0]} without {listed(others)} leaves the old {part.field},"
                f" so {imported.pattern.name} finds the item under its old values",
                f"pass {listed(needed)} in every {updates}, and waive this; or take {listed(others)} out of"
                f" {part.field}'s template",
                "warning",
            )


def _add_sort_key(key: WrittenKey, entity: DeclaredEntity) -> WrittenKey:
    return key._replace(sort=WrittenPart(Template.of([entity.name], None, key.parts[0].template.delimiter)))


def _describe_move(entity: str, _pattern: str, source: Index, target: Index) -> str:
    old, new = ([json.dumps(field.name) for field in index.key_fields] for index in (source, target))
    edits = [f"rename {before} to {after}" for before, after in zip(old, new, strict=False)]
    edits += [f'add {each}: {{ type: String, value: "${{_type}}" }}' for each in new[len(old) :]]
    return f"{entity}: {listed(edits)}, and query {json.dumps(target.name)}"


IMPORTER = Importer(read_onetable, "schema, Table or Model", _combine, _stale_keys, _add_sort_key, _describe_move)
