import random
import subprocess
import sys

import pytest

from singletable.model.attribute import ValueType
from singletable.model.template import TemplateError, parse_template
from singletable.regex import check_pattern, full_match
from singletable.regex.chars import cased_letters
from tests.proof.random_patterns import check_matching, check_syntax
from tests.proof.worlds import tally


def test_matching_agrees_with_python_and_with_the_proofs():
    assert tally(check_matching, range(200))["decided"] > 100


def test_junk_is_refused_or_read_as_python_reads_it():
    outcomes = tally(check_syntax, range(3000))
    assert min(outcomes["refused"], outcomes["accepted"]) > 600


@pytest.mark.parametrize(
    ("source", "matching", "other"),
    [
        (r"\d", "3", "٣"),
        (r"\w+", "a_1", "é"),
        (r"\s", "\t", "\xa0"),
        (".", "😀", "\n"),
        (r"^a$\n?", "a", "a\n"),
        ("(?i)k", "K", "\u212a"),
        ("(?i)[а-я]+", "Да", "Da"),
        ("(?i)[^a]", "b", "A"),
        (r"(?<year>\d\d)-\k<year>", "25-25", "25-26"),
        (r"(?i)(é)\1", "éÉ", "ée"),
        (r".*(?<=ab+)", "abb", "bb"),
        (r"\N{EM DASH}\/\101", "—/A", "-/A"),
        ("(?x) a b # a comment", "ab", "a b"),
        ("a{,}x{}", "aax{}", "aax"),
    ],
)
def test_meanings(source, matching, other):
    assert full_match(source, matching)
    assert not full_match(source, other)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("(a", "never closed, at character 2"),
        ("a)", "closes nothing"),
        ("[a", "never closed"),
        ("[z-a]", "bad character range"),
        ("*a", "nothing to repeat"),
        ("a**", "nothing to repeat"),
        ("a{3,2}", "greater count first"),
        ("a\\", "backslash"),
        (r"\q", "bad escape"),
        (r"\p{L}", "not supported"),
        (r"\UFFFFFFFF", "out of range"),
        (r"\N{NO SUCH}", "no character is named"),
        (r"(a\1)", "not complete"),
        ("(?u)a", 'flag "u"'),
        ("a(?i)", "at its start"),
        ("a" * 4001, "limit is 4,000"),
        ("(" * 51 + ")" * 51, "nest more than 50"),
        ("(a{1000}){1000}", "more than 20,000 parts"),
        ("((){1000}){1000}", "more than 20,000 parts"),
        ("a{" + "9" * 3000 + "}", "more than 20,000 parts"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(source, cause):
    with pytest.raises(ValueError, match=cause):
        check_pattern(source)


@pytest.mark.parametrize("source", ["(a+)+$", "(a|aa)*b", "(?=a)(a+)+$", "(" * 50 + "a" + ")*" * 50 + "b"])
def test_patterns_that_make_backtracking_explode(source):
    assert not full_match(source, "a" * 2000 + "!")


def test_a_value_as_long_as_an_item():
    assert full_match(r"([a-z]+ ?)+", "word " * 80_000)


@pytest.mark.parametrize(("source", "text"), [(r"(a*)(a*)(a*)\1\2\3b", "a" * 500), ("(a*){2000}", "a" * 2000)], ids=len)
def test_running_out_of_steps_is_an_error(source, text):
    with pytest.raises(ValueError, match="too many steps"):
        full_match(source, text)


def test_no_cased_letter_is_missed():
    every = map(chr, range(sys.maxunicode + 1))
    assert cased_letters() == "".join(char for char in every if char.lower() != char or char.upper() != char)


def test_the_key_builder_can_import_it_cheaply():
    script = "import sys, singletable.regex; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"singletable.proof", "dataclasses", "pydantic"} & set(loaded)


def test_a_template_is_refused_or_survives_being_spelt_again():
    rng, parsed = random.Random(0), 0
    for _ in range(5000):
        text = "".join(rng.choices(["{", "}", "{{", "}}", "a", "#", ":escaped", ":", "\n", "{a}"], k=rng.randint(0, 7)))
        try:
            template = parse_template(text, lambda name: ValueType("id"))
        except TemplateError:
            continue
        parsed += 1
        assert template.text == text
    assert parsed > 1000
