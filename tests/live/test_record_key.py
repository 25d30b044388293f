import json
from decimal import Decimal

import pytest

from singletable.keys import Keys
from tests.cli.running import singletable
from tests.live.shop import Shop

RESERVED = "#singletable#record"
INVERTED = {"indexes": {"inverted": {"partition_key": "sk", "sort_key": "pk", "projection": "all"}}}


def schema(key, attributes=None, patterns=None, **table):
    entity = {"attributes": attributes or {"id": "id"}, "key": key, "patterns": patterns or {}}
    return {"table": table, "entities": {"Thing": entity}}


def errors_of(document, folder):
    (folder / "s.json").write_text(json.dumps(document))
    found = singletable("lock", folder / "s.json", "--format", "json").json["findings"]
    return [finding["rule"] for finding in found if finding["severity"] == "error"]


@pytest.mark.parametrize(
    ("kind", "reserved"),
    [
        ("id", None),
        ("string", RESERVED),
        ("integer", None),
        ("number", Decimal("-746453.82253")),
    ],
)
def test_a_bare_key_of_any_type_lives_beside_the_record(tmp_path, dynamodb, kind, reserved):
    shop = Shop(tmp_path, dynamodb, schema({"partition": "{id}"}, {"id": kind}, sort_key=None))
    assert shop.run("migrate run").status == 0
    [record] = shop.table.scan()["Items"]
    inspection = shop.keys.inspect(record)
    assert (inspection.entity, inspection.is_record, inspection.problems) == (None, True, ())
    assert shop.run("audit").rules == []
    for build in (shop.keys.item, shop.keys.key) if reserved else ():
        with pytest.raises(ValueError, match="reserved"):
            build("Thing", {"id": reserved})


def test_a_query_of_an_inverted_index_passes_over_it(tmp_path, dynamodb):
    patterns = {"tagged": {"by": ["tag"], "index": "inverted"}}
    document = schema({"partition": "{id}", "sort": "{tag}"}, {"id": "id", "tag": "string"}, patterns, **INVERTED)
    shop = Shop(tmp_path, dynamodb, document)
    shop.run("migrate run")
    query = shop.keys.query("Thing.tagged", {"tag": RESERVED})
    assert (shop.table.query(**query.requests[0])["Count"], query.run(shop.table)) == (1, [])


@pytest.mark.parametrize(
    ("record", "rules"),
    [
        pytest.param("META", [], id="apart"),
        pytest.param({"partition": "T#1", "sort": "S#1"}, ["key-collision", "query-leak"], id="an entity's key"),
        pytest.param({"partition": "T#x", "sort": "META"}, [], id="another sort key"),
        pytest.param({"partition": "T#x#y", "sort": "S#1"}, ["query-leak"], id="in the inverted index"),
        pytest.param("T#{id}", ["invalid-schema"], id="a template"),
    ],
)
def test_a_declared_key_is_proved(tmp_path, record, rules):
    patterns = {"tagged": {"by": ["tag"], "index": "inverted"}}
    key, attributes = {"partition": "T#{id}", "sort": "S#{tag}"}, {"id": "id", "tag": "id"}
    assert sorted(errors_of(schema(key, attributes, patterns, record=record, **INVERTED), tmp_path)) == rules


def test_a_template_that_spells_the_default_collides(tmp_path):
    assert errors_of(schema({"partition": "#singletable#{id}"}, sort_key=None), tmp_path) == ["key-collision"]


def test_a_number_key_takes_a_number_and_is_locked(tmp_path):
    def errors(record):
        return errors_of(schema({"partition": "{id}"}, {"id": "integer"}, sort_key=None, record=record), tmp_path)

    assert errors("META") == ["invalid-schema"]
    assert errors("-1") == ["key-collision"]
    assert errors("0.5") == []
    assert Keys.load(tmp_path / "s.lock.json").layout.record_key == {"pk": Decimal("0.5")}
    assert errors("1.5") == ["breaking-change"]
