"""Each check makes the case of one seed, compares a procedure with brute force, and returns what it answered."""

import random
from decimal import Decimal
from itertools import groupby

from singletable.model.attribute import ValueType
from singletable.model.template import Slot, Template, fold
from singletable.proof import (
    KeyTrie,
    count_keys,
    fixed_width,
    folds,
    includes,
    may_hold,
    misorder,
    overlap,
    sample,
    shortest_bytes,
)
from tests.proof.worlds import World, assert_promises, differs, keeps_promise, one_of


def overlap_case(seed):
    rng = random.Random(seed)
    world = World(rng)
    slots = world.slots("xy")
    left = [world.template(slots) for _ in range(rng.randint(1, 2))]
    kind = rng.choice(["equal", "prefix", "ambiguity", "leak", "renamed"])
    if kind in ("equal", "prefix"):
        others = world.slots("xz")
        return world, left, [world.template(others) for _ in left], kind == "prefix", []
    right = [world.template(slots) for _ in left] if kind == "renamed" else list(left)
    if kind == "leak":
        left[-1] = left[-1].up_to([rng.choice("xy")])
    shared = sorted({n for t in left for n in t.names} & {n for t in right for n in t.names})
    return world, left, right, kind == "leak", [name for name in shared if rng.random() < 0.8]


def separated_case(seed):
    """Keys as people write them: values that are free of the delimiter, one to a segment, and often repeated."""
    rng = random.Random(seed)
    world = World(rng)
    world.alphabet, case = "abA", rng.choice([None, None, "lower"])
    value_types = [ValueType("id")] * 5 + [
        one_of("a", "b"),
        one_of("ab", "b"),
        ValueType("integer"),
        ValueType("id", max_length=1),
    ]

    def templates(count):
        slots = [Slot(name, rng.choice(value_types), escaped=rng.random() < 0.1) for name in "xyz"]
        segments = [[slot] for slot in slots] * 3 + [["a"], ["b"], ["a", slots[0]], ["b", slots[1]], [slots[2], "a"]]
        rows = [[part for segment in rng.choices(segments, k=size) for part in ("#", *segment)] for size in count]
        return [Template.of(row[1:], case, "#") for row in rows]

    world.delimiter, sizes = "#", [rng.randint(1, 2), rng.randint(1, 3)]
    left, right, prefix = templates(sizes), templates(sizes), rng.random() < 0.3
    return world, left, right, prefix, []


def check_separated(seed):
    return check_overlap(seed, separated_case)


def check_overlap(seed, case=overlap_case):
    world, left, right, prefix, differ = case(seed)
    verdict = overlap(left, right, prefix=prefix, differ=differ)

    def differ_enough(ours, theirs):
        return not differ or any(differs(name, left + right, ours, theirs) for name in differ)

    def matches(item):
        *equal, last = (template.render(item) for template in right)
        return [(*equal, last[:end]) for end in (range(len(last) + 1) if prefix else [len(last)])]

    if verdict.unsafe:
        assert_promises(left, verdict.left)
        assert_promises(right, verdict.right)
        assert tuple(template.render(verdict.left) for template in left) in matches(verdict.right), seed
        assert differ_enough(verdict.left, verdict.right), seed
        return "unsafe"
    by_key = {}
    for item in world.items(left):
        by_key.setdefault(tuple(template.render(item) for template in left), []).append(item)
    pairs = ((ours, item) for item in world.items(right) for text in matches(item) for ours in by_key.get(text, ()))
    example = next((pair for pair in pairs if differ_enough(*pair)), None)
    assert not (verdict.safe and example), (seed, example)
    assert verdict.safe or verdict.advice
    return "missed" if example else verdict.status


def order_case(seed):
    rng = random.Random(seed)
    world = World(rng)
    template = world.template(world.slots("xyz"[: rng.choice([1, 2, 2, 2, 3])]))
    names = list(template.names)
    if rng.random() < 0.15:
        rng.shuffle(names)
    given = rng.randint(0, max(len(names) - 1, 0))
    return world, template, names[:given], names[given : given + rng.randint(1, 2)]


def check_order(seed):
    world, template, given, order = order_case(seed)
    verdict = misorder(template, given, order)
    value_types = {slot.name: slot.value_type for slot in template.slots}

    def rank(item):
        return [
            Decimal(item[name])
            if value_types[name].type in ("integer", "number")
            else fold(fold(item[name], value_types[name].case), template.case).encode()
            for name in order
        ]

    def key_of(item):
        return template.render(item).encode()

    if verdict.unsafe:
        assert_promises([template], verdict.left)
        assert_promises([template], verdict.right)
        assert all(verdict.left[name] == verdict.right[name] for name in given), seed
        assert rank(verdict.left) < rank(verdict.right), seed
        assert key_of(verdict.left) >= key_of(verdict.right), seed
        return "unsafe"
    partitions = {}
    for item in world.items([template]):
        # A capital sigma's place in the order is that of the form it takes in the key, which `rank` cannot know.
        if template.case != "lower" or not any("Σ" in fold(item[name], value_types[name].case) for name in order):
            partitions.setdefault(tuple(item[name] for name in given), []).append(item)
    example = next(filter(None, (inversion(items, rank, key_of) for items in partitions.values())), None)
    assert not (verdict.safe and example), (seed, example)
    return "missed" if example else verdict.status


def inversion(items, rank, key_of):
    highest = None
    for _, ties in groupby(sorted(items, key=rank), key=rank):
        tied = sorted(ties, key=key_of)
        if highest and key_of(highest) >= key_of(tied[0]):
            return highest, tied[0]
        highest = tied[-1]
    return None


def check_trie(seed):
    rng = random.Random(seed)
    world = World(rng)
    keys = [[world.template(world.slots("xy"), 4) for _ in range(rng.randint(1, 2))] for _ in range(12)]
    trie = KeyTrie()
    for number, templates in enumerate(keys):
        query, prefix = rng.choice(keys), rng.random() < 0.5
        if prefix:
            last = query[-1]
            query = [*query[:-1], last._replace(parts=last.parts[: rng.randint(0, len(last.parts))])]
        # Twice, so that the trie never stops sifting early.
        trie.add(templates, number)
        trie.add(templates, number)
        found = list(trie.candidates(query, prefix=prefix))
        assert found == sorted(found)
        for other, stored in enumerate(keys[: number + 1]):
            if other not in found and len(stored) >= len(query):
                assert not overlap(query, stored, prefix=prefix).unsafe, (seed, query, stored, prefix)
    return "pruned" if len(set(found)) < len(keys) else "kept"


def check_includes(seed):
    world = World(random.Random(seed))
    wide, narrow = world.value_type(), world.value_type()
    if not includes(wide, narrow, world.delimiter):
        return "not proved"
    assert all(keeps_promise(wide, value, world.delimiter) for value in world.values(narrow, 4)), seed
    return "included"


def check_facts(seed):
    rng = random.Random(seed)
    world = World(rng)
    slot, *_ = slots = world.slots("xy")
    templates = [world.template(slots) for _ in range(rng.randint(1, 2))]
    value_type, delimiter, template = slot.value_type, world.delimiter, templates[0]
    values = world.values(value_type, 3)
    texts = [slot._replace(pad=None).render(value, delimiter) for value in values]
    assert all(may_hold(value_type, char, delimiter) for char in set("".join(texts))), seed
    assert not fixed_width(value_type) or len(set(map(len, texts))) <= 1, seed
    assert all(
        keeps_promise(value_type, sample(value_type, delimiter, nth), delimiter) for nth in range(3) if values
    ), seed
    items = world.items(templates)
    assert all(shortest_bytes(template) <= len(template.render(item).encode()) for item in items), seed
    if merged := folds(slot, template):
        alone = Template.of([slot], template.case, delimiter)
        assert all(keeps_promise(value_type, value, delimiter) for value in merged), seed
        assert len({fold(value, value_type.case) for value in merged}) == 2, seed
        assert len({alone.render({"x": value}) for value in merged}) == 1, seed
    counted, seen = count_keys(templates, 10), len({tuple(t.render(item) for t in templates) for item in items})
    if all(s.value_type.enum or s.value_type.type == "boolean" for t in templates for s in t.slots):
        assert counted == (seen if seen <= 10 else None), seed
    assert counted is None or seen <= counted <= 10, seed
    return "many" if counted is None else "counted"
