"""Small schemas with workloads, and the commands on them."""

import json

from tests.cli.running import singletable

MILLION = 1_000_000


def entity(name, patterns=None, attributes=None, **workload):
    """Its table key is 2 + 1 + 1 + 26 bytes of partition and 2 + 1 of sort, for a name of one letter."""
    defined = {
        "attributes": {"id": "ulid", "owner": "ulid", "at": "timestamp", "title": "string", **(attributes or {})},
        "key": {"partition": f"{name}#{{id}}", "sort": name},
        "patterns": {"mine": {"by": ["owner"]}} if patterns is None else patterns,
    }
    return {name: defined | ({"workload": workload} if workload else {})}


def save(folder, entities, **rest):
    path = folder / "app.json"
    path.write_text(json.dumps({"entities": entities, **rest}), encoding="utf-8")
    return path


def cost(folder, entities, *options, **rest):
    result = singletable("cost", save(folder, entities, **rest), "--format", "json", *options)
    assert result.status == 0, result.out
    return result.json


def found(folder, rule, entities, **rest):
    findings = singletable("check", save(folder, entities, **rest), "--format", "json").json["findings"]
    assert not [one for one in findings if one["rule"] in ("invalid-schema", "stale-waiver")], findings
    return [one for one in findings if one["rule"] == rule]
