"""Real ElectroDB writes to exported random schemas: each write fails, or leaves the key builder's item."""

import random

import yaml

from singletable.keys import Keys
from singletable.project import Project
from tests.cli.running import singletable
from tests.importers.support import NODE_MODULES, node

ATTRIBUTES = {
    "team": ({"enum": ["Red", "blue"]}, ["Red", "blue"]),
    "state": ({"enum": ["open", "held", "done"], "field": "st"}, ["open", "held", "done"]),
    "due-on": ({"type": "date"}, ["2025-01-10", "2025-02-10"]),
    "login": ({"pattern": "[A-Za-zÄä]+", "case": "lower"}, ["Ann", "BÄR"]),
    "rank": ({"type": "integer", "width": 3}, [0, 7]),
    "score": ({"type": "number"}, [0, -2, 5]),
    "urgent": ({"type": "boolean"}, [True, False]),
}


def random_pattern(rng):
    names = rng.sample(["id", *(name for name in ATTRIBUTES if name != "score")], rng.randint(0, 3))
    cut = rng.randint(0, len(names))
    by, order = names[:cut], names[cut:]
    if not order and rng.random() < 0.3:
        order = ["score"]
    when = {"when": {"state": ["open", "held"]}} if "state" in names and rng.random() < 0.7 else {}
    if rng.random() < 0.5 or order == ["score"]:
        return {"by": by, "order": order, **when}
    partition = "#".join([f"P{rng.randrange(10**6)}", *(f"{{{name}}}" for name in by)])
    return {"key": {"partition": partition, "sort": "#".join(f"{{{name}}}" for name in order) or "ONE"}, **when}


def random_entity(rng, name):
    attributes = {each: {**type, "optional": rng.random() < 0.4} for each, (type, _) in ATTRIBUTES.items()}
    return {
        "attributes": {"__edb_e__": {"const": name}, "__edb_v__": {"const": "1"}, "id": "uuid", **attributes},
        "key": {"partition": f"{name}#{{id}}", "sort": name},
        "patterns": {f"p{number}": random_pattern(rng) for number in range(2)},
    }


def random_write(rng, attributes):
    values = {name: rng.choice(choices) for name, (_, choices) in ATTRIBUTES.items()}
    optional = [name for name in values if attributes[name]["optional"]]
    whole = {name: value for name, value in values.items() if name not in optional or rng.random() < 0.6}
    some = dict(rng.sample(sorted(values.items()), rng.randint(1, 5)))
    removed = [name for name in optional if name not in some and rng.random() < 0.5]
    writes = [{"upsert": whole}, {"set": some}, {"set": some, "remove": removed}, {"add": {"score": 1}}]
    return whole, rng.choice(writes)


def test_each_write_fails_or_leaves_every_key_right(tmp_path, dynamodb):
    rng = random.Random(1)
    entities = {f"E{letter}": random_entity(rng, f"E{letter}") for letter in "abcdefghijkl"}
    schema = tmp_path / "random.yaml"
    schema.write_text(yaml.safe_dump({"entities": entities}))
    result = singletable("export", "electrodb", schema)
    assert result.status == 0, result.err
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)
    (tmp_path / "entities.ts").write_text(result.out, encoding="utf-8")
    plan = Project.open(schema, False).check()
    table = dynamodb.create_table(TableName="random", BillingMode="PAY_PER_REQUEST", **plan.table.to_create_table())

    calls, cases = [], []
    for number in range(len(entities) * 12):
        name = rng.choice(sorted(entities))
        key = {"id": f"00000000-0000-4000-8000-{number:012}"}
        first = key | random_write(rng, entities[name]["attributes"])[0]
        write = random_write(rng, entities[name]["attributes"])[1]
        is_informed = "set" in write and rng.random() < 0.5
        if is_informed:
            untouched = first.keys() - {"id", *write["set"], *write.get("remove", ())}
            write["composite"] = {each: first[each] for each in sorted(untouched)}
        second = {"method": "patch", "values": key, **write}
        if "upsert" in write:
            second = {"method": "upsert", "values": key | write["upsert"]}
        calls += [{"entity": name, "method": rng.choice(["put", "create", "upsert"]), "values": first}]
        calls += [{"entity": name, **second}]
        cases.append((name, first, write, is_informed))
    results = node(
        "run_exported.cjs", {"module": str(tmp_path / "entities.ts"), "calls": calls}, NODE_MODULES / ".bin/tsx"
    )

    keys = Keys(plan.layout)
    for (name, first, write, is_informed), created, changed in zip(cases, results[::2], results[1::2], strict=True):
        assert "refused" not in created, (name, first)
        expected = dict(first)
        if "refused" in changed:
            assert not is_informed, (name, first, write, changed)
        else:
            expected |= write.get("upsert") or write.get("set") or {"score": first.get("score", 0) + 1}
            expected = {each: value for each, value in expected.items() if each not in write.get("remove", ())}
        assert table.get_item(Key=keys.key(name, first))["Item"] == keys.item(name, expected), (name, first, write)
