"""Schemas for the report's tests."""

import json
import shutil
from pathlib import Path

from tests.cli.running import singletable
from tests.cost.schemas import entity, save
from tests.docs.blocks import ROOT, blocks_of, write_files

SCRIPT = "<script>window.ran=1</script><img src=x onerror=ran=1>"
MARKS = "a|b `c` **d** _e_ [f](g) \\| &amp; ~~h~~ \"i\" 'j'"


def shop(folder):
    write_files(blocks_of("docs/report.md"), folder)
    return folder / "shop.yaml"


def colliding(folder):
    entities = entity("Order") | entity("Invoice") | entity("Bystander")
    for name in ("Order", "Invoice"):
        entities[name]["key"] = {"partition": "OWNER#{owner}", "sort": "DOC#{id}"}
    return save(folder, entities)


def hostile(folder, text):
    """`text` stands in every place where a schema may have free text."""
    defined = {
        "attributes": {"id": "id", "at": "date", "kind": {"enum": [text]}, text: "id"},
        "key": {"partition": f"{text}#{{id}}", "sort": text},
        "patterns": {text: {"by": ["kind"], "order": ["at"], "returns": [text], "description": f"{text}\n\n# {text}"}},
        "workload": {"items": 1000},
    }
    return save(folder, {text: defined}, name="app")


def report(schema, suffix=".html", status=0):
    output = schema.with_suffix(suffix)
    result = singletable("report", schema, "-o", output)
    assert result.status == status, result.words
    return output


def example(folder, name):
    """A copy of an example, with its lock."""
    return Path(shutil.copytree(ROOT / "examples" / name, folder / name)) / f"{name}.yaml"


def waived_collision(folder):
    schema = json.loads(colliding(folder).read_text(encoding="utf-8"))
    for name in ("Order", "Invoice"):
        schema["entities"][name]["patterns"] = {}
    waiver = {"rule": "key-collision", "at": ["Order", "Invoice"], "reason": "Ids come from one sequence."}
    return save(folder, schema["entities"], waivers=[waiver])


def with_guarantees(folder):
    attributes = {
        "email": "email",
        "rev": "integer",
        "logins": {"type": "integer", "default": 0},
        "seen": {"type": "timestamp", "format": "epoch"},
    }
    entities = entity(
        "User", {"swept": {"key": {"partition": "SWEPT#{owner}", "sort": "{id}"}, "query": False}}, attributes
    )
    entities["User"] |= {"version": "rev", "unique": {"email": ["email"]}}
    return save(folder, entities)
