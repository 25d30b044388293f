from pathlib import Path

import pytest

from singletable.rules.catalogue import rules_of
from tests.cli.running import singletable

RULES = rules_of("design")
# The warning about a key's shape that goes with these errors.
COMPANIONS = {
    "ambiguous-key": ["unsafe-delimiter"],
    "sort-order": ["unpadded-number"],
    "unproven": ["unsafe-delimiter"],
}


def rules_reported(folder, schema):
    path = Path(folder, "example.yaml")
    path.write_text(schema, encoding="utf-8")
    return [finding["rule"] for finding in singletable("check", str(path), "--format", "json").json["findings"]]


@pytest.mark.parametrize("rule", RULES)
def test_a_design_rule_has_an_example_that_fails_it_and_one_that_passes_every_rule(tmp_path, rule):
    (entry,) = singletable("explain", rule, "--format", "json").json["rules"]
    assert entry["example"], "give the rule an `example`"
    assert rules_reported(tmp_path, entry["example"]["failing"]) == [rule, *COMPANIONS.get(rule, [])]
    assert rules_reported(tmp_path, entry["example"]["passing"]) == []


@pytest.mark.parametrize("rule", RULES)
def test_explain_prints_both_examples_so_that_they_can_be_copied(monkeypatch, rule):
    monkeypatch.setenv("COLUMNS", "60")
    assert singletable("explain", rule).out.endswith(f"# Fails\n{RULES[rule].failing}\n# Passes\n{RULES[rule].passing}")
