"""Short ways to state a schema and to see its errors."""

import textwrap

import pytest
import yaml

from singletable import SchemaError
from singletable.loader import declare, load

ATTRIBUTES = "id: ulid, user: id, at: timestamp, total: number, paid: boolean, note: optional string, blob: binary"
KEY = '{partition: "ORDER#{id}", sort: ORDER}'


def order(*, attributes="", key=KEY, pattern=None, entity="", top=""):
    """A schema of one entity, Order, whose pattern is named p."""
    lines = [top, "entities:", "  Order:", f"    attributes: {{{ATTRIBUTES}, {attributes}}}", f"    key: {key}"]
    if pattern is not None:
        lines += ["    patterns:", f"      p: {pattern}"]
    return "\n".join([*lines, f"    {entity}", ""])


def written(folder, text, name="shop.yaml"):
    path = folder / name
    path.write_bytes(textwrap.dedent(text).encode())
    return path


def declared(folder, text, name="shop.yaml"):
    return declare(load(written(folder, text, name)))


def findings_of(action):
    with pytest.raises(SchemaError) as caught:
        action()
    assert {(finding.rule, finding.severity) for finding in caught.value.findings} == {("invalid-schema", "error")}
    return caught.value.findings


def errors(folder, text, name="shop.yaml"):
    return findings_of(lambda: load(written(folder, text, name)))


def only_error(folder, text, name="shop.yaml"):
    found = errors(folder, text, name)
    assert len(found) == 1, "\n".join(map(str, found))
    return found[0]


def marked(text, location):
    """The text that a location underlines."""
    line = textwrap.dedent(text).split("\n")[location.line - 1]
    return line[location.column - 1 : location.column - 1 + location.length]


def meaning(declaration):
    return declaration.settings, declaration.entities, declaration.waivers


def case_schemas(root):
    files = [root / "tests" / "cases" / name for name in ("access-patterns.yaml", "written-keys.yaml")]
    cases = [case for file in files for case in yaml.safe_load_all(file.read_text(encoding="utf-8"))]
    return [case["schema"] for case in cases if "invalid-schema" not in case["expect"]["errors"]]
