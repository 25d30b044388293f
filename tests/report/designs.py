"""Schemas for the report's tests."""

from tests.cli.running import singletable
from tests.cost.schemas import entity, save
from tests.docs.blocks import blocks_of, write_files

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
