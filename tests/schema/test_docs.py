from singletable.schema import json_schema
from tests.docs.blocks import ROOT, follow


def test_the_reference_can_be_followed(tmp_path):
    assert len(follow("docs/schema.md", tmp_path)) == 5


def test_the_reference_names_every_field():
    page = (ROOT / "docs/schema.md").read_text(encoding="utf-8")
    root = json_schema()
    fields = {field for part in (root, *root["$defs"].values()) for field in part["properties"]}
    assert [field for field in sorted(fields) if f"`{field}`" not in page and f"{field}:" not in page] == []
