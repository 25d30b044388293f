"""The planner against searches that try everything."""

import itertools
import random

from tests.support.planning import plan_of

NAMES = "abcde"


def random_questions(rng):
    patterns = []
    for _ in range(rng.randint(2, 7)):
        names = rng.sample(NAMES, len(NAMES))
        size = rng.choice([0, 1, 1, 2, 2, 3])
        patterns.append({"by": names[:size], "order": names[size : size + rng.choice([0, 0, 1, 2])]})
        if rng.random() < 0.15:
            patterns[-1]["when"] = {"open": True}
    return patterns


def serves(sequence, split, when, pattern, optional):
    by, order = pattern["by"], pattern["order"]
    return (
        (split <= len(by) and bool(split) == bool(by))
        and set(sequence[: len(by)]) == set(by)
        and list(sequence[len(by) : len(by) + len(order)]) == order
        and optional.intersection(sequence) == optional.intersection(by + order)
        and when == ("when" in pattern)
    )


def fewest_keys(patterns, optional):
    """Every key that could be built, and then every choice among them."""
    served = {
        frozenset(at for at, pattern in enumerate(patterns) if serves(sequence, split, when, pattern, optional))
        for length in range(len(NAMES) + 1)
        for sequence in itertools.permutations(NAMES, length)
        for split in range(min(length, 1) + 1)
        for when in (False, True)
    }
    choices = (keys for count in range(1, len(patterns) + 1) for keys in itertools.combinations(served, count))
    return len(next(keys for keys in choices if len(frozenset().union(*keys)) == len(patterns)))


def test_an_entity_gets_as_few_keys_as_an_exhaustive_search_finds():
    merged = 0
    for seed in range(150):
        rng = random.Random(seed)
        optional = set(rng.sample(NAMES, rng.choice([0, 0, 1, 2])))
        patterns = random_questions(rng)
        attributes = {name: "optional " * (name in optional) + rng.choice(["id", "string", "date"]) for name in NAMES}
        entity = {
            "attributes": {**attributes, "id": "ulid", "open": "boolean"},
            "key": {"partition": "E#{id}", "sort": "E"},
            "patterns": {f"p{at}": pattern for at, pattern in enumerate(patterns)},
        }
        plan = plan_of({"entities": {"E": entity}})
        assert not plan.errors, seed
        assert len(plan.layout.entities["E"].keys) == fewest_keys(patterns, optional), seed
        merged += len(plan.layout.entities["E"].keys) < len(patterns)
    assert merged > 50


def test_hand_written_keys_get_as_few_gsis_as_an_exhaustive_search_finds():
    for seed in range(60):
        rng = random.Random(seed)
        keys = [(f"E{rng.randrange(5)}", set(rng.sample("stuvwxyz", 2))) for _ in range(rng.randint(3, 7))]
        entities = {}
        for at, (name, values) in enumerate(keys):
            fresh = {"attributes": {"id": "ulid"}, "key": {"partition": name + "#{id}", "sort": name}, "patterns": {}}
            entity = entities.setdefault(name, fresh)
            entity["attributes"][f"s{at}"] = {"enum": sorted(values)}
            entity["patterns"][f"p{at}"] = {"key": {"partition": f"S#{{s{at}}}", "sort": name}}
        pairs = itertools.combinations(enumerate(keys), 2)
        apart = [(one, other) for (one, a), (other, b) in pairs if a[0] == b[0] or a[1] & b[1]]
        fewest = next(
            count
            for count in itertools.count(1)
            for bins in itertools.product(range(count), repeat=len(keys) - 1)
            if all((0, *bins)[one] != (0, *bins)[other] for one, other in apart)
        )
        plan = plan_of({"entities": entities})
        assert (len(plan.table.indexes), plan.errors) == (fewest, ()), seed
