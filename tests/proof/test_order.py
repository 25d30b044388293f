import pytest

from singletable.model.attribute import ValueType
from singletable.model.template import Slot, Template
from singletable.proof import misorder
from tests.proof.worlds import assert_promises, key, one_of


def decide(text, given, order, *options, **value_types):
    [template] = key(text, *options, **value_types)
    verdict = misorder(template, given.split(), order.split())
    if verdict.unsafe:
        assert_promises([template], verdict.left)
        assert_promises([template], verdict.right)
        assert template.render(verdict.left).encode() >= template.render(verdict.right).encode()
    return verdict


@pytest.mark.parametrize(
    ("text", "given", "order", "expected"),
    [
        ("N#{string}", "", "string", "safe"),
        ("{string}#{ulid}", "", "string", "unsafe"),
        ("{a}#{ulid}", "", "a", "unsafe"),
        ("{a}#END", "", "a", "unsafe"),
        ("{a:escaped}#{ulid}", "", "a", "safe"),
        ("{string:escaped}#{a:escaped}#{b}", "", "string a b", "safe"),
        ("{string:escaped}#{a}#{b}", "", "string a b", "unsafe"),
        ("{timestamp}{a}", "", "timestamp a", "safe"),
        ("{string}#{date}#{uuid}", "string", "date uuid", "safe"),
        ("{boolean}#{padded}#{a}", "", "boolean padded", "safe"),
        ("{number}", "", "number", "unsafe"),
        ("{a}#{timestamp}", "", "timestamp", "unsafe"),
        ("{ulid}#{date}", "", "date ulid", "unsafe"),
        ("{ulid}#{date}", "date", "date ulid", "safe"),
        ("{ulid}", "", "", "safe"),
        ("{ulid}", "", "elsewhere", "unsafe"),
        ("{a}{b}", "b", "a", "unsafe"),
    ],
)
@pytest.mark.parametrize("case", [None, "lower", "upper"])
def test_orders(text, given, order, case, expected):
    assert decide(text, given, order, case).status == expected


def test_lap_10_sorts_before_lap_9():
    verdict = decide("LAP#{integer}", "", "integer")
    assert (verdict.left, verdict.right) == ({"integer": "9"}, {"integer": "10"})


def test_a_space_sorts_before_the_delimiter():
    verdict = decide("{a}#{ulid}", "", "a")
    assert (verdict.left["a"], verdict.right["a"]) == ("a1", "a1 b")


@pytest.mark.parametrize(
    ("value_type", "expected"),
    [
        (ValueType("integer", pattern=r"\d{4}"), "safe"),
        (ValueType("integer", pattern=r"\d{4,5}"), "unsafe"),
        (ValueType("integer", pattern=r"-\d{4}"), "unsafe"),
        (ValueType("integer", max_length=1), "safe"),
        (ValueType("number", pattern=r"\d(\.\d+)?"), "safe"),
        (one_of("1", "2", "30", type="integer"), "safe"),
        (one_of("1", "4", "30", type="integer"), "unsafe"),
        (one_of("open", "opened"), "safe"),
        (one_of("open", "open now"), "unsafe"),
        (ValueType("string", pattern="[a-z0-9-]+"), "safe"),
    ],
)
def test_narrow_types(value_type, expected):
    assert decide("{x}#{a}", "", "x", x=value_type).status == expected


def test_a_slot_with_one_value_is_as_good_as_a_literal():
    assert decide("{x}#{date}", "", "date", x=one_of("only")).safe


@pytest.mark.parametrize(("delimiter", "expected"), [("#", "safe"), ("!", "safe"), ("|", "unsafe"), (":", "unsafe")])
@pytest.mark.parametrize("text", ["{string:escaped}", "{string:escaped}D{a}"])
def test_escaping_keeps_order_only_with_a_low_delimiter(text, delimiter, expected):
    assert decide(text.replace("D", delimiter), "", "string", None, delimiter).status == expected


@pytest.mark.parametrize(
    ("value_type", "expected"),
    [
        (ValueType("number"), "unsafe"),
        (ValueType("id"), "unsafe"),
        (ValueType("ulid"), "safe"),
        (ValueType("integer", pattern=r"\d+"), "unsafe"),
        (ValueType("integer", pattern=r"\d+", max_length=4), "safe"),
        (ValueType("integer", width=3), "safe"),
    ],
)
def test_loose_padding(value_type, expected):
    assert misorder(Template.of([Slot("x", value_type, pad=(4, "0")), "#"]), [], ["x"]).status == expected


def test_a_value_can_turn_the_sigma_before_it_into_a_final_one():
    assert decide("{a}:{b}", "a", "b", "lower").left == {"a": "aΣ", "b": "a"}
    assert decide("{a}:{timestamp}", "a", "timestamp", "lower").safe
    assert decide("{a}#{b}", "a", "b", "lower").safe
