import pytest

from singletable.model.attribute import Domain
from singletable.model.template import Template, shard_slot
from singletable.proof import count_keys, fixed_width, folds, includes, may_hold, sample, shortest_bytes
from tests.proof.worlds import TYPES, keeps_promise, key, one_of

ID, STRING = Domain("id"), Domain("string")


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        (STRING, ID),
        (STRING, Domain("email")),
        (ID, Domain("timestamp")),
        (ID, one_of("a", "b")),
        (one_of("a", "b"), Domain("string", const="a")),
        (one_of("a", "b", "c"), Domain("string", pattern="[ab]")),
        (Domain("number"), Domain("integer")),
        (Domain("integer"), Domain("integer", width=3)),
        (Domain("integer", width=4), Domain("integer", width=3)),
        (Domain("id", max_length=26), Domain("ulid")),
        (Domain("string", max_length=10**9), Domain("string", max_length=10**8)),
        (Domain("string", pattern="[a-z]{1,500}"), Domain("string", pattern="[a-c]{2,400}")),
        (Domain("string", pattern="(?!a).+"), Domain("id", pattern="(?!a).+")),
        (Domain("any"), Domain("list")),
    ],
)
def test_strict_inclusion(wide, narrow):
    assert includes(wide, narrow, "#")
    assert not includes(narrow, wide, "#")


def test_inclusion_knows_the_delimiter_and_the_stored_type():
    assert not includes(ID, Domain("timestamp"), ":")
    assert not includes(STRING, Domain("integer"), "#")
    assert not includes(Domain("list"), Domain("map"), "#")


@pytest.mark.parametrize(
    "domain",
    [
        *TYPES.values(),
        Domain("string", pattern=r"[A-Z]{3}-\d{4}"),
        Domain("string", max_length=1, case="lower"),
        Domain("email", max_length=5),
        Domain("date", pattern="1999.*"),
    ],
)
def test_samples_keep_the_promise_and_differ(domain):
    values = [sample(domain, "#", nth) for nth in range(2 if domain.type == "boolean" else 20)]
    assert all(keeps_promise(domain, value, "#") and value.isprintable() for value in values)
    assert len(set(values)) == len(values)


@pytest.mark.parametrize("pattern", [r"(?=.*\d)(?=.*[A-Z]).{8,}", r"(\w{6})-\1", "(a|b)*a(a|b){40}"])
def test_a_sample_matches_a_hard_pattern(pattern):
    domain = Domain("string", pattern=pattern)
    assert keeps_promise(domain, sample(domain, "#"), "#")


def test_count_keys():
    assert count_keys(key("ALL"), 10) == 1
    assert count_keys(key("{boolean}#{x} / {x}", x=one_of("a", "b", "c")), 10) == 6
    assert count_keys(key("{x}", "lower", x=one_of("a", "A", "b")), 10) == 2
    assert count_keys(key("{x}", "lower", x=Domain("string", pattern="(?i)abcdefghijk")), 10) == 1
    assert count_keys(key("{x}", x=Domain("integer", width=1)), 10) == 10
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
    ("domain", "expected"),
    [
        (ID, ("a1", "A1")),
        (Domain("string", pattern=r"\d{9}[xX]"), ("111111111x", "111111111X")),
        (one_of("A", "a", "b"), ("A", "a")),
        (one_of("A", "b"), None),
        (Domain("email", case="lower"), None),
        (Domain("ulid"), None),
        (Domain("timestamp"), None),
    ],
)
def test_folds(domain, expected):
    [template] = key("{x}", "lower", x=domain)
    assert folds(template.slots[0], template) == expected
    assert folds(template.slots[0], template._replace(case=None)) is None
