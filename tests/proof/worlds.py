"""Small random keys, and brute force over their values. Nothing here uses the proofs' automata."""

import re
from collections import Counter
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from itertools import product

from singletable.model.attribute import ValueType
from singletable.model.template import Slot, Template, fold, parse_template

TYPES = {
    "id": ValueType("id"),
    "string": ValueType("string"),
    "email": ValueType("email"),
    "ulid": ValueType("ulid"),
    "uuid": ValueType("uuid"),
    "timestamp": ValueType("timestamp"),
    "date": ValueType("date"),
    "integer": ValueType("integer"),
    "number": ValueType("number"),
    "boolean": ValueType("boolean"),
    "binary": ValueType("binary"),
    "padded": ValueType("integer", width=3),
}


def key(text, case=None, delimiter="#", **value_types):
    """Templates, separated by " / ". An attribute is an id unless its name starts with a type's, or it is given."""

    def type_of(name):
        return value_types.get(name) or TYPES.get(name.rstrip("0123456789"), TYPES["id"])

    return [parse_template(part, type_of, case, delimiter) for part in text.split(" / ")]


def one_of(*values, type="string"):
    return ValueType(type, enum=tuple(sorted(values)))


def keeps_promise(value_type, text, delimiter):
    text.encode()
    return (
        bool(text)
        and _is_of_type(value_type.type, text, delimiter)
        and (value_type.enum is None or text in value_type.enum)
        and (value_type.max_length is None or len(text) <= value_type.max_length)
        and (value_type.width is None or (text.isdigit() and len(text) <= value_type.width))
        and (value_type.pattern is None or bool(re.fullmatch(value_type.pattern, text, re.ASCII)))
    )


def _is_of_type(kind, text, delimiter):
    match kind:
        case "id":
            return delimiter not in text
        case "email":
            return "@" in text[1:-1]
        case "ulid":
            return len(text) == 26 and text[0] in "01234567" and set(text) <= set("0123456789ABCDEFGHJKMNPQRSTVWXYZ")
        case "uuid":
            return [len(group) for group in text.split("-")] == [8, 4, 4, 4, 12] and set(text) <= set(
                "0123456789abcdef-"
            )
        case "date":
            return date.fromisoformat(text).isoformat() == text
        case "timestamp":
            return datetime.fromisoformat(text).isoformat(timespec="milliseconds") == text[:-1] + "+00:00"
        case "integer" | "number":
            plain = re.fullmatch(r"-?\d+(\.\d+)?", text, re.ASCII) and text != "-0"
            return bool(plain) and f"{Decimal(text).normalize():f}" == text and (kind == "number" or "." not in text)
        case "boolean":
            return text in ("true", "false")
    return True


NUMBERS = ["-10", "-2", "-1", "-0.5", "0", "0.1", "1", "1.1", "1.11", "2", "9", "10", "11", "100"]
PATTERNS = ["[ab]+", "a*b", "[aA]{1,2}", "(ab|a)#?", "[^a]+", "a|b#", r"(?i)a[!#]?", "[ab]{2}", "(?!a).+", r"(.)\1?"]


class World:
    """Random domains and templates over one small alphabet, which brute force then covers."""

    def __init__(self, rng):
        self.rng = rng
        self.delimiter = rng.choice("###|")
        odd = rng.choice(["b", "b", "A", "A!", "!", "%", "1", "01", "@", "ßS", "Σς", "İi", " b", "😀0"])
        self.alphabet = "a" + self.delimiter + odd
        self.cases = rng.choice([[None], [None], ["lower"], ["upper"], [None, None, "lower", "upper"]])

    def text(self, longest):
        return "".join(self.rng.choices(self.alphabet, k=self.rng.randint(1, longest)))

    def value_type(self):
        rng = self.rng
        kind = rng.choice(["id"] * 5 + ["string"] * 3 + ["enum"] * 2 + ["email", "integer", "number", "boolean"])
        if kind == "enum":
            return one_of(*{self.text(2) for _ in range(rng.randint(1, 4))})._replace(case=self._sometimes_case())
        if kind in ("integer", "number"):
            options = [{}, {"max_length": rng.randint(1, 2)}, {"pattern": r"\d\d?"}, {"pattern": r"\d(\.1+)?"}]
            options += [{"width": rng.randint(1, 2)}] * 2 * (kind == "integer")
            options.append({"enum": tuple(sorted(rng.sample([n for n in NUMBERS if "." not in n], 3)))})
            return ValueType(kind, **rng.choice(options))
        if kind == "boolean":
            return ValueType(kind)
        return ValueType(
            kind,
            pattern=rng.choice(PATTERNS) if rng.random() < 0.2 and kind != "email" else None,
            max_length=rng.randint(1, 3) + 2 * (kind == "email") if rng.random() < 0.3 else None,
            case=self._sometimes_case(),
        )

    def _sometimes_case(self):
        return self.rng.choice(["lower", "upper"]) if self.rng.random() < 0.15 else None

    def slots(self, names):
        pads = [None] * 14 + [(2, "0"), (3, "a")]
        return [Slot(name, self.value_type(), pad=self.rng.choice(pads)) for name in names]

    def template(self, slots, longest=3):
        rng = self.rng
        parts = []
        for _ in range(rng.randint(1, longest)):
            slot = rng.choice(slots)._replace(escaped=rng.random() < 0.2)
            parts.append(slot if rng.random() < 0.75 else self.text(2))
            if rng.random() < 0.55:
                parts.append(self.delimiter)
        return Template.of(parts, rng.choice(self.cases), self.delimiter)

    def values(self, value_type, longest):
        return _values(value_type, self.alphabet, self.delimiter, longest)

    def items(self, templates):
        value_types = {slot.name: slot.value_type for template in templates for slot in template.slots}
        options = [self.values(value_type, 3 if len(value_types) < 2 else 2) for value_type in value_types.values()]
        return [dict(zip(value_types, choice, strict=True)) for choice in product(*options)]


@cache
def _values(value_type, alphabet, delimiter, longest):
    texts = ["".join(chars) for size in range(1, longest + 1) for chars in product(alphabet, repeat=size)]
    texts = {"email": [f"a@{text}" for text in texts], "boolean": ["false", "true"]}.get(value_type.type, texts)
    texts = value_type.enum or (NUMBERS if value_type.type in ("integer", "number") else texts)
    return [text for text in texts if keeps_promise(value_type, text, delimiter)]


def assert_promises(templates, item):
    for template in templates:
        for slot in template.slots:
            assert keeps_promise(slot.value_type, item[slot.name], template.delimiter), (slot, item)


def differs(name, templates, left, right):
    def folded(text, slot, template):
        cased = slot.value_type.case or template.case
        return fold(fold(text, slot.value_type.case), template.case).replace("ς", "σ") if cased else text

    uses = [(slot, template) for template in templates for slot in template.slots if slot.name == name]
    return all(folded(left[name], *use) != folded(right[name], *use) for use in uses)


def tally(check, seeds):
    """How many of each verdict the seeds gave."""
    return Counter(check(seed) for seed in seeds)
