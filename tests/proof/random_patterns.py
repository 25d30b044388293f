"""Random patterns, well formed and not, checked against Python's `re` and against the proofs."""

import random
import re
import warnings
from itertools import product

from singletable.model.attribute import ValueType
from singletable.model.template import Slot, Template
from singletable.proof import is_empty, overlap
from singletable.regex import check_pattern, full_match

TEXTS = ["".join(chars) for size in range(1, 4) for chars in product("abA1\n", repeat=size)] + ["abab", "aaaa", "a a"]
ATOMS = ["a", "a", "b", "A", ".", "[ab]", "[^a]", r"\d", r"\w", r"\W", r"\s", r"\n", r"[\d\s]", "[A-b]", r"\x61"]
ANCHORS = ["^", "$", r"\A", r"\Z", r"\b", r"\B"]
OPENERS = ["(", "(", "(?:", "(?:", "(?i:", "(?s:", "(?=", "(?!", "(?>"]
QUANTIFIERS = ["*", "+", "?", "{2}", "{1,2}", "{,2}", "{2,}", "{0}", "{1,12}", "*?", "+?", "??"]
PIECES = [*r"ab1()[]{}|*+?.^$\-,:<>=!#P ", "(?", "(?P<n>", "(?P=n)", "(?i)", "(?x)", "[^", r"\1", r"\0", "{1,2}", "\n"]
PIECES += [
    r"\x4",
    r"\u00e9",
    r"\N{",
    r"\d",
    r"\b",
    r"\8",
    "(?#",
    "(?(1)",
    "(?<=",
    "(?-i:",
    "9" * 12,
    "é",
    "\ud800",
    "٣",
]


def well_formed(rng, depth=0):
    def piece():
        roll = rng.random()
        if roll < 0.08:
            return rng.choice(ANCHORS)
        if roll < 0.11:
            return f"(?<{rng.choice('=!')}{rng.choice(ATOMS)})"
        atom = rng.choice(ATOMS)
        if roll < 0.4 and depth < 2:
            atom = f"{rng.choice(OPENERS)}{well_formed(rng, depth + 1)})"
        return atom + (rng.choice(QUANTIFIERS) if rng.random() < 0.45 else "")

    body = "|".join("".join(piece() for _ in range(rng.randint(0, 3))) for _ in range(rng.choice([1, 1, 1, 2])))
    if depth == 0 and rng.random() < 0.15:
        body = rng.choice([r"(a|ab|)%s\1", r"(a)?%s(?(1)b|a)", r"(?P<n>.+)%s(?P=n)?", "a*+%s"]) % body
    if depth == 0 and rng.random() < 0.15:
        body = f"(?{rng.choice('=!')}{well_formed(rng, 1)})(?:{body}|.+)"
    return body if depth else rng.choice(["", "", "", "(?i)", "(?s)", "(?m)", "(?x)"]) + body


def python_pattern(source):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return re.compile(source, re.ASCII)
        except (re.error, OverflowError, ValueError):
            return None


def compare(source, compiled):
    # Python's `$` also matches before a last newline.
    texts = [text for text in TEXTS if not ("$" in source and text.endswith("\n"))]
    for text in texts:
        assert full_match(source, text) == bool(compiled.fullmatch(text)), (source, text)


def check_matching(seed):
    rng = random.Random(seed)
    source = well_formed(rng)
    compare(source, python_pattern(source))
    slot = Template.of([Slot("x", ValueType("string", pattern=source))])
    statuses = set()
    matching = [text for text in TEXTS if full_match(source, text)]
    assert not (matching and is_empty(slot.slots[0].value_type, "#")), source
    for text in rng.sample(TEXTS, 2) + matching[-2:]:
        verdict = overlap([slot], [Template.of([text])])
        assert verdict.unsafe == (text in matching), (source, text)
        statuses.add(verdict.status)
    return "irregular" if "unproven" in statuses else "decided"


def check_syntax(seed):
    rng = random.Random(seed)
    source = "".join(rng.choices(PIECES, k=rng.randint(1, 7)))
    compiled = python_pattern(source)
    try:
        check_pattern(source)
    except ValueError as error:
        assert compiled is None or re.search("is not complete before|once its repeats", str(error)), source
        return "refused"
    if compiled is None:
        # JavaScript's named groups, a lookbehind of any length, and a count that repeats nothing at all.
        assert "(?<" in source or "9999" in source, source
        return "extension"
    compare(source, compiled)
    return "accepted"
