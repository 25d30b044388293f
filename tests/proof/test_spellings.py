"""Time formats, modifiers and optional slots: no verdict disagrees with brute force, and usual keys are decided."""

import pytest

from singletable.model.attribute import ValueType
from singletable.model.attribute_types import TIME_FORMATS
from singletable.model.modifiers import DIRECTIVES, MODIFIERS
from singletable.model.template import parse_template
from singletable.proof import misorder, overlap
from tests.proof import spellings
from tests.proof.worlds import key, tally


def test_brute_force_knows_every_format_modifier_and_directive():
    assert {format or "millis" for format in spellings.STORED} == set(TIME_FORMATS)
    assert set(MODIFIERS) == {"quoted", "reversed", "epoch"}
    assert [unit for unit in DIRECTIVES if f"%{unit}" not in "".join(spellings.BUCKETS)] == []


def test_collisions_ambiguity_and_leaks():
    verdicts = tally(spellings.check_overlap, range(200))
    assert min(verdicts["safe"], verdicts["unsafe"]) > 30
    assert verdicts["unproven"] + verdicts["missed"] <= 15


def test_order():
    verdicts = tally(spellings.check_order, range(150))
    assert min(verdicts["safe"], verdicts["unsafe"]) > 30
    assert verdicts["unproven"] + verdicts["missed"] <= 10


def test_the_trie_and_the_facts():
    assert tally(spellings.check_facts, range(12)) == {"held": 12}


TYPES = {"ksuid": ValueType("ksuid")} | {
    name: ValueType("timestamp", format=name) for name in TIME_FORMATS if name != "millis"
}


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("D#{timestamp:%F} / {timestamp}#{a}", "safe"),
        ("D#{timestamp:%F} / {a}", "unsafe"),
        ("D#{date:%Y-%m} / {date:%d}", "safe"),
        ("D#{date:%Y-%m} / {date:%j}", "safe"),
        ("D#{date:%m-%d}", "unsafe"),
        ("{a} / {timestamp:epoch}", "unsafe"),
        ("{a} / {seconds:epoch}", "safe"),
        ("{isoformat}{a}", "safe"),
        ("{string1:quoted}#{string2:quoted}", "safe"),
        ("{string1:quoted}/{string2:quoted}", "unsafe"),
        ("{padded:reversed}{a}", "safe"),
        ("{a}#{b?}#{c?}", "safe"),
        ("A#{ksuid1?}{ksuid2?}", "unsafe"),
    ],
)
def test_ambiguity(text, status):
    templates = key(text, **TYPES, ksuid1=TYPES["ksuid"], ksuid2=TYPES["ksuid"])
    names = [name for template in templates for name in template.names]
    assert overlap(templates, templates, differ=names).status == status


@pytest.mark.parametrize(
    ("one", "other", "status"),
    [
        ("A#{a?}", "A#", "unsafe"),
        ("A#{a?}", "A", "safe"),
        ("M#{timestamp:%Y-%m}", "M#{date}", "safe"),
        ("M#{timestamp:%F}", "M#{date}", "unsafe"),
        ("M#{timestamp:%F} / {timestamp}", "M#{isoformat:%F} / {a}", "unsafe"),
        ("M#{timestamp:%Y}", "M#{integer}", "unsafe"),
        ("{timestamp:epoch}", "{epoch}", "unsafe"),
        ("{epoch_millis}", "{epoch}", "safe"),
        ("{isoformat}", "{pynamodb}", "safe"),
        ("{email:quoted}", "PROFILE", "safe"),
        ("{string:quoted}", "%C3%85s", "unsafe"),
        ("{string:quoted}", "a#b", "safe"),
        ("{ksuid}", "{ulid}", "safe"),
    ],
)
def test_collisions(one, other, status):
    assert overlap(key(one, **TYPES), key(other, **TYPES)).status == status


@pytest.mark.parametrize(
    ("text", "status"),
    [
        *((f"{{{name}}}#{{a}}", "safe") for name in TYPES),
        ("{isoformat}|{a}", "safe"),
        ("{timestamp:epoch}#{a}", "safe"),
        ("{timestamp:%F}#{timestamp}", "safe"),
        ("{timestamp:%F}#{a}", "unsafe"),
        ("{date:%Y}/{date:%m}/{date:%d}#{a}", "safe"),
        ("{date:%d/%m/%Y}", "unsafe"),
        ("{padded:reversed}#{a}", "safe"),
        ("{string:quoted}", "unsafe"),
        ("{uuid:quoted}", "safe"),
        ("{date?}#{a}", "safe"),
        ("{timestamp?:epoch}#{a}", "safe"),
        ("{date?}|{a}", "unsafe"),
    ],
)
def test_the_order_of_the_first_value(text, status):
    (template,) = key(text, **TYPES)
    assert misorder(template, (), template.names[:1]).status == status


@pytest.mark.parametrize("name", ["a:b", "a?", "a:quoted", "a.b"])
def test_a_declared_name_is_never_read_as_a_modifier(name):
    template = parse_template(
        f"{{{name}}}#{{{name}?:quoted}}", lambda _: ValueType("id"), is_name={"a", name}.__contains__
    )
    assert [(slot.name, slot.suffix) for slot in template.slots] == [(name, ""), (name, "?:quoted")]
