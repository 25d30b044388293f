"""Following a finding's help mends it, and does no other harm."""

import re
from dataclasses import replace

import pytest

from singletable.compiler import compile_plan
from tests.support.sketch import declared, only, planned, rules_of, sound


def test_a_shared_namespace_is_offered_its_waiver():
    schema = "".join(
        name + ': {attributes: {name: id}, key: {partition: "A#{name}", sort: A}}\n' for name in ("User", "Org")
    )
    waiver = re.search("`({rule: .*})`", only(planned(schema), "key-collision").help)[1]
    assert rules_of(sound(f"{schema}waivers: [{waiver}]")) == []


def folded(name, type="id", entity="User"):
    partition = f"{{template: '{entity}#{{{name}}}', case: lower}}"
    return f"{entity}: {{attributes: {{{name}: {type}}}, key: {{partition: {partition}, sort: A}}}}\n"


@pytest.mark.parametrize(
    ("name", "type"),
    [
        ("id", "ulid"),
        ("id", "uuid"),
        ("nanoid", "id"),
        ("createdAt", "id"),
        ("userUuid", "id"),
        ("id", "{pattern: '[A-Za-z0-9_-]{21}'}"),
    ],
)
def test_case_folding_leaves_generated_ids_alone(name, type):
    assert "case-folding" not in rules_of(sound(folded(name, type)))


def test_case_folding_follows_a_generated_id_into_other_entities():
    declaration = declared(folded("id") + folded("userId", entity="Post") + folded("id", entity="Tag"))
    entities = {**declaration.entities, "User": replace(declaration.entities["User"], generated=frozenset({"id"}))}
    assert only(compile_plan(replace(declaration, entities=entities)), "case-folding").parties == (("Tag",),)


def test_each_way_out_of_case_folding_passes():
    help = only(planned(folded("name")), "case-folding").help
    assert re.findall("`(.*?)`", help) == ["case: lower", "name: ulid", "uuid", "case"]
    for mended in (folded("name", "{type: id, case: lower}"), folded("name").replace(", case: lower", "")):
        assert rules_of(sound(mended)) == []


def test_case_folding_names_electrodbs_option():
    declaration = declared(folded("name"))
    imported = replace(declaration, settings=declaration.settings._replace(library="electrodb"))
    assert 'casing: "none"' in only(compile_plan(imported), "case-folding").help


def test_a_boolean_key_is_told_what_to_do_with_a_boolean():
    index = "table: {indexes: {main: {partition_key: org, sort_key: done}}}\n"
    task = 'Task: {attributes: {id: id, org: id, done: boolean}, key: {partition: "T#{id}", sort: T}, patterns: {p: P}}'
    schema = index + task.replace("P}", "{by: [org, done], index: main}}")
    help = only(planned(schema), "index-conflict").help
    assert "width" not in help
    assert rules_of(sound(schema.replace("boolean", re.search("`({enum: .*?})`", help)[1]))) == []
    assert rules_of(sound(task.replace("P}", "{by: [org, done]}}"))) == []


def test_a_pinned_filter_is_told_that_the_pin_must_go_too():
    task = 'Task: {attributes: {id: id, org: id, tag: id}, key: {partition: "O#{org}", sort: "{id}"}, patterns: {p: P}}'
    pinned = task.replace("P}", "{by: org, filter: tag, index: table}}")
    assert "move tag into `by` and leave out `key` and `index`" in only(planned(pinned), "filtered-read").help
    assert rules_of(sound(task.replace("P}", "{by: [org, tag]}}"))) == []
