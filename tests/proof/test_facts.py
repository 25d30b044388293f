import pytest

from singletable.model.attribute import ValueType
from singletable.model.template import Template, shard_slot
from singletable.proof import count_keys, fixed_width, folds, includes, may_hold, sample, shortest_bytes
from tests.proof.worlds import TYPES, keeps_promise, key, one_of

ID, STRING = ValueType("id"), ValueType("string")


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        (STRING, ID),
        (STRING, ValueType("email")),
        (ID, ValueType("timestamp")),
        (ID, one_of("a", "b")),
        (one_of("a", "b"), ValueType("string", const="a")),
        (one_of("a", "b", "c"), ValueType("string", pattern="[ab]")),
        (ValueType("number"), ValueType("integer")),
        (ValueType("integer"), ValueType("integer", width=3)),
        (ValueType("integer", width=4), ValueType("integer", width=3)),
        (ValueType("id", max_length=26), ValueType("ulid")),
        (ValueType("string", max_length=10**9), ValueType("string", max_length=10**8)),
        (ValueType("string", pattern="[a-z]{1,500}"), ValueType("string", pattern="[a-c]{2,400}")),
        (ValueType("string", pattern="(?!a).+"), ValueType("id", pattern="(?!a).+")),
        (ValueType("any"), ValueType("list")),
    ],
)
def test_strict_inclusion(wide, narrow):
    assert includes(wide, narrow, "#")
    assert not includes(narrow, wide, "#")


def test_inclusion_knows_the_delimiter_and_the_stored_type():
    assert not includes(ID, ValueType("timestamp"), ":")
    assert not includes(STRING, ValueType("integer"), "#")
    assert not includes(ValueType("list"), ValueType("map"), "#")


@pytest.mark.parametrize(
    "value_type",
    [
        *TYPES.values(),
        ValueType("string", pattern=r"[A-Z]{3}-\d{4}"),
        ValueType("string", max_length=1, case="lower"),
        ValueType("email", max_length=5),
        ValueType("date", pattern="1999.*"),
    ],
)
def test_samples_keep_the_promise_and_differ(value_type):
    values = [sample(value_type, "#", nth) for nth in range(2 if value_type.type == "boolean" else 20)]
    assert all(keeps_promise(value_type, value, "#") and value.isprintable() for value in values)
    assert len(set(values)) == len(values)


@pytest.mark.parametrize("pattern", [r"(?=.*\d)(?=.*[A-Z]).{8,}", r"(\w{6})-\1", "(a|b)*a(a|b){40}"])
def test_a_sample_matches_a_hard_pattern(pattern):
    value_type = ValueType("string", pattern=pattern)
    assert keeps_promise(value_type, sample(value_type, "#"), "#")


def test_count_keys():
    assert count_keys(key("ALL"), 10) == 1
    assert count_keys(key("{boolean}#{x} / {x}", x=one_of("a", "b", "c")), 10) == 6
    assert count_keys(key("{x}", "lower", x=one_of("a", "A", "b")), 10) == 2
    assert count_keys(key("{x}", "lower", x=ValueType("string", pattern="(?i)abcdefghijk")), 10) == 1
    assert count_keys(key("{x}", x=ValueType("integer", width=1)), 10) == 10
    assert count_keys([Template.of(["S", shard_slot(11)])], 10) is None
    assert count_keys(key("{a}"), 10) is None


def test_shortest_bytes():
    assert shortest_bytes(*key("é#{ulid}#{padded}#{email}")) == 2 + 1 + 26 + 1 + 3 + 1 + 3
    assert shortest_bytes(*key("{x:escaped}", x=one_of("#", "日本"))) == 3


def test_widths_and_characters():
    assert {name for name in TYPES if fixed_width(TYPES[name])} == {"ulid", "uuid", "timestamp", "date", "padded"}
    assert fixed_width(one_of("ab", "cd"))
    assert {name for name in TYPES if may_hold(TYPES[name], "#", "#")} == {"string", "email", "binary"}
    assert {name for name in TYPES if not may_hold(TYPES[name], "-", "-")} == {"id", "ulid", "boolean", "padded"}


@pytest.mark.parametrize(
    ("value_type", "expected"),
    [
        (ID, ("a1", "A1")),
        (ValueType("string", pattern=r"\d{9}[xX]"), ("111111111x", "111111111X")),
        (one_of("A", "a", "b"), ("A", "a")),
        (one_of("A", "b"), None),
        (ValueType("email", case="lower"), None),
        (ValueType("ulid"), None),
        (ValueType("timestamp"), None),
    ],
)
def test_folds(value_type, expected):
    [template] = key("{x}", "lower", x=value_type)
    assert folds(template.slots[0], template) == expected
    assert folds(template.slots[0], template._replace(case=None)) is None
