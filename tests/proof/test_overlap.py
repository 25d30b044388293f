import os
import subprocess
import sys

import pytest

from singletable.model.attribute import ValueType
from singletable.model.template import Slot, Template, shard_slot
from singletable.proof import language, overlap
from tests.proof.worlds import assert_promises, key, one_of


def pattern(source, **promises):
    return ValueType("string", pattern=source, **promises)


def status(left, right, **options):
    verdict = overlap(left, right, **options)
    if verdict.unsafe:
        assert_promises(left, verdict.left)
        assert_promises(right, verdict.right)
    return verdict.status


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("C#{c} / DOC#{a}", "C#{c} / DOC#{b}", "unsafe"),
        ("DOC#{ulid}", "DOC#{uuid}", "safe"),
        ("{string}", "USER#{ulid}", "unsafe"),
        ("{a}", "USER#{ulid}", "safe"),
        ("{string:escaped}", "USER#{ulid}", "safe"),
        ("{string:escaped}", "a%23b", "unsafe"),
        ("{string:escaped}", "a%41", "safe"),
        ("{email}", "a#b@c", "unsafe"),
        ("{email}", "@a", "safe"),
        ("{date}", "2024-02-29", "unsafe"),
        ("{date}", "2000-02-29", "unsafe"),
        ("{date}", "1900-02-29", "safe"),
        ("{date}", "2025-04-31", "safe"),
        ("{date}", "0000-01-01", "safe"),
        ("{timestamp}", "2025-01-10T24:00:00.000Z", "safe"),
        ("{timestamp}", "{date}T{a}", "unsafe"),
        ("{ulid}", "8" + "0" * 25, "safe"),
        ("{integer}", "-0", "safe"),
        ("{integer}", "007", "safe"),
        ("{padded}", "007", "unsafe"),
        ("{padded}", "1000", "safe"),
        ("{padded}", "-07", "safe"),
        ("{number}", "1.50", "safe"),
        ("{number}", "-0.5", "unsafe"),
        ("{boolean}", "{integer}", "safe"),
        ("{binary}", "a#b", "unsafe"),
        ("USER#{a} / USER#{a}", "USER#{b} / USER#{c}", "unsafe"),
        ("USER#{a} / USER#{a}", "USER#one / USER#two", "safe"),
        ("{a} / {a}", "{ulid} / {uuid}", "safe"),
        ("{a} / {a}", "{b} / x{b}", "safe"),
        ("{a}{a}", "{b}x{b}", "safe"),
        ("x{a} / {integer}", "{b}x / {b}", "safe"),
        ("{string} / {string}#{string2}", "{a}#{b} / {a}#{b}", "safe"),
        ("{email} / {email}#{a}", "{string} / {string}", "safe"),
        ("{email} / {email}#{a}", "{string} / {string}#{string2}", "unsafe"),
        ("{a} / {a:escaped}", "x y / x%20y", "unsafe"),
        ("{a} / {a:escaped}", "x y / x%21y", "safe"),
    ],
)
def test_equality(left, right, expected):
    assert status(key(left), key(right)) == status(key(right), key(left)) == expected


@pytest.mark.parametrize(
    ("condition", "stored", "expected"),
    [
        ("O#{a} / USER#", "O#{a} / USERGROUP#{b}", "safe"),
        ("O#{a} / USER", "O#{a} / USERGROUP#{b}", "unsafe"),
        ("O#{a} / USERS", "O#{a} / USER", "safe"),
        ("O#{a} / ", "O#{a} / {b}", "unsafe"),
        ("O#{a}", "O#{a}#{b} / {c}", "unsafe"),
        ("{a} / {a}#X#", "{a} / {a}#Y#{b}", "safe"),
    ],
)
def test_prefix(condition, stored, expected):
    assert status(key(condition), key(stored), prefix=True) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{a}#{b}", "safe"),
        ("{a}{b}", "unsafe"),
        ("{a}_{b}", "unsafe"),
        ("{ulid}{a}", "safe"),
        ("{string}{ulid}", "safe"),
        ("{string}#{a}", "safe"),
        ("{string}#{string2}", "unsafe"),
        ("{string}#{a}#{string2}", "unsafe"),
        ("{string:escaped}#{string2}", "safe"),
        ("{email}#{string}", "unsafe"),
        ("{string} / {string}#{string2}", "safe"),
        ("{string}#{string2} / {string2}", "safe"),
        ("{integer}{integer2}", "unsafe"),
        ("{integer}-{integer2}", "safe"),
        ("{string}{string}", "safe"),
    ],
)
@pytest.mark.parametrize("case", [None, "lower", "upper"])
def test_ambiguity(text, case, expected):
    templates = key(text, case)
    assert status(templates, templates, differ=[name for t in templates for name in t.names]) == expected


def test_a_prefix_leaks_other_values_only_where_they_can_hold_the_delimiter():
    verdict = overlap(key("{string}#"), key("{string}#{ulid}"), prefix=True, differ=["string"])
    assert (verdict.left["string"], verdict.right["string"]) == ("alpha", "alpha#b")
    assert overlap(key("{string:escaped}#"), key("{string:escaped}#{ulid}"), prefix=True, differ=["string"]).safe
    assert overlap(key("{a}"), key("{a}#{b}"), prefix=True, differ=["a"]).unsafe


def test_an_attribute_that_a_key_lacks_can_differ():
    verdict = overlap(key("X"), key("X{a}"), prefix=True, differ=["a"])
    assert verdict.left["a"] != verdict.right["a"]
    assert overlap(key("{a}"), key("{a}"), differ=["elsewhere"]).unsafe


def test_case_folds_literals_and_escapes():
    assert status(key("USER#{a}", "lower"), key("user#{a}")) == "unsafe"
    assert status(key("USER#{a}", "lower"), key("USER#{a}")) == "safe"
    assert status(key("{string:escaped}", "lower", "|"), key("%7c", None, "|")) == "unsafe"
    assert status(key("{string:escaped}", "lower", "|"), key("%7C", None, "|")) == "safe"
    assert status(key("{a}", a=ValueType("id", case="lower")), key("META")) == "safe"


def test_folding_can_change_a_length():
    assert overlap(key("{a}", "upper", a=ValueType("id", max_length=1)), key("SS")).left == {"a": "ß"}


def test_a_final_sigma_depends_on_its_neighbours():
    assert overlap(key("{a}", "lower"), key("σοφός#", "lower")).safe
    assert overlap(key("{a}", "lower"), key("σοφός", "lower")).left == {"a": "σοφός"}
    sigma = one_of("Σ")
    assert status(key("a{x}", "lower", x=sigma), key("aς", "lower")) == "unsafe"
    assert status(key("{x} / a{x}", "lower", x=sigma), key("σ / aς")) == "unsafe"
    assert status(key("a{x}b", "lower", x=sigma), key("aςb")) == "safe"


def test_a_long_max_length_is_exact():
    name = ValueType("string", max_length=1000)
    assert status(key("{x}", x=name), key("a" * 1000)) == "unsafe"
    assert status(key("{x}", x=name), key("a" * 1001)) == "safe"
    huge = key("{x}#{y}#{a}", x=ValueType("string", max_length=10**9), y=ValueType("string", max_length=10**9))
    assert status(huge, huge, differ="xy") == "unsafe"


def test_a_pattern_narrows_its_type():
    assert status(key("{x}", x=pattern(r"\d+")), key("٣")) == "safe"
    assert status(key("{x}", x=ValueType("id", pattern=".+")), key("a#b")) == "safe"
    assert status(key("{x}", x=pattern("^u[a-z]{2,200}$")), key("u" + "a" * 200)) == "unsafe"
    assert status(key("{x}", x=pattern("^u[a-z]{2,200}$")), key("u" + "a" * 201)) == "safe"


@pytest.mark.parametrize(
    ("source", "other", "expected"),
    [
        (r"(?!admin$)(?=.*\d)[a-z0-9]{30,}", "{a}", "unsafe"),
        ("(?!admin)[a-z]+", "{a}#{b}", "safe"),
        ("(?!admin)[a-z]+", "admin{a}", "safe"),
        ("(?!admin$)[a-z]+", "admin{a}", "unsafe"),
        ("^(?!.*#).+$", "{a}#{b}", "safe"),
        ("^(?!-)[a-z-]{1,63}(?<!-)$", "{a}-", "safe"),
        (r"(?=.*\d)\w+", "{boolean}", "safe"),
        (r"\b[A-Z]+\b", "{a}#{b}", "safe"),
        (r"(\w+)-\1", "{a}#{b}", "safe"),
        (r"(^a)\1", "aa", "unsafe"),
        (r"(a)(\1b)\2", "aabab", "unsafe"),
        (r"(a)(?i:\1)", "aA", "unsafe"),
        (r"(?=(b))\1+", "bb", "unsafe"),
        (r"(?!(a)\1)a.", "ab", "unsafe"),
    ],
)
def test_an_irregular_pattern_is_widened_to_a_regular_one(source, other, expected):
    assert status(key("{x}", x=pattern(source)), key(other)) == expected


def test_what_widening_loses_is_unproven():
    verdict = overlap(key("{x}", x=pattern(r"(\w+)-\1")), key("a{a}-b"))
    assert verdict.status == "unproven"
    assert "the pattern of x" in verdict.advice


def test_loose_padding_merges_texts_but_not_numbers():
    for kind, filler, expected in [("id", "0", "unsafe"), ("number", "0", "safe"), ("integer", "1", "unsafe")]:
        padded = [Template.of([Slot("x", ValueType(kind), pad=(4, filler))])]
        assert status(padded, padded, differ=["x"]) == expected
    assert overlap([Template.of([Slot("n", ValueType("number"), pad=(4, "0"))])], key("00-5")).left == {"n": "-5"}


def test_shards():
    sharded = [Template.of(["S#", shard_slot(12)])]
    assert overlap(sharded, key("S#11")).left == {"$shard": "11"}
    assert overlap(sharded, key("S#12")).safe


def test_examples_are_plausible():
    verdict = overlap(key("C#{customer} / {string}"), key("C#{buyer} / DOC#{date}#{uuid}"))
    assert verdict.left == {"customer": "a1", "string": "DOC#2025-01-10#9e3779b9-7f4a-4c15-a39c-c0605cedc835"}


@pytest.mark.parametrize("source", ["(a+)+$", "(a?){3000}b", "(a|b)*a(a|b){40}", "(.{1,60}#?){1,60}", r"(a*)*\1b?"])
def test_a_hostile_pattern_ends_in_a_verdict(source, monkeypatch):
    monkeypatch.setattr(language, "STEPS", 20_000)
    templates = key("{x}{y}", x=pattern(source), y=pattern(source))
    verdict = overlap(templates, templates, differ="xy")
    assert verdict.unsafe or verdict.advice


def test_verdicts_do_not_depend_on_the_hash_seed():
    script = (
        "from singletable.proof import overlap; from tests.proof.brute_force import overlap_case\n"
        "for seed in range(25):\n"
        "    _, left, right, prefix, differ = overlap_case(seed)\n"
        "    print(ascii(overlap(left, right, prefix=prefix, differ=set(differ))))"
    )
    runs = [os.environ | {"PYTHONHASHSEED": seed} for seed in "12"]
    first, second = (subprocess.check_output([sys.executable, "-c", script], env=env) for env in runs)
    assert first == second
