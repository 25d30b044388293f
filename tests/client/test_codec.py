"""The compiled encoder and decoder, against the key builder and boto3's own conversion."""

import copy
import dataclasses
import enum
import functools
import pickle
import sys
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import NotRequired, TypedDict

import pydantic
import pytest
import yaml
from boto3.dynamodb.types import TypeDeserializer

from singletable.generator.module import python_module
from tests.cli.running import singletable
from tests.client.modules import module_of, source_of
from tests.support.planning import plan_of

NOON = datetime(2025, 1, 10, 12, tzinfo=UTC)
EVERYTHING = """
table: {ttl: ttl, indexes: {plain: {partition_key: town, sort_key: {field: rank, type: N}}}}
entities:
  T:
    attributes:
      id: {type: id, field: null}
      kind: {const: thing, field: _type}
      text: {type: string, field: t}
      email: {type: email, case: lower}
      status: {enum: [a, b], default: a}
      rank: optional integer
      town: optional string
      price: number
      ulid: optional ulid
      on: boolean
      at: timestamp
      epoch: {type: timestamp, format: epoch_millis}
      day: {type: date, default: "2025-01-01"}
      ttl: optional integer
      data: optional binary
      list: optional list
      map: optional map
      set: optional set
      any: optional any
    key: {partition: "T#{id}", sort: T}
    patterns:
      by_email: {by: [email], order: [text, at], shards: 4}
      ranked: {by: [status], order: [price], when: {"on": true}}
      in_town: {by: [town], order: [rank], index: plain}
""".replace(" on:", ' "on":')
USUAL = {"id": "1", "text": "a b#", "email": "A@b", "price": Decimal("1.5"), "on": True, "at": NOON, "epoch": NOON}
DOCUMENTS = {
    "data": b"\0",
    "list": [None, Decimal(1), {"a": b"b"}],
    "map": {"s": {"x"}},
    "set": {Decimal(1)},
    "any": True,
}


@pytest.fixture(scope="module")
def everything():
    return module_of(source_of(EVERYTHING))


def outcome(build):
    try:
        return build()
    except ValueError as error:
        return str(error)


@pytest.mark.parametrize(
    "name", ["id", "text", "email", "status", "rank", "town", "price", "ulid", "on", "at", "ttl", "list", "map"]
)
def test_the_encoder_agrees_with_the_key_builder_on_every_value(everything, name):
    entities = everything._SCHEMA.entities
    values = [None, "", "a", "b@é", "a#b", "\ud800", "x" * 3000, "x" * 500_000, 0, -7, 10**37, 10**60, 10**38 + 1]
    deep = functools.reduce(lambda inner, _: [inner], range(30), [1])
    values += [deep, [deep], [{"": 1}], [{"é": (0.5, NOON, None, {"a"})}], ["\ud800"], (1,), {"a": 1}]
    values += [{"a": "b", "": "c"}, {"a": "b", "é": "c"}, {1: "a"}, {"a": "\ud800"}, {"a": "x" * 500_000}, ["a", "é"]]
    values += ["0" * 26, "0" * 26 + "\n", "0" * 25 + "a"]
    for value in [*values, 0.1, Decimal("1E+100"), True, False, NOON, NOON.replace(tzinfo=None), ["x" * 500_000]]:
        thing = everything.T(**USUAL | {"town": "x", "rank": 1, name: value})
        encoded = outcome(lambda thing=thing: TypeDeserializer().deserialize({"M": entities["T"].encode(thing)}))
        assert encoded == outcome(lambda thing=thing: entities.keys.item("T", vars(thing))), repr(value)[:20]


@pytest.mark.parametrize("more", [{}, DOCUMENTS | {"rank": -3, "town": "é", "ttl": 2 * 10**9}], ids=["bare", "full"])
def test_every_type_comes_back_from_the_table(connect, everything, more):
    at, thing = connect(everything), everything.T(**USUAL | more)
    assert at.db.t.create(thing) == at.db.t.get(id="1") == at.db.t.query.by_email(email="a@B").first() == thing
    assert (thing.kind, thing.status, thing.day) == ("thing", "a", date(2025, 1, 1))


def test_buckets_members_and_optional_slots(connect):
    module = module_of(
        source_of("""
        entities:
          Visit:
            attributes: {id: id, room: optional id, at: timestamp, to: map, to.town: id, n: {type: integer, default: 0}}
            key: {partition: "VISIT#{id}", sort: "ROOM#{room?}"}
            patterns:
              monthly: {key: {partition: "MONTH#{at:%Y-%m}", sort: "{at}"}}
              in_town: {by: [to.town]}
        """)
    )
    db = connect(module).db
    db.visit.create(module.Visit(id="1", at=NOON, to={"town": "oslo"}))
    db.visit.update(id="1", set={"to.town": "bergen"}, add={"n": 1})
    visit = module.Visit(id="1", at=NOON, to={"town": "bergen"}, n=1)
    assert db.visit.get(id="1") == visit and db.visit.get(id="1", room="a") is None
    assert (
        list(db.visit.query.in_town(to_town="bergen")) == list(db.visit.query.monthly(at=date(2025, 1, 31))) == [visit]
    )
    assert list(db.visit.query.monthly(at=NOON, after=NOON)) == []


def test_an_entitys_class_is_a_dataclass(monkeypatch):
    schema = {
        "attributes": {"id": "id", "tags": {"type": "list", "default": []}},
        "key": {"partition": "T#{id}", "sort": "T"},
    }
    source = source_of({"entities": {"T": schema}})
    assert [field.name for field in dataclasses.fields(module_of(source).T)] == ["id", "tags"]
    module = module_of(source)
    monkeypatch.setitem(sys.modules, "db", module)
    thing = module.T(id="1")
    assert thing.tags is not module.T(id="1").tags
    assert (repr(thing), dataclasses.asdict(thing)) == ("T(id='1', tags=[])", {"id": "1", "tags": []})
    assert pickle.loads(pickle.dumps(thing)) == copy.copy(thing) == thing != dataclasses.replace(thing, id="2")
    with pytest.raises(TypeError):
        module.T("1")


class Colour(enum.Enum):
    RED = "red"


@dataclasses.dataclass
class Size:
    width: int


@dataclasses.dataclass(frozen=True)
class AsDataclass:
    id: uuid.UUID
    colour: Colour
    weight: float
    size: Size
    note: str | None = None


class AsModel(pydantic.BaseModel):
    id: uuid.UUID
    colour: Colour = pydantic.Field(alias="color")
    weight: float = pydantic.Field(lt=10)
    size: Size
    note: str | None


class AsDict(TypedDict):
    id: uuid.UUID
    colour: Colour
    weight: float
    size: Size
    note: NotRequired[str]


def with_model(cls):
    schema = """
    entities:
      T:
        attributes: {id: uuid, colour: {enum: [red]}, weight: number, size: map, note: optional string}
        key: {partition: "T#{id}", sort: T}
    """
    plan = plan_of(yaml.safe_load(schema))
    entity = dataclasses.replace(plan.declaration.entities["T"], model=f"{__name__}:{cls.__name__}")
    return module_of(python_module(dataclasses.replace(plan.declaration, entities={"T": entity}), plan.lock))


VALUES = {"id": uuid.UUID(int=1), "weight": 0.1, "size": Size(2)}


@pytest.mark.parametrize(
    "thing",
    [
        AsDataclass(colour=Colour.RED, **VALUES),
        AsModel(color="red", note=None, **VALUES),
        AsDict(colour=Colour.RED, **VALUES),
    ],
    ids=["dataclass", "pydantic", "TypedDict"],
)
def test_an_applications_own_class_comes_back_in_its_own_types(connect, thing):
    db = connect(with_model(AsDict if isinstance(thing, dict) else type(thing))).db
    db.t.create(thing)
    assert db.t.get(id=VALUES["id"]) == thing


MODELS = """
import pydantic
from pynamodb import attributes, models


class Note(pydantic.BaseModel):
    pk: str
    id: str
    tags: set[str]


class Page(models.Model):
    class Meta:
        table_name = "unused"

    pk = attributes.UnicodeAttribute(hash_key=True)
    sk = attributes.UnicodeAttribute(range_key=True)
    id = attributes.UnicodeAttribute()
    at = attributes.UTCDateTimeAttribute(attr_name="t")
    rev = attributes.VersionAttribute()
"""


def test_a_class_that_holds_its_own_keys_is_given_them(connect, tmp_path, monkeypatch):
    pytest.importorskip("pynamodb")
    (tmp_path / "own_models.py").write_text(MODELS)
    entities = {
        name: {"model": f"own_models.py:{name}", "key": {"partition": f"{name}#{{id}}", "sort": name}}
        for name in ("Note", "Page")
    }
    (tmp_path / "s.yaml").write_text(yaml.safe_dump({"entities": entities}))
    monkeypatch.syspath_prepend(tmp_path)
    exported = singletable("export", "python", tmp_path / "s.yaml")
    assert exported.status == 0, exported.err
    module = module_of(exported.out)
    db = connect(module).db
    assert db.note.put(module.Note(pk="", id="1", tags=set())) == module.Note(pk="Note#1", id="1", tags=set())
    page = db.page.create(module.Page(id="1", at=NOON))
    again = db.page.put(db.page.get(id="1"))
    assert (again.pk, again.at, again.rev) == ("Page#1", NOON, page.rev + 1)


def test_a_models_own_refusal_shows_no_value(connect):
    module = with_model(AsModel)
    db = connect(module).db
    db.t.create(AsModel(color="red", note=None, **VALUES))
    with pytest.raises(module.DecodeError, match=r"^the class AsModel refuses a stored T for its weight$") as caught:
        db.t.update(id=VALUES["id"], set={"weight": 99})
    assert caught.value.__context__ is None


def test_a_change_of_keys_alone_is_none_for_a_class_that_holds_them_or_has_no_equality(tmp_path, monkeypatch):
    pytest.importorskip("pynamodb")
    (tmp_path / "streamed_models.py").write_text(MODELS)
    page = {"model": "streamed_models.py:Page", "key": {"partition": "Page#{id}", "sort": "Page"}}
    (tmp_path / "s.yaml").write_text(yaml.safe_dump({"entities": {"Page": page}}))
    monkeypatch.syspath_prepend(tmp_path)
    db = module_of(singletable("export", "python", tmp_path / "s.yaml").out).Client("absent")
    texts = {"pk": "Page#1", "sk": "Page", "id": "1", "t": "2025-01-10T12:00:00.000000+0000"}
    old = {field: {"S": text} for field, text in texts.items()} | {"rev": {"N": "1"}}

    def decoded(**changes):
        return db.decode({"eventName": "MODIFY", "dynamodb": {"OldImage": old, "NewImage": old | changes}})

    assert decoded(gsi1pk={"S": "x"}) is None
    assert decoded(rev={"N": "2"}).new.rev == 2
