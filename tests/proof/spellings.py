"""Brute force over time formats, modifiers and optional slots. Keys are spelt here by the standard library alone."""

import random
from datetime import UTC, date, datetime, timedelta
from itertools import product
from urllib.parse import quote

from singletable.model.attribute import ValueType
from singletable.model.template import Slot, Template, fold
from singletable.proof import KeyTrie, count_keys, misorder, overlap, shortest_bytes
from tests.proof.brute_force import inversion
from tests.proof.worlds import keeps_promise, one_of

NOON = datetime(2025, 1, 10, 12, tzinfo=UTC)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
TIMES = [
    *(NOON + timedelta(seconds=gap) for gap in (0, 1e-6, 0.001, 0.5, 1, 60, 3600, -43_200)),
    *(NOON + timedelta(days=gap) for gap in (1, 21, 22, 31, 265, 355, 365, -11, 36_524)),
]
STORED = {
    None: lambda at: at.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
    "seconds": lambda at: at.isoformat(timespec="seconds").replace("+00:00", "Z"),
    "micros": lambda at: at.isoformat(timespec="microseconds").replace("+00:00", "Z"),
    "isoformat": datetime.isoformat,
    "pynamodb": lambda at: at.isoformat(timespec="microseconds").replace("+00:00", "+0000"),
    "epoch": lambda at: (at - EPOCH) // timedelta(seconds=1),
    "epoch_millis": lambda at: (at - EPOCH) // timedelta(milliseconds=1),
}
DAY_BUCKETS = ["%Y", "%Y-%m", "%Y-%m-%d", "%Y%m%d", "%m", "%d", "%m-%d", "%d/%m/%Y", "%G-W%V", "%Y%j", "%y%U", "%Y.%W"]
BUCKETS = [*DAY_BUCKETS, "%Y-%m-%dT%H", "%H:%M", "%Y%m%d%H%M%S", "epoch"]
KSUIDS = ["0" * 27, "0" * 26 + "A", "0" * 26 + "a", "0ujtsYcgvSTl8PAuAdqWYSMnLOv", "2" + "z" * 26]
WORDS = ["a", "b", "A", "aa", "a#", "#", "a b", "/", "~", "{", "%", "%23", "Å", "å", "a😀", "1", "2025", "98"]


def moment(text, value_type):
    if value_type.format in ("epoch", "epoch_millis"):
        return EPOCH + timedelta(milliseconds=int(text) * (1000 if value_type.format == "epoch" else 1))
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def is_value(value_type, text, delimiter):
    if value_type.type == "ksuid":
        return len(text) == 27 and text.isascii() and text.isalnum()
    if value_type.type == "timestamp":
        return str(STORED[value_type.format](moment(text, value_type))) == text
    return keeps_promise(value_type, text, delimiter)


def values_of(slot, delimiter):
    value_type = slot.value_type
    texts = value_type.enum or {
        "timestamp": [str(STORED[value_type.format](at)) for at in TIMES],
        "date": [date.isoformat(at) for at in TIMES],
        "ksuid": KSUIDS,
        "integer": ["0", "1", "2", "9", "10", "98", "99"],
        "email": [f"a@{word}" for word in WORDS],
    }.get(value_type.type, WORDS)
    return [*(text for text in dict.fromkeys(texts) if is_value(value_type, text, delimiter)), *[""] * slot.optional]


def spelt(slot, text):
    value_type = slot.value_type
    if not text:
        return ""
    if slot.modifier == "quoted":
        return quote(fold(text, value_type.case))
    if value_type.width:
        return f"{10**value_type.width - 1 - int(text) if slot.modifier else int(text):0{value_type.width}}"
    if slot.modifier == "epoch":
        return str(STORED["epoch"](moment(text, value_type)))
    if slot.modifier:
        at = moment(text, value_type)
        return at.strftime(slot.modifier.replace("%Y", f"{at.year:04}").replace("%G", f"{at.isocalendar().year:04}"))
    return fold(text, value_type.case)


def key_of(template, item):
    key = fold("".join(p if isinstance(p, str) else spelt(p, item[p.name]) for p in template.parts), template.case)
    assert key == template.render(item)
    return key


class World:
    """Random keys of two attributes."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.delimiter, self.case = self.rng.choice("###|-/:"), self.rng.choice([None] * 5 + ["lower", "upper"])

    def attributes(self):
        rng = self.rng
        kinds = [
            [ValueType("timestamp", format=format) for format in STORED],
            [ValueType("timestamp", format=format) for format in STORED] + [ValueType("date")] * 7,
            [ValueType("ksuid"), ValueType("integer", width=2), ValueType("integer", width=2, enum=("1", "98"))],
            [ValueType("id"), ValueType("string"), ValueType("email"), ValueType("string", case="lower")],
            [ValueType("id"), one_of("a", "a b", "Å", "{"), ValueType("string", pattern="[ab12]+")],
        ]
        return [Slot(name, rng.choice(rng.choice(kinds)), optional=rng.random() < 0.25) for name in "xy"]

    def template(self, attributes):
        rng, parts = self.rng, []
        for _ in range(rng.randint(1, 3)):
            slot = rng.choice(attributes)
            modifiers = {"timestamp": BUCKETS, "date": [*DAY_BUCKETS, "epoch"], "integer": ["reversed"]}
            modifier = rng.choice(modifiers.get(slot.value_type.type, ["quoted"])) if rng.random() < 0.6 else ""
            literal = rng.choice(["a", "2025", "2025-01", "98", "%23", "%C3%85"])
            parts += [slot._replace(modifier=modifier) if rng.random() < 0.85 else literal]
            parts += [self.delimiter] * (rng.random() < 0.7)
        return Template.of(parts, self.case, self.delimiter)

    def items(self, templates):
        slots = {slot.name: slot for template in templates for slot in template.slots}
        options = [values_of(slot, self.delimiter) for slot in slots.values()]
        return [dict(zip(slots, choice, strict=True)) for choice in product(*options)]

    def assert_promises(self, templates, item):
        for slot in (slot for template in templates for slot in template.slots):
            text = item[slot.name]
            assert is_value(slot.value_type, text, self.delimiter) if text else slot.optional

    def folded(self, slot, text):
        return fold(fold(text, slot.value_type.case), self.case)


def check_overlap(seed):
    world = World(seed)
    rng, attributes = world.rng, world.attributes()
    left = right = [world.template(attributes) for _ in range(rng.randint(1, 2))]
    kind = rng.choice(["equal", "prefix", "ambiguity", "leak"])
    if kind in ("equal", "prefix"):
        others = rng.choice([attributes, world.attributes()])
        right = [world.template(others) for _ in left]
    elif kind == "leak":
        left = [*left[:-1], left[-1]._replace(parts=left[-1].parts[: rng.randint(1, 4)])]
    slots = [slot for template in left for slot in template.slots]
    differ = sorted({slot.name for slot in slots}) if kind in ("ambiguity", "leak") else []
    prefix = kind in ("prefix", "leak")
    verdict = overlap(left, right, prefix=prefix, differ=differ, by_bucket=kind == "leak")

    def asked(item):
        if kind == "leak":
            return [
                fold(spelt(s, item[s.name]), world.case) if s.units else world.folded(s, item[s.name]) for s in slots
            ]
        return [world.folded(slot, item[slot.name]) for slot in slots]

    def matches(item):
        *equal, last = (key_of(template, item) for template in right)
        return [(*equal, last[:end]) for end in (range(len(last) + 1) if prefix else [len(last)])]

    if verdict.unsafe:
        world.assert_promises(left, verdict.left)
        world.assert_promises(right, verdict.right)
        assert tuple(key_of(template, verdict.left) for template in left) in matches(verdict.right), seed
        assert not differ or asked(verdict.left) != asked(verdict.right), seed
        return "unsafe"
    by_key = {}
    for item in world.items(left):
        by_key.setdefault(tuple(key_of(template, item) for template in left), []).append(item)
    pairs = ((ours, item) for item in world.items(right) for text in matches(item) for ours in by_key.get(text, ()))
    example = next((pair for pair in pairs if not differ or asked(pair[0]) != asked(pair[1])), None)
    assert not (verdict.safe and example), (seed, example)
    return "missed" if example else verdict.status


def check_order(seed):
    world = World(seed)
    rng, attributes = world.rng, world.attributes()
    template = world.template(attributes)
    if not template.names:
        return "safe"
    name = template.names[rng.random() < 0.3 and len(template.names) - 1]
    given = template.names[: template.names.index(name)] if rng.random() < 0.8 else ()
    own = [slot for slot in template.slots if slot.name == name]
    value_type = own[0].value_type
    is_time = value_type.type in ("timestamp", "date")
    buckets = [own[0]._replace(modifier=rng.choice(DAY_BUCKETS))] if is_time and rng.random() < 0.4 else []
    verdict = misorder(template, given, [name], buckets)

    def rank(item):
        if not (text := item[name]):
            return ()
        if is_time:
            at = moment(text, value_type)
            return (at.replace(microsecond=0) if any(slot.modifier == "epoch" for slot in own) else at,)
        return (int(text) * (-1 if own[0].modifier else 1) if value_type.width else world.folded(own[0], text),)

    def partition(item):
        return (*(item[other] for other in given), *(spelt(bucket, item[name]) for bucket in buckets))

    if verdict.unsafe:
        world.assert_promises([template], verdict.left)
        world.assert_promises([template], verdict.right)
        assert partition(verdict.left) == partition(verdict.right), seed
        assert rank(verdict.left) < rank(verdict.right), seed
        assert key_of(template, verdict.left) >= key_of(template, verdict.right), seed
        return "unsafe"
    partitions = {}
    for item in world.items([template]):
        partitions.setdefault(partition(item), []).append(item)
    inversions = (inversion(items, rank, lambda item: key_of(template, item)) for items in partitions.values())
    example = next(filter(None, inversions), None)
    assert not (verdict.safe and example), (seed, example)
    return "missed" if example else verdict.status


def check_facts(seed):
    """The trie keeps every pair that shares a key, and the bounds on a key's size and count hold."""
    world = World(seed)
    attributes = world.attributes()
    templates = [world.template(attributes) for _ in range(6)]
    keys = [{key_of(template, item) for item in world.items([template])} for template in templates]
    trie = KeyTrie()
    for number, template in [*enumerate(templates)] * 3:
        trie.add([template], number)
    for template, own in zip(templates, keys, strict=True):
        assert {number for number, other in enumerate(keys) if own & other} <= set(trie.candidates([template])), seed
        assert shortest_bytes(template) <= min(len(key.encode()) for key in own), seed
        assert len(own) <= (count_keys([template], 40) or len(own)), seed
    return "held"
