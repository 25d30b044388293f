"""Schemas as Python objects."""

import ast
import copy
import enum
import inspect
import pickle
import sys
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from singletable import Attribute, Entity, InputError, Key, Pattern, Schema, load
from singletable.loader import declare, from_document
from singletable.schema import Exists, Index, TableOptions, models
from tests.schema.reading import declared, findings_of, meaning, order, written

KEY = Key(partition="ORDER#{id}", sort="ORDER")
MODULE = """\
from singletable import Entity, Key, Schema
shop = Schema(entities={"Order": Entity(attributes={"id": "ulid"}, key=Key(partition="O#{id}", sort="O"))})
"""


def this_line():
    return inspect.currentframe().f_back.f_lineno


def test_objects_dictionaries_and_files_mean_the_same(tmp_path):
    text = """
    table: {indexes: {abc: {partition_key: s}}}
    entities:
      Order:
        attributes: {id: ulid, s: {type: integer, enum: [1, 2]}, on: boolean, gone: optional date}
        key: {partition: "ORDER#{id}", sort: ORDER}
        patterns: {p: {by: [s], when: {on: true, s: 2, gone: {exists: false}}}}
    """
    attributes = {"id": "ulid", "s": Attribute(type="integer", enum=(1, 2)), "on": "boolean", "gone": "optional date"}
    pattern = Pattern(by=["s"], when={"on": True, "s": 2, "gone": Exists(exists=False)})
    schema = Schema(
        table=TableOptions(indexes={"abc": Index(partition_key="s")}),
        entities={"Order": Entity(attributes=attributes, key=KEY, patterns={"p": pattern})},
    )
    expected = meaning(declared(tmp_path, text))
    assert meaning(declare(schema)) == expected
    assert meaning(declare(Schema(**schema.model_dump()))) == expected
    assert meaning(declare(from_document(schema.model_dump(exclude_unset=True)))) == expected
    assert meaning(declared(tmp_path, schema.model_dump_json(), "shop.json")) == expected
    assert (schema.path, declare(schema).name) == (None, "schema")


@pytest.mark.parametrize(
    ("type", "value", "text"),
    [
        ("number", Decimal("1.50"), "1.5"),
        ("number", 1e21, "1" + "0" * 21),
        ("string", enum.Enum("Colour", {"RED": "red"}).RED, "red"),
        ("timestamp", datetime(2025, 1, 10, 12, tzinfo=UTC), "2025-01-10T12:00:00.000Z"),
    ],
)
def test_python_values_become_canonical_text(type, value, text):
    entity = Entity(attributes={"id": Attribute(type=type, enum=[value])}, key=KEY)
    assert declare(Schema(entities={"A": entity})).entities["A"].attributes["id"].value_type.enum == (text,)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Pattern(bye=["a"]), 'the pattern has an unknown field "bye"'),
        (lambda: Pattern(by={"a", "b"}), "`by` must be text or a list, but it is a Python set"),
        (lambda: Pattern(shards=True), "`shards` must be a whole number, but it is True"),
        (lambda: Entity(key=Pattern()), "`key` must be a mapping, but it is a Python Pattern"),
        (lambda: Entity(attributes={"a": str}), "`attributes.a` must be text or a mapping, but it is a Python type"),
        (lambda: Entity(attributes={1: "id"}), "a name in `attributes` is not text"),
        (lambda: Entity(attributes={None: "id"}), "`attributes` has a name that is not text"),
        (lambda: Key(partition="\ud800"), "`partition` holds half of a surrogate pair, which is no character"),
    ],
)
def test_a_part_of_the_wrong_shape_is_a_schema_error(make, message):
    (finding,) = findings_of(make)
    assert finding.message == message
    assert (finding.locations[0].file, finding.locations[0].line) == (__file__, make.__code__.co_firstlineno)


def test_an_error_is_located_where_its_part_was_made():
    pattern, pattern_line = Pattern(by=["usr"]), this_line()
    entity, entity_line = Entity(attributes={"id": "ulid", "a": "int"}, key=KEY, patterns={"p": pattern}), this_line()
    found = findings_of(lambda: declare(Schema(entities={"Order": entity})))
    assert {(at.file, at.line, at.path) for finding in found for at in finding.locations} == {
        (__file__, pattern_line, "entities.Order.patterns.p.by.0"),
        (__file__, entity_line, "entities.Order.attributes.a"),
    }


def test_a_shape_error_in_a_dictionary_hides_no_other_error():
    found = findings_of(lambda: Schema(entities={"A": {"key": 3}, "B": Entity(key=KEY)}))
    assert {finding.locations[0].path for finding in found} == {"entities.A.key", "entities.B.key.partition"}


def test_a_loaded_schema_keeps_its_file_when_copied(tmp_path):
    path = written(tmp_path, order())
    schema = load(path)
    for same in (load(str(path)), copy.deepcopy(schema), schema.model_copy(), pickle.loads(pickle.dumps(schema))):
        assert (same, same.path, same.name) == (schema, path, "shop")
        assert declare(same).locate(("entities", "Order")).line == 3


def test_from_document_names_a_nameless_schema():
    data = {"entities": {"A": {"key": {"partition": "A", "sort": "A"}}}}
    assert from_document(data, "shop").name == "shop"
    assert from_document({**data, "name": "own"}, "shop").name == "own"


def test_a_module_may_import_its_neighbours(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "shop_parts", raising=False)
    written(tmp_path, MODULE, "shop_parts.py")
    module = written(tmp_path, "from shop_parts import shop\nif __name__ == '__main__': exit(1)", "app.py")
    search_path = sys.path[:]
    schema = load(f"{module}:shop")
    assert (list(schema.entities), schema.path, sys.path) == (["Order"], None, search_path)


def test_what_a_module_prints_stays_out_of_standard_output(tmp_path, capsys):
    load(f"{written(tmp_path, MODULE + 'print(7)', 'app.py')}:shop")
    assert capsys.readouterr() == ("", "7\n")


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        (MODULE, ":shp", 'defines no "shp"; did you mean "shop"'),
        (MODULE, "", "app.py:NAME"),
        ("shop = 3", ":shop", "not a singletable.Schema"),
        ("\n1 / 0", ":shop", "app.py:2: running it raised ZeroDivisionError"),
        ("def", ":shop", "SyntaxError"),
        ("raise SystemExit(0)", ":shop", "SystemExit"),
    ],
    ids=["misspelt name", "no name", "not a schema", "raises", "syntax error", "exits"],
)
def test_a_module_that_gives_no_schema(tmp_path, text, name, cause):
    with pytest.raises(InputError, match=cause):
        load(f"{written(tmp_path, text, 'app.py')}{name}")


def test_a_modules_errors_name_its_lines(tmp_path):
    module = written(tmp_path, MODULE.replace("{id}", "{idd}"), "app.py")
    (finding,) = findings_of(lambda: load(f"{module}:shop"))
    assert str(finding.locations[0]) == f"{module}:2"


def test_constructors_for_type_checkers_take_exactly_the_fields():
    spelt = {
        part.name: [argument.arg for argument in function.args.kwonlyargs]
        for part in ast.parse(inspect.getsource(models)).body
        for function in ast.walk(part)
        if isinstance(function, ast.FunctionDef) and function.name == "__init__"
    }
    assert spelt == {part.__name__: list(part.model_fields) for part in (Key, Pattern, Entity, Schema)}
