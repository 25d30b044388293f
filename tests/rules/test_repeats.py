"""One mistake in many entities is one finding, while waivers and baselines still go pair by pair."""

import json

import pytest

from singletable.adoption.baseline import write_baseline
from singletable.compiler import compile_plan
from singletable.loader import declare, from_document, load
from singletable.output.github import annotations
from singletable.output.sarif import sarif_log
from singletable.output.terminal import findings_text

KEY = {"partition": "T#{t}", "sort": "X#{id}"}


def entity(key=KEY, **more):
    return {"attributes": {"t": "id", "id": "id"}, "key": key, **more}


def apart(name, **more):
    return entity({"partition": name + "#{t}", "sort": "X#{id}"}, **more)


MISTAKES = {
    "table key": (lambda name: entity(), ["key-collision"]),
    "queried": (lambda name: entity(patterns={"p": {"by": "t", "index": "table"}}), ["key-collision", "query-leak"]),
    "GSI key": (
        lambda name: apart(name, owner=name, patterns={"p": {"index": "gsi1", "key": KEY}}),
        ["index-conflict", "partition-collision", "query-leak"],
    ),
}


def pasted(make, count=12, prefix="E"):
    return {f"{prefix}{number}": make(f"{prefix}{number}") for number in range(count)}


def findings(entities, waivers=()):
    return compile_plan(declare(from_document({"entities": entities, "waivers": list(waivers)}))).findings


def pairs(found):
    return {frozenset(party[0] for party in pair.parties) for one in found for pair in one.pairs or [one]}


def baselined(folder, entities):
    path = folder / "s.json"
    path.write_text(json.dumps({"entities": entities}))
    write_baseline(path, compile_plan(declare(load(path))).findings)
    return json.loads(path.read_text())["waivers"]


@pytest.mark.parametrize("mistake", MISTAKES)
def test_each_rule_reports_it_once_in_every_format(mistake):
    make, rules = MISTAKES[mistake]
    entities = pasted(make, 40)
    found = findings(entities)
    assert [finding.rule for finding in found] == rules
    assert all({name.partition(".")[0] for name in finding.to_json()["at"]} == set(entities) for finding in found)
    assert max(map(len, (findings_text(found), annotations(found), json.dumps(sarif_log(found))))) < 10_000


def test_two_mistakes_are_two_findings_and_a_few_pairs_stay_apart():
    other = {"partition": "U#{t}", "sort": "X#{id}"}
    assert len(findings(pasted(lambda name: entity()) | pasted(lambda name: entity(other), prefix="F"))) == 2
    assert len(findings(pasted(lambda name: entity(), 5))) == 10


def test_a_waiver_takes_only_its_own_pair_out_of_a_summary():
    entities = pasted(lambda name: entity())
    left = findings(entities, [{"rule": "key-collision", "at": ["E0", "E1"], "reason": "one namespace"}])
    assert pairs(findings(entities)) - pairs(left) == {frozenset({"E0", "E1"})}
    assert "64 more pairs" in left[0].message


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_baseline_is_short_and_lets_no_new_entity_pass(tmp_path, mistake):
    make, rules = MISTAKES[mistake]
    waivers = baselined(tmp_path, pasted(make))
    assert [waiver["rule"] for waiver in waivers] == rules
    assert findings(pasted(make), waivers) == ()
    assert pairs(findings(pasted(make, 13), waivers)) == pairs(findings(pasted(make, 13))) - pairs(
        findings(pasted(make))
    )


def test_a_baseline_never_covers_a_pair_that_is_sound_today(tmp_path):
    entities = pasted(apart) | {"Any": entity({"partition": "{id}#{t}", "sort": "X#{id}"})}
    assert len(findings(entities)) == 1
    waivers = baselined(tmp_path, entities)
    assert findings(entities, waivers) == ()
    assert pairs(findings(entities | {"E1": apart("E0")}, waivers)) == {frozenset({"E0", "E1"})}


def test_many_keys_of_one_entity_on_one_index_are_one_conflict():
    patterns = {f"p{n}": {"index": "gsi1", "key": {"partition": f"P{n}#{{t}}", "sort": "X"}} for n in range(30)}
    (finding,) = findings({"E": entity(patterns=patterns)})
    assert finding.message.startswith("E needs 30 keys in gsi1")
