"""Files as people type and save them."""

import json
from pathlib import Path

import pytest
import yaml

from singletable import InputError
from singletable.documents.document import Document
from singletable.loader import declare, load
from singletable.model.attribute import Condition
from tests.schema.reading import declared, errors, marked, meaning, only_error, order, written

SAAS = (Path(__file__).parents[1] / "cases" / "saas.yaml").read_text(encoding="utf-8")


def block_key(sort):
    return order(key=f"\n      partition: ORDER\n      sort: {sort}")


def sort_text(declaration):
    return declaration.entities["Order"].key.sort.template.text


UNQUOTED = ["{id}#{user}", "{id}", "#META", "#{id}", "ORDER #{id}", "{id}-{user}", "{user:escaped}#A"]
UNQUOTED += ["@{id}", "@META", "%{id}", "*{id}", "!META", "&META", "{{x}}#{id}", "A #META"]


@pytest.mark.parametrize(
    ("text", "template"),
    [(block_key(template), template) for template in [*UNQUOTED, "{id},{user}"]]
    + [(order(key=f"{{partition: A, sort: {t}}}"), t) for t in [*UNQUOTED, "USER#{id}", "A#{id}#B#{user}"]]
    + [(order(key="{partition: {id}, sort: A}"), "{id}")]
    + [(order(key="{partition: {template}, sort: A}", attributes="template: id"), "{template}")]
    + [(order(key="{partition: {template: U#{id}, case: lower}, sort: A}"), "U#{id}")]
    + [(order(pattern="{key: {partition: A#{user},sort: B}}"), "A#{user}")],
)
def test_an_unquoted_template_is_named_and_quoting_it_mends_the_file(tmp_path, text, template):
    finding = only_error(tmp_path, text)
    assert "quote this template" in finding.message
    assert marked(text, finding.locations[0]) == template
    field, replacement = finding.help.removeprefix("write ").split(": ", 1)
    declared(tmp_path, text.replace(f"{field}: {template}", f"{field}: {replacement}"))


def test_every_unquoted_template_is_named_at_once(tmp_path):
    text = SAAS.replace('"', "")
    found = errors(tmp_path, text)
    assert all("quote this template" in finding.message for finding in found)
    assert {"{name}#{tenant_id}", "USER_EMAIL#{email}", "USER#{created_by}"} <= {
        marked(text, finding.locations[0]) for finding in found
    }


@pytest.mark.parametrize(
    ("typed", "template"),
    [
        ("ORDER#{id}", "ORDER#{id}"),
        ("META  # one for each {id}", "META"),
        ("META # the row", "META"),
        ("META #the row", "META"),
        ("#note\n        template: META", "META"),
        ("&shared META", "META"),
        *((word, word) for word in ("no", "007", "1.10", "null", "2025-01-10")),
    ],
)
def test_templates_that_yaml_reads_rightly_need_no_quotes(tmp_path, typed, template):
    assert sort_text(declared(tmp_path, block_key(typed))) == template


@pytest.mark.parametrize("line", ["field: #id", "const: #X"])
def test_a_value_that_yaml_takes_for_a_comment_is_an_error(tmp_path, line):
    text = order(entity=f"\n  A:\n    key: {{partition: A, sort: A}}\n    attributes:\n      a:\n        {line}")
    assert "quote this value" in only_error(tmp_path, text).message


def test_a_bare_delimiter_is_told_to_be_quoted(tmp_path):
    assert only_error(tmp_path, order(top="table:\n  delimiter: #")).help == 'write delimiter: "#"'


def test_words_that_yaml_would_convert_stay_as_typed(tmp_path):
    words = ["no", "on", "007", "1.10", "null", "2025-01-10", "1e3", "0x1F", "True", "12:30"]
    attributes = f"s: {{enum: [{', '.join(words)}]}}, no: {{const: null}}, null: id, 007: id"
    text = order(top="name: 1.10", attributes=attributes, pattern="{by: [null, 007], when: {s: [null]}}")
    declaration = declared(tmp_path, text)
    entity = declaration.entities["Order"]
    assert declaration.name == "1.10"
    assert entity.attributes["s"].value_type.enum == tuple(sorted(words))
    assert entity.attributes["no"].value_type.const == "null"
    assert entity.patterns[0].by == ("null", "007")
    assert entity.patterns[0].when == (Condition("s", values=("null",)),)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("shop.yaml", "entities:\n  A: {key: {partition: A, sort: A}}\n  A: {key: {partition: B, sort: B}}"),
        ("shop.json", '{"entities": {\n"A": {},\n"A": {"key": {"partition": "B", "sort": "B"}}}}'),
    ],
)
def test_a_duplicate_key_shows_both_places(tmp_path, name, text):
    finding = only_error(tmp_path, text, name)
    assert 'duplicate key "A"' in finding.message
    assert [at.line for at in finding.locations] == [3, 2]


ANCHORED = """\
x-common: &common {id: ulid, at: timestamp}
x-other: &other {at: date, user: id}
entities:
  Order:
    attributes:
      id: uuid
      <<: [*common, *other]
    key: &key {partition: "O#{id}", sort: O}
  Copy: {attributes: *common, key: *key}
"""


def test_anchors_and_merge_keys(tmp_path):
    declaration = declared(tmp_path, ANCHORED)
    types = {name: found.value_type.type for name, found in declaration.entities["Order"].attributes.items()}
    assert types == {"at": "timestamp", "id": "uuid", "user": "id"}
    assert marked(ANCHORED, declaration.locate(("entities", "Order", "attributes", "user"))) == "id"
    assert declaration.locate(("entities", "Copy", "key", "sort")).line == 8


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "---\n" + text + "...\n",
        lambda text: text.rstrip(),
    ],
)
def test_ways_to_save_a_file_change_nothing(tmp_path, change):
    folder = tmp_path / "my schemas: é"
    folder.mkdir()
    assert meaning(declared(folder, change(SAAS), "my shop.yml")) == meaning(declared(tmp_path, SAAS))


@pytest.mark.parametrize("options", [{}, {"indent": "\t"}, {"indent": 2}, {"separators": (",", ":")}])
def test_json_means_what_yaml_does(tmp_path, options):
    text = "\ufeff" + json.dumps({"$schema": "x.json", **yaml.safe_load(SAAS)}, **options).replace("\n", "\r\n")
    assert meaning(declared(tmp_path, text, "shop.json")) == meaning(declared(tmp_path, SAAS))


@pytest.mark.parametrize("name", ["shop.json", "shop.yaml"])
def test_other_scripts_keep_their_text_and_their_columns(tmp_path, name):
    entity = {"attributes": {"状態": {"enum": ["🙂", "é"]}}, "key": {"partition": "注文#{状態}", "sort": "Я"}}
    text = json.dumps({"entities": {"注文": entity}}, ensure_ascii=False)
    declaration = declared(tmp_path, text, name)
    assert declaration.entities["注文"].attributes["状態"].value_type.enum == ("é", "🙂")
    assert marked(text, declaration.locate(("entities", "注文", "key", "sort"))) == '"Я"'


def test_json_escapes_and_numbers(tmp_path):
    text = r"""{"entities": {"A": {"key": {"partition": "a\/\"", "sort": "\ud83d\ude42"},
        "attributes": {"v": {"enum": [1.10, true, "\\"], "field": "\u00e9"}}}}}"""
    entity = declared(tmp_path, text, "shop.json").entities["A"]
    assert (entity.key.partition.template.text, entity.key.sort.template.text) == ('a/"', "🙂")
    assert entity.attributes["v"].value_type.enum == ("1.10", "\\", "true")
    assert entity.attributes["v"].field == "é"


@pytest.mark.parametrize(
    ("name", "text", "line", "cause"),
    [
        ("a.yaml", "", 1, "must be a mapping, but it is empty"),
        ("a.yaml", "entities:\n\tA: {}", 2, "indented with a tab"),
        ("a.yaml", "entities:\n  A: {key: [\n\n", 4, "not valid YAML"),
        ("a.yaml", 'name: "shop\nentities: {}\n', 3, "that starts on line 1"),
        ("a.yaml", "name: a\n---\nname: b", 2, "single document"),
        ("a.yaml", "name: é\nentities: \x00", 2, "control characters"),
        ("a.yaml", "entities: *nothing", 1, "undefined alias"),
        ("a.yaml", "entities: &a {A: *a}", 1, "refers to the value that holds it"),
        ("a.yaml", "entities: !!python/object:os.system {}", 1, "as a tag"),
        ("a.yaml", "entities: {<<: 3}", 1, "merges only mappings"),
        ("a.yaml", "entities: {[a]: 3}", 1, "is a list or a mapping"),
        ("a.yaml", "name: a\n<<<<<<< HEAD\nx: 1\n=======\nx: 2\n>>>>>>> b\n", 2, "merge conflict markers"),
        ("a.json", '{\n"entities": {},\n}', 3, "not valid JSON"),
        ("a.json", "// shop\n{}", 1, "allows no comments"),
        ("a.yaml", "table:\n  ttl:\xa0a\n  overload: no", 3, "line 2 has a no-break space"),
        ("a.json", "", 1, "not valid JSON"),
        ("a.json", '{\n"name": "\\ud83d"}', 2, "half of a surrogate pair"),
    ],
)
def test_a_malformed_file_gives_its_line_and_cause(tmp_path, name, text, line, cause):
    finding = only_error(tmp_path, text, name)
    assert cause in finding.message
    assert finding.locations[0].line == line


def test_a_file_that_cannot_be_read(tmp_path):
    (tmp_path / "ansi.yaml").write_text("# Åse\n" + SAAS, encoding="cp1252")
    for path, cause in [("none.yaml", "No such file"), (".", "Is a directory"), ("ansi.yaml", "not UTF-8")]:
        with pytest.raises(InputError, match=cause):
            load(tmp_path / path)


def test_a_path_that_is_not_spelt_out_is_located_at_its_nearest_ancestor(tmp_path):
    location = declare(load(written(tmp_path, SAAS))).locate(("entities", "User", "patterns", "in_tenant", "key"))
    assert marked(SAAS, location) == "in_tenant"
    assert location.path == "entities.User.patterns.in_tenant.key"


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        (order(key="\n      partition: \u201cO#{id}\u201d\n      sort: O"), "is in typographic quotes"),
        (order(key="\n      sort: O\n      partition: |\n        O#{id}"), "write |- instead"),
        (order(key="\n      sort: O\n      partition: >\n        O#{id}"), "ends in a line break"),
        (order(attributes='a: {pattern: "\\b[a-z]+"}'), "holds a backspace"),
        (order(attributes='a: {pattern: "\\d+"}'), "use single quotes"),
        (order(attributes="a: [open, held]"), "write {enum: [...]}"),
        (order(pattern="{by: user, when: {note: null}}"), "write {exists: false}"),
        (order(pattern="{by: user, when: {name: null}}", attributes="name: optional id"), "write {exists: false}"),
    ],
)
def test_what_yaml_reads_otherwise_than_it_was_meant_is_refused(tmp_path, schema, words):
    assert words in str(only_error(tmp_path, schema))


def test_a_verbose_pattern_may_be_a_block(tmp_path):
    schema = """
    entities:
      Order:
        key: {partition: "O#{id}", sort: O}
        attributes:
          id:
            pattern: |
              (?x) [a-z]+  # letters
    """
    assert declared(tmp_path, schema).entities["Order"].attributes["id"].value_type.pattern.startswith("(?x)")


@pytest.mark.parametrize("indent", [None, 2, "\t"], ids=["one line", "spaces", "tabs"])
def test_lazy_json_finds_keys_where_the_whole_tree_has_them(indent):
    text = json.dumps({"skipped": [{"a": "]}\n"}, [[]]], "list": [{}, {"x": {"y": 1}, "z": None}]}, indent=indent)
    lazy, whole = Document(text, "a.json", lazy=True), Document(text, "a.json", json=True)
    for path in [("list",), ("list", 1, "z"), ("list", 1, "x", "y"), ("skipped", 0, "a")]:
        at = lazy.locate_key(path)
        assert at == whole.locate(path, name=True)
        assert text.split("\n")[at.line - 1][at.column - 1 :][: at.length] == f'"{path[-1]}"'
