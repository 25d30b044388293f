import random
from decimal import Decimal

import pytest

from singletable.keys import Keys
from singletable.keys.item_reader import ItemReader
from singletable.keys.matching import Matcher
from singletable.model.attribute import ValueType
from singletable.model.template import Slot, Template
from tests.keys.building import NOON, ULID, entity, keys_for, with_entity, written
from tests.support.items import TEXTS


def keys_only(row):
    return {field: value for field, value in row.items() if field.endswith(("pk", "sk"))}


def test_typed_values_come_out_of_every_key():
    attributes = {"name": "string", "n": {"type": "integer", "width": 4}, "total": "number", "on": "boolean"}
    keys = keys_for(T=entity(attributes, sort="{name}#{n}", p=written("ON#{on}", "{total}")))
    values = {"id": "é", "name": "a#0001#%", "n": 20, "total": Decimal("-1.5"), "on": True}
    found = keys.parse(keys_only(keys.item("T", values)))
    assert found == ("T", values)
    assert type(found[1]["n"]) is int


def test_a_folded_key_gives_back_what_has_one_case():
    attributes = {"ref": "ulid", "at": "timestamp", "state": {"enum": ["Open"]}, "name": "string"}
    keys = keys_for(T=entity(attributes, sort={"template": "S#{ref}#{at}#{state}#{name:escaped}", "case": "lower"}))
    values = {"id": "1", "ref": ULID, "at": NOON, "state": "Open", "name": "ΟΔΟΣ\nA"}
    assert keys.parse(keys.item("T", values))[1] == values
    assert keys.parse(keys_only(keys.item("T", values)))[1] == {**values, "name": "οδος\na"}


def test_a_value_that_a_key_leaves_in_doubt_is_left_out():
    keys = keys_for(T=entity({"a": "string", "b": "string"}, p=written("P", "{a}#{b}", returns="keys")))
    row = keys.item("T", {"id": "1", "a": "x#y", "b": "z"})
    assert keys.parse(row)[1] == {"id": "1", "a": "x#y", "b": "z"}
    assert keys.parse(keys_only(row))[1] == {"id": "1"}


def test_types_tell_entities_apart():
    keys = keys_for(A=entity({"v": "ulid"}, sort="DOC#{v}"), B=entity({"v": "timestamp"}, sort="DOC#{v}"))
    assert [keys.parse({"pk": "T#1", "sk": f"DOC#{text}"})[0] for text in (ULID, NOON)] == ["A", "B"]
    with pytest.raises(ValueError, match="matches no entity"):
        keys.parse({"pk": "T#1", "sk": "DOC#other"})
    with pytest.raises(ValueError, match="lacks its table key: sk"):
        keys.parse({"pk": "T#1"})


def test_markers_tell_entities_apart_where_keys_overlap():
    keys = keys_for(A=entity({"kind": {"const": "a"}}), B=entity({"kind": {"const": "b"}}, sort="B"))
    keys = with_entity(keys, "B", key=keys.layout.entities["A"].key)
    assert [keys.parse(keys.item(name, {"id": "1"}))[0] for name in "AB"] == ["A", "B"]
    with pytest.raises(ValueError, match="several equally well"):
        keys.parse({"pk": "T#1", "sk": "T"})


def test_a_row_is_tried_against_few_of_many_entities(monkeypatch):
    layout = keys_for(**{f"E{n}": entity({"t": "id"}, "{t}#ALL", f"E{n}#{{id}}") for n in range(40)}).layout
    tried, table_key = set(), ItemReader.table_key
    monkeypatch.setattr(
        ItemReader, "table_key", lambda self, *rest: tried.add(self.entity.name) or table_key(self, *rest)
    )
    assert Keys(layout).parse({"pk": "t#ALL", "sk": "E17#1"}) == ("E17", {"t": "t", "id": "1"})
    assert tried == {"E17"}


def test_matching_gives_up_on_a_hopeless_key():
    slots = [Slot(name, ValueType("string")) for name in "abcdef"]
    assert Matcher(Template.of([*slots, Slot("g", ValueType("ulid"))])).match("#" * 2000, {}) is None


def test_whatever_a_match_gives_is_what_was_rendered():
    rng, complete = random.Random(0), 0
    for _ in range(1500):
        delimiter = rng.choice("#|")
        slots = [Slot(rng.choice("xyz"), ValueType("string"), rng.random() < 0.6) for _ in range(rng.randint(1, 3))]
        parts = [part for slot in slots for part in (rng.choice(["", "a", delimiter, delimiter]), slot)]
        template, texts = Template.of(parts, None, delimiter), {name: rng.choice([*TEXTS, "|a"]) for name in "xyz"}
        match = Matcher(template).match(template.render(texts), {})
        assert match.values.items() <= texts.items(), (template.text, texts)
        assert match.complete == (match.values.keys() == set(template.names))
        complete += match.complete
    assert complete > 1000
