"""Whatever a file holds, the answer is a Declaration or findings that point into that file."""

import copy
import json
import random
from pathlib import Path

import yaml

from singletable import SchemaError
from singletable.loader import declare, from_document, read
from tests.docs.blocks import blocks_of
from tests.schema.reading import case_schemas, written

TEXTS = [block.text for block in blocks_of("docs/schema.md") if block.language == "yaml" and block.title]
DOCUMENTS = [*map(yaml.safe_load, TEXTS), *case_schemas(Path(__file__).parents[2])[::6]]
FRAGMENTS = [
    *"{}[]:,#&*!|>'\"%@-? \t\n\\é\u2028\x85",
    "<<: ",
    "&a ",
    "*a",
    "null",
    "~",
    "sort: ",
    "\n  ",
    "---\n",
    "!!",
]
VALUES = [None, True, 0, -1, 1.5, 1e400, 10**30, "", "x", "{", "{id}", "table", "keys", "[key]", "$shard", "binary"]
VALUES += [[], [[]], [None], ["id", "id"], [{}], {}, {"": 1}, {"exists": False}, {"field": "id"}, {"template": 1}]
PYTHON_VALUES = [
    b"\xff",
    {1},
    object(),
    str,
    range(2),
    "\ud800",
    {None: 1},
    {1: 2},
    {(1,): 2},
    {"\ud800": 1},
    {True: 1},
]
FIELDS = ["type", "enum", "const", "field", "key", "by", "when", "index", "sort", "local", "shards", "[key]", "str"]


def mangled_text(text, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(["", *FRAGMENTS]) + text[at + rng.choice([0, 0, 1, 3, 20]) :]
    return text


def places(value):
    if isinstance(value, dict | list):
        for step in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, step
            yield from places(value[step])


def mangled_data(document, rng, values):
    document = copy.deepcopy(document)
    for _ in range(rng.randint(1, 4)):
        everywhere = list(places(document))
        if not everywhere:
            break
        (owner, step), (source, other) = rng.choice(everywhere), rng.choice(everywhere)
        value = copy.deepcopy(rng.choice([rng.choice(values), source[other]]))
        if rng.random() < 0.2:
            del owner[step]
        else:
            owner[rng.choice([step, step, rng.choice(FIELDS)]) if isinstance(owner, dict) else step] = value
    return document


def check_file(folder, text, name):
    try:
        declare(read(written(folder, text, name)))
    except SchemaError as error:
        assert str(error).encode()
        for finding in error.findings:
            assert finding.locations[0].file == str(folder / name)
            assert finding.locations[0].line >= 1
            assert "something else, but" not in finding.message
        return False
    return True


def check_data(data):
    try:
        from_document(data)
    except SchemaError as error:
        assert str(error).encode()
        return False
    return True


def fuzz(folder, seed):
    rng = random.Random(seed)
    document = rng.choice(DOCUMENTS)
    return [
        check_file(folder, mangled_text(rng.choice(TEXTS), rng), "a.yaml"),
        check_file(folder, mangled_text(json.dumps(document, indent=1), rng), "a.json"),
        check_file(folder, yaml.dump(mangled_data(document, rng, VALUES), Dumper=yaml.CSafeDumper), "a.yaml"),
        check_data(mangled_data(document, rng, VALUES + PYTHON_VALUES)),
    ]


def test_mangled_schemas(tmp_path):
    outcomes = [fuzz(tmp_path, seed) for seed in range(200)]
    assert all(set(kind) == {True, False} for kind in zip(*outcomes, strict=True))
