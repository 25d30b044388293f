import gc
import re

import pytest

from singletable import InputError
from singletable.documents.nodes import FILE_BYTES
from singletable.loader import from_document, load
from singletable.schema import limits
from tests.schema.reading import declared, findings_of, only_error, order, written


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "[" * 200_000),
        ("a.yaml", "{a: " * 200_000),
        ("a.yaml", "- " * 200_000),
        ("a.yaml", "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(2000))),
        ("a.json", "[" * 200_000),
        ("a.json", "[" * 100 + "]" * 100),
    ],
    ids=["lists", "mappings", "blocks", "aliases", "open json", "json"],
)
def test_deep_nesting_is_refused(tmp_path, name, text):
    # Some builds of libyaml have a limit of their own, which their scanner reaches first.
    assert re.search("deeper than the limit of 64|maximum nesting depth", only_error(tmp_path, text, name).message)


@pytest.mark.parametrize("level", ["[{0}]", "{{<<: [{0}]}}"])
def test_aliases_that_multiply_are_refused_without_being_expanded(tmp_path, level):
    levels = [f"a{n + 1}: &a{n + 1} " + level.format(", ".join([f"*a{n}"] * 9)) for n in range(25)]
    assert "aliases expanded" in only_error(tmp_path, "\n".join(["a0: &a0 {k: v}", *levels])).message


@pytest.mark.parametrize("name", ["a.yaml", "a.json"])
def test_too_many_values_are_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr("singletable.documents.nodes.VALUES", 100)
    assert "holds more than the limit" in only_error(tmp_path, str([1] * 101), name).message


def test_a_large_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="larger than the limit of 16 MB"):
        load(written(tmp_path, "#" * (FILE_BYTES + 1)))


def test_too_many_entities_are_refused():
    entities = {f"E{n}": {"key": {"partition": f"E{n}", "sort": "E"}} for n in range(limits.ENTITIES + 1)}
    (finding,) = findings_of(lambda: from_document({"entities": entities}))
    assert finding.message == "`entities` has more than the limit of 10,000 entries"
    del entities["E0"]
    assert len(from_document({"entities": entities}).entities) == limits.ENTITIES


def test_too_many_patterns_are_refused(tmp_path):
    patterns = ", ".join(f"p{n}: {{}}" for n in range(limits.PATTERNS_PER_ENTITY + 1))
    assert "limit of 200 patterns" in only_error(tmp_path, order(entity=f"patterns: {{{patterns}}}")).message


def test_a_long_template_is_refused(tmp_path):
    finding = only_error(tmp_path, order(key=f"{{partition: {'A' * 4097}, sort: A}}"))
    assert "longer than the limit of 4,096 characters" in finding.message


def test_reading_leaves_the_collector_on(tmp_path):
    declared(tmp_path, order())
    only_error(tmp_path, "[")
    assert gc.isenabled()


def test_a_flood_of_errors_is_cut_short_and_says_so():
    attributes = dict.fromkeys(map(str, range(1000)), "?")
    found = findings_of(lambda: from_document({"entities": {name: {"attributes": attributes} for name in "ABCDEFG"}}))
    assert len(found) == limits.FINDINGS + 1
    assert found[-1].message == "the schema has more errors than the 5,000 that are listed"


def test_the_search_for_unquoted_templates_reads_a_long_line_once(tmp_path):
    assert "not valid YAML" in only_error(tmp_path, "x: [ " + "sort: a#" * 200_000).message
