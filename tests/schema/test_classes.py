import sys
from pathlib import Path

import pytest

from singletable import Entity, Schema, SchemaError
from singletable.loader import declare, read
from singletable.project import Project

KEY = 'key: {partition: "O#{id}", sort: O}'
IMPORTS = """\
from __future__ import annotations
import dataclasses, enum, uuid
from datetime import date, datetime
from decimal import Decimal
from typing import *
from pydantic import BaseModel, Field

class Status(enum.Enum):
    OPEN = "open"
    PAID = "paid"

@dataclasses.dataclass
class Address:
    town: str
"""
HEADS = {
    "pydantic": "class Order(BaseModel):",
    "dataclass": "@dataclasses.dataclass\nclass Order:",
    "typeddict": "class Order(TypedDict):",
}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(kind, *lines, file="models.py"):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text("\n".join([IMPORTS, HEADS[kind], *(f"    {line}" for line in ("id: str", *lines))]))


def declared(more="", model="models.py:Order", table="{}"):
    Path("s.yaml").write_text(f'table: {table}\nentities: {{Order: {{model: "{model}", {KEY}, {more}}}}}')
    return declare(read("s.yaml"))


def spec(attribute):
    stated = attribute.value_type._asdict() | {"optional": attribute.optional, "default": attribute.default}
    stated["field"] = attribute.field != attribute.name and attribute.field
    return {name: value for name, value in stated.items() if value}


def messages(*arguments, **options):
    with pytest.raises(SchemaError) as raised:
        declared(*arguments, **options)
    return [finding.message for finding in raised.value.findings]


@pytest.mark.parametrize("kind", HEADS)
def test_annotations_become_types(kind):
    expected = {
        "int | None": {"type": "integer", "optional": True},
        "Optional[bool]": {"type": "boolean", "optional": True},
        "Literal['b', 'a']": {"type": "string", "enum": ("a", "b")},
        "Literal['order']": {"type": "string", "const": "order"},
        "Literal[1, 2, None]": {"type": "integer", "enum": ("1", "2"), "optional": True},
        "Status": {"type": "string", "enum": ("open", "paid")},
        "uuid.UUID": {"type": "uuid"},
        "Decimal": {"type": "number"},
        "int | float": {"type": "number"},
        "int | str": {"type": "any"},
        "datetime": {"type": "timestamp"},
        "date": {"type": "date"},
        "bytes": {"type": "binary"},
        "list[Address]": {"type": "list"},
        "set[str]": {"type": "set", "optional": True},
        "Address": {"type": "map"},
        "Annotated[str, Field(max_length=5)] | None": {"type": "string", "max_length": 5, "optional": True},
    }
    write(kind, *(f"a{n}: {hint}" for n, hint in enumerate(expected)))
    attributes = declared().entities["Order"].attributes
    assert {hint: spec(attributes[f"a{n}"]) for n, hint in enumerate(expected)} == expected


@pytest.mark.parametrize(
    "kind, line, refinement, expected",
    [
        ("pydantic", "a: str = Field(alias='A')", "", {"type": "string", "field": "A"}),
        ("pydantic", "a: str = Field(pattern='^[a-z]+$')", "", {"type": "string", "pattern": "[a-z]+"}),
        ("pydantic", "a: str = Field(pattern='^x')", "", {"type": "string", "pattern": r"x[\s\S]*"}),
        ("pydantic", "a: str = Field(pattern='^x|y$')", "", {"type": "string"}),
        ("pydantic", "a: Status = Status.OPEN", "", {"type": "string", "enum": ("open", "paid"), "default": "open"}),
        ("pydantic", "a: list[int] = []", "", {"type": "list", "default": "[]"}),
        ("pydantic", "a: datetime = datetime.now()", "", {"type": "timestamp"}),
        ("pydantic", "a: str | None = 'x'", "a: id", {"type": "id", "optional": True}),
        ("dataclass", "a: int = 0", "a: {width: 3}", {"type": "integer", "width": 3, "default": "0"}),
        ("dataclass", "a: bool = False", "", {"type": "boolean", "default": "false"}),
        ("dataclass", "a: str = ''", "a: id", {"type": "id"}),
        ("dataclass", "a: datetime", "a: {format: epoch}", {"type": "timestamp", "format": "epoch"}),
        ("typeddict", "a: NotRequired[str]", "", {"type": "string", "optional": True}),
    ],
)
def test_defaults_constraints_and_refinements(kind, line, refinement, expected):
    write(kind, line)
    assert spec(declared(f"attributes: {{{refinement}}}").entities["Order"].attributes["a"]) == expected


def test_a_typeddict_that_is_not_total():
    Path("models.py").write_text(IMPORTS + "class Order(TypedDict, total=False):\n id: Required[str]\n a: int")
    assert {n: one.optional for n, one in declared().entities["Order"].attributes.items()} == {"id": False, "a": True}


PYNAMODB = """\
from pynamodb.attributes import *
from pynamodb.models import Model
class Base(Model):
    pk = UnicodeAttribute(hash_key=True, attr_name="PK")
    sk = UnicodeAttribute(range_key=True, attr_name="SK")
    kind = DiscriminatorAttribute()
class Order(Base, discriminator="order"):
    id = UnicodeAttribute(attr_name="i")
    at = UTCDateTimeAttribute(null=True)
    expires = TTLAttribute()
    rev = VersionAttribute()
    total = NumberAttribute(default=0)
"""


def test_a_pynamodb_model():
    Path("models.py").write_text(PYNAMODB)
    declaration = declared()
    order, settings = declaration.entities["Order"], declaration.settings
    assert {name: spec(attribute) for name, attribute in order.attributes.items()} == {
        "at": {"type": "timestamp", "format": "pynamodb", "optional": True},
        "expires": {"type": "timestamp", "format": "epoch"},
        "id": {"type": "string", "field": "i"},
        "kind": {"type": "string", "const": "order"},
        "rev": {"type": "integer"},
        "total": {"type": "number", "default": "0"},
    }
    assert (order.version, settings.ttl) == ("rev", "expires")
    assert (settings.partition_key.name, settings.sort_key.name) == ("PK", "SK")
    assert messages(table="{sort_key: sk}") == ['the sort_key of Order\'s model is "SK", but the table\'s is "sk"']


@pytest.mark.parametrize(
    "file, package, model, expected",
    [
        ("models.py", None, "models:Order", "models:Order"),
        ("app/models.py", None, "app/models.py:Order", "app.models:Order"),
        ("src/models.py", None, "src/models.py:Order", "models:Order"),
        ("lib/shop/models.py", "lib/shop", "lib/shop/models.py:Order", "shop.models:Order"),
    ],
)
def test_the_name_by_which_it_is_imported(file, package, model, expected):
    write("dataclass", file=file)
    if package:
        Path(package, "__init__.py").touch()
    assert declared(model=model).entities["Order"].model == expected
    assert expected.partition(":")[0] not in sys.modules


@pytest.mark.parametrize("schema", ["s.yaml", "design.py:schema"])
def test_only_a_change_that_matters_is_drift(schema):
    def rules(*lines):
        write("dataclass", *lines, file="base.py")
        return [finding.rule for finding in Project.open(schema).check().errors]

    Path("models.py").write_text("from base import Order")
    Path("design.py").write_text(
        "from models import Order\nfrom singletable import Schema\n"
        "schema = Schema(entities={'Order': {'model': Order, 'key': {'partition': 'O#{id}', 'sort': 'O'}}})"
    )
    write("dataclass", "a: str", "b: int", file="base.py")
    declared()
    Project.open(schema).accept()
    assert rules("a: int", "b: str") == ["stale-lock"]
    assert rules("b: int", "a: str", "def total(self): ...") == []


def test_the_class_itself():
    from pydantic import BaseModel

    class Order(BaseModel):
        id: int

    schema = Schema(entities={"Order": Entity(model=Order, key={"partition": "O#{id}", "sort": "O"})})
    assert spec(declare(schema).entities["Order"].attributes["id"]) == {"type": "integer"}


@pytest.mark.parametrize(
    "line, more, model, expected",
    [
        ("a = {}['URL']", "", "models.py:Order", "models.py:19 raised KeyError: 'URL'"),
        ("a = (", "", "models.py:Order", "models.py:19 raised SyntaxError"),
        ("a: Missing", "", "models.py:Order", "'Missing' is not defined"),
        ("", "", "models.py:Odrer", "has no attribute 'Odrer'"),
        ("", "", "models.py:Status", "it is no pydantic model"),
        ("", "", "gone.py:Order", "there is no file"),
        ("", "", "gone:Order", "No module named 'gone'"),
        ("", "", "models.py", "write path/to/models.py:Order"),
        ("", "attributes: {di: id}", "models.py:Order", 'has no attribute "di" to refine'),
        ("a: int", "attributes: {a: id}", "models.py:Order", "is of type integer in its model, so it cannot be id"),
    ],
)
def test_one_mistake_gives_one_error(line, more, model, expected):
    write("dataclass", line)
    (message,) = messages(more, model)
    assert expected in message


def test_a_marker_keeps_its_two_underscores():
    write("dataclass", '__type: Literal["ORDER"] = "ORDER"')
    declared()
    assert list(declare(read(Path("s.yaml"))).entities["Order"].attributes) == ["__type", "id"]
