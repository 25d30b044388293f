"""`stale-key` is reported just where an update by the real library leaves other keys than a new item gets."""

import re

import pytest

from tests.importers.support import REQUIRED, checked, found, gsi, model, node

ITEM = {"team": "a", "state": "open", "done": False, "n": 5, "title": "x"}
ATTRIBUTES = {"team": REQUIRED, "state": REQUIRED, "title": REQUIRED}
ATTRIBUTES |= {"done": REQUIRED | {"type": "boolean"}, "n": REQUIRED | {"type": "number"}}


def electrodb(partition, sort, condition=None, read_only=()):
    attributes = {name: given | {"readOnly": name in read_only} for name, given in ATTRIBUTES.items()}
    reads = {"condition": True, "conditionReads": re.findall(r"item\.(\w+)", condition)} if condition else {}
    index = gsi(1, partition, sort, **reads)
    return {"model": model("Task", attributes, partition="K${id}", sort="t", p=index), "condition": condition}


def onetable(partition, sort, timestamps=False, **fields):
    keys = {"pk": "k${id}", "sk": "t", "gsi1pk": partition, "gsi1sk": sort}
    fields = {name: {"type": "string", "value": value} for name, value in keys.items()} | ATTRIBUTES | fields
    indexes = {"primary": {"hash": "pk", "sort": "sk"}, "p": {"hash": "gsi1pk", "sort": "gsi1sk"}}
    models = {"task": {"id": REQUIRED, **fields}}
    return {"schema": {"version": "0.0.1", "indexes": indexes, "models": models, "params": {"timestamps": timestamps}}}


# The model, an update, and the finding's severity if that update spoils a key.
CASES = {
    "condition-outside-key": (electrodb(["team"], ["id"], "!item.done"), {"done": True}, "warning"),
    "condition-on-any-update": (electrodb(["id"], ["id"], "item.n > 0", ["n"]), {"title": "y"}, "warning"),
    "read-only-condition-changing-key": (electrodb(["team"], ["id"], "item.n > 0", ["n"]), {"team": "b"}, "warning"),
    "all-read-only": (electrodb(["team"], ["id"], "!item.done", ["done", "team"]), {"title": "y"}, None),
    "condition-in-key": (electrodb(["team"], ["done"], "!item.done"), {"done": True, "team": "a"}, None),
    "condition-on-table-key": (electrodb(["team"], ["state"], "item.id"), {"team": "b", "state": "held"}, None),
    "constant-partition": (electrodb("ALL", ["done"], "item.done"), {"done": True}, "warning"),
    "constant-sort-template": (electrodb(["team"], "ONE"), {"team": "b"}, "error"),
    "constant-sort-template-read-only": (electrodb(["team"], "ONE", read_only=["team"]), {"title": "y"}, None),
    "constant-default-sort": (electrodb(["team"], []), {"team": "b"}, None),
    "zero": (electrodb(["team"], "${n}"), {"n": 0}, "warning"),
    "zero-in-text": (electrodb(["team"], ["n"]), {"n": 0}, None),
    "two-values": (onetable("${team}", "${state}#${n}"), {"state": "held"}, "warning"),
    "one-value-in-each-half": (onetable("t#${team}", "s#${state}"), {"state": "held"}, None),
    "table-key-and-type": (onetable("t#${team}", "${_type}#${state}#${id}"), {"state": "held"}, None),
    "generated": (onetable("t", "${state}#${team}", team=REQUIRED | {"generate": "ulid"}), {"state": "b"}, "warning"),
}


def stale_keys(folder, case, **schema):
    library = "onetable" if "schema" in case else "electrodb"
    return found(checked(folder, case.get("schema") or [case["model"]], library, **schema), "stale-key")


def test_findings_are_the_updates_that_go_wrong(tmp_path, dynamodb):
    dynamodb.create_table(
        TableName="app",
        BillingMode="PAY_PER_REQUEST",
        KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}],
        AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in ("pk", "sk")],
    )
    results = node("run_updates.cjs", [case | {"item": ITEM, "update": update} for case, update, _ in CASES.values()])
    for (name, (case, _, severity)), result in zip(CASES.items(), results, strict=True):
        assert "refused" not in result, (name, result)
        assert (result["updated"] != result["created"]) == bool(severity), (name, result)
        assert [finding.severity for finding in stale_keys(tmp_path, case)] == [severity] * bool(severity), name


def test_a_when_describes_a_condition_that_json_lost(tmp_path):
    entities = {"Task": {"patterns": {"p": {"when": {"done": [False]}}}}}
    case = electrodb(["team"], ["id"])
    (finding,) = stale_keys(tmp_path, case, entities=entities)
    assert "an update of done alone neither adds the item to gsi1 nor removes it" in finding.message
    waiver = {"rule": "stale-key", "at": "Task.p", "reason": "tasks are only put"}
    assert stale_keys(tmp_path, case, entities=entities, waivers=[waiver]) == []


@pytest.mark.parametrize(
    ("sort", "cause"),
    [
        ("${created}#${id}", None),
        ("${updated}#${id}", None),
        ("${state}#${created}", "sets state without created"),
        ("${state}#${updated}", "sets updated without state"),
    ],
)
def test_onetables_own_timestamps(tmp_path, sort, cause):
    findings = stale_keys(tmp_path, onetable("t", sort, timestamps=True))
    assert [cause in finding.message for finding in findings] == [True] * bool(cause)


@pytest.mark.parametrize(("name", "read_only", "expected"), [("n", False, 1), ("n", True, 0), ("createdAt", False, 0)])
def test_a_padded_number_that_can_be_added_to(tmp_path, name, read_only, expected):
    padded = REQUIRED | {"type": "number", "padding": {"length": 6, "char": "0"}, "readOnly": read_only}
    scores = model("Task", {"team": REQUIRED, name: padded}, partition="K${id}", sort="t", p=gsi(1, ["team"], [name]))
    findings = [one for one in checked(tmp_path, [scores]).findings if one.rule == "stale-key"]
    assert ["`add` or `subtract`" in one.message for one in findings] == [True] * expected
