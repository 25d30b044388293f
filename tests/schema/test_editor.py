"""The JSON Schema."""

import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from singletable.schema import json_schema
from tests.docs.blocks import blocks_of
from tests.schema.reading import case_schemas, order

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def validator():
    Draft202012Validator.check_schema(json_schema())
    return Draft202012Validator(json.loads(json.dumps(json_schema())))


def test_it_accepts_every_valid_example(validator):
    texts = [block.text for block in blocks_of("docs/schema.md") if block.language == "yaml" and block.title]
    texts += [
        path.read_text(encoding="utf-8") for path in [ROOT / "tests/cases/saas.yaml", *ROOT.glob("examples/*/*.yaml")]
    ]
    documents = [document for document in map(yaml.safe_load, texts) if "entities" in document]
    assert len(documents) > 1
    for document in documents + case_schemas(ROOT):
        validator.validate(document)


@pytest.mark.parametrize(
    "text",
    [
        order(top="table:\nwaivers:\nx-common: [1]\n$schema: x", entity="patterns:"),
        order(top="table: {sort_key: null, indexes: {abc: }}", key="{partition: 7}"),
        order(attributes="a: {type: integer, enum: [1, 2]}", pattern="{by: a, when: {paid: true, a: [1]}}"),
        "source: {electrodb: e.json}\nentities: {Order: {attributes: {a: {optional: false}}}}",
    ],
)
def test_it_accepts_the_short_forms(validator, text):
    validator.validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    "text",
    [
        order(top="tabel: {}"),
        order(attributes="a: uild"),
        order(pattern="{bye: [a]}"),
        order(pattern="{shards: 0}"),
        order(pattern="{share: 2}"),
        order(key="{partition: {id}, sort: A}"),
        order(top="waivers: [{rule: a, at: b}]"),
        "entities: {Order: {attributes: {id: id}}}",
        "name: shop",
    ],
)
def test_it_marks_mistakes(validator, text):
    assert not validator.is_valid(yaml.safe_load(text))


def test_every_field_explains_itself(validator):
    parts = [validator.schema, *validator.schema["$defs"].values()]
    assert all(field.get("description") for part in parts for field in part["properties"].values())
