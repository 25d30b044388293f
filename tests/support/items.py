"""Awkward values for the attributes of a plain-data schema. They are few, so that items often agree on them."""

import re
from decimal import Decimal

from tests.support.oracle import spec_of

# Prefixes of one another, with what sorts around the delimiter, escapes, and the ends of Unicode.
TEXTS = ["a", "a#", "a#b", "a b", "a!", "a%", "a%23", "ab", "Ab", "b", "#", " ", "é", "😀", "a\uffff", "a\U0010ffffz"]
VALUES = {
    "id": TEXTS,
    "string": [*TEXTS, "abc", "c"],
    "email": ["a@b", "A@B", "a#x@b", "a@b.c", "a b@b", "😀@b"],
    "ulid": ["01ARZ3NDEKTSV4RRFFQ69G5FAV", "01ARZ3NDEKTSV4RRFFQ69G5FAW", "0" * 26, "7" + "Z" * 25],
    "uuid": [f"{digit * 8}-0000-4000-8000-00000000000{digit}" for digit in "09af"],
    "timestamp": [f"2025-01-{time}Z" for time in ("09T23:59:59.999", "10T00:00:00.000", "10T12:00:00.001")],
    "date": ["2024-02-29", "2025-01-10", "2025-01-11"],
    "integer": [0, 1, 2, 9, 10, 999, -1, -10, 10**20],
    "number": [Decimal(text) for text in ("0", "1", "1.5", "-1.5", "10", "9.99", "0.001")],
    "boolean": [True, False],
    "binary": [b"\x00", b"\xff#"],
    "list": [[], ["a", Decimal(1)]],
    "map": [{}, {"a.b": Decimal("1.5")}],
    "set": [{"a"}, {Decimal(1), Decimal(2)}],
    "any": ["a", Decimal(1)],
}


def around(delimiter):
    """Texts with the delimiter, its neighbours and its escape."""
    below, above = chr(ord(delimiter) - 1), chr(ord(delimiter) + 1)
    texts = [f"a{delimiter}", f"a{delimiter}b", f"a{below}", f"a{above}", delimiter, f"a%{ord(delimiter):02X}", "a5"]
    return [] if delimiter == "#" else texts


def values_of(attribute, delimiter="#"):
    """The awkward values that keep this attribute's promise."""
    spec = spec_of(attribute)
    if "const" in spec or "enum" in spec:
        return [spec["const"]] if "const" in spec else list(spec["enum"])
    ending = {"id": "", "string": "", "email": "@b"}.get(spec["type"])
    return [
        value
        for value in VALUES[spec["type"]] + ([] if ending is None else [text + ending for text in around(delimiter)])
        if (spec["type"] != "id" or delimiter not in value)
        and ("pattern" not in spec or re.fullmatch(spec["pattern"], str(value)))
        and ("max_length" not in spec or len(str(value)) <= spec["max_length"])
        and ("width" not in spec or 0 <= value < 10 ** spec["width"])
    ]


def random_item(rng, entity, like=None, delimiter="#"):
    """Values by attribute name. It takes many of them from `like`, so that queries have several items to order."""
    item = {}
    for name, attribute in entity["attributes"].items():
        choices = values_of(attribute, delimiter)
        if not spec_of(attribute).get("optional") or rng.random() < 0.7:
            item[name] = (
                like[name] if like and like.get(name) in choices and rng.random() < 0.6 else rng.choice(choices)
            )
    return item


def random_change(rng, entity, fixed, delimiter="#"):
    """`set` and `remove` for an update that leaves the `fixed` attributes alone."""
    free = [name for name, spec in entity["attributes"].items() if name not in fixed and "const" not in spec_of(spec)]
    sets, removes = {}, []
    for name in rng.sample(free, min(len(free), rng.randint(1, 2))):
        if spec_of(entity["attributes"][name]).get("optional") and rng.random() < 0.4:
            removes.append(name)
        else:
            sets[name] = rng.choice(values_of(entity["attributes"][name], delimiter))
    return sets, removes
