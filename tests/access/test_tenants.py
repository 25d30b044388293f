import re
from dataclasses import replace
from fnmatch import fnmatchcase

import pytest
import yaml

from singletable.access import policy
from singletable.base.findings import SchemaError
from tests.access.requests import planned
from tests.migration.rollout import locks_of
from tests.support.planning import plan_of


def schema(partition="ORG#{org}#{id}", org="id", more="", other=""):
    return f"""
table: {{tenant: org}}
entities:
  A:
    attributes: {{org: {org}, id: id, by: id, at: timestamp}}
    key: {{partition: {partition if "template" in partition else repr(partition)}, sort: "A#{{org:escaped}}#{{id}}"}}
    {more}
  {other}
"""


def leaks(text):
    return [one for one in plan_of(yaml.safe_load(text)).findings if one.rule in ("tenant-leak", "unproven")]


def entity(partition, org="id", more=""):
    return f"B: {{attributes: {{org: {org}, id: id}}, key: {{partition: '{partition}', sort: 'B#{{id}}'}}, {more}}}"


LEAKING = {
    "in the sort key": schema("A#{id}"),
    "no delimiter": schema("ORG#{org}{id}"),
    "holds the delimiter": schema(org="string"),
    "after a wildcard": schema("A#{id}#{org}", org="string"),
    "folded key": schema("{template: 'ORG#{org}', case: lower}"),
    "folded in one entity": schema(org="{type: id, case: lower}", other=entity("B#{org}")),
    "another entity's place": schema(other=entity("ORG#{id}#B#{org}", more="tenant: false")),
    "an item of no tenant": schema(other=entity("ORG#ALL#{id}", more="tenant: false")),
    "not asked by it": schema(more="patterns: {p: {by: [by]}}"),
    "written key": schema(more="patterns: {p: {by: [by, org], key: {partition: 'P#{by}', sort: '{org}'}}}"),
}
SOUND = {
    "first": schema(),
    "last": schema("A#{id}#{org}"),
    "escaped": schema("ORG#{org:escaped}#{id}", org="string"),
    "fixed width": schema("ORG#{org}{id}", org="ulid"),
    "folded everywhere": schema(org="{type: id, case: lower}", other=entity("B#{org}", "{type: id, case: lower}")),
    "pattern across": schema(more="patterns: {p: {by: [by], tenant: false}}"),
    "entity across": schema("A#{id}", more="tenant: false\n    patterns: {p: {by: [by]}}"),
    "amid a unique value": schema(more="unique: {u: [by, at, org, id]}"),
    "last in a unique value": schema("O#{org}", org="string", more="unique: {u: [by, org]}"),
    "derived from text": schema("O#{org}", org="string", more="patterns: {p: {by: [by, org]}}\n    unique: {u: [by]}"),
}


@pytest.mark.parametrize("text", LEAKING.values(), ids=LEAKING)
def test_a_leak_is_shown_by_an_example(text):
    (finding,) = leaks(text)
    assert (finding.rule, finding.severity) == ("tenant-leak", "error")
    assert finding.example.count("org=") == (1 if "no tenant's" in finding.message else 2)


@pytest.mark.parametrize("name", ["no delimiter", "holds the delimiter", "after a wildcard", "another entity's place"])
def test_the_example_is_of_two_tenants_and_matches(name):
    (finding,) = leaks(LEAKING[name])
    ours, allowed, stored, theirs = re.findall(r'"([^"]*)"', finding.example)
    assert ours != theirs and ours in allowed and theirs in stored
    assert fnmatchcase(stored, allowed)


def test_what_is_undecided_names_the_tenants_attribute():
    found = leaks(schema("ORG#{org}", "{type: integer, width: 4}", other=entity("ORG#{org}", "integer")))
    assert {(one.rule, one.help) for one in found} == {("unproven", "narrow org to an integer with a width")}


@pytest.mark.parametrize("text", SOUND.values(), ids=SOUND)
def test_sound_schemas(text):
    assert leaks(text) == []


def test_an_entity_without_the_attribute_must_say_so():
    (finding,) = leaks(schema(other="B: {attributes: {id: id}, key: {partition: 'B#{id}', sort: B}}"))
    assert finding.parties == (("B",),)


def test_a_misspelt_tenant():
    with pytest.raises(SchemaError, match='did you mean "org"'):
        leaks(schema().replace("tenant: org", "tenant: orgs"))


def test_a_key_that_had_the_tenant_in_its_sort_key_moves_by_a_migration():
    text = schema(more="patterns: {all: {by: [by], tenant: false}, own: {by: [by, org], order: [at]}}")
    before = planned(text.replace("{tenant: org}", "{}"))
    after = planned(text, before.lock)
    assert before.layout.access_paths["A.own"].key.partition[0].template.text == "A_BY_BY#{by}"
    assert after.layout.access_paths["A.own"] == before.layout.access_paths["A.own"]
    assert after.lock.target.access_paths["A.own"].key.partition[0].template.text == "A_BY_ORG_BY#{org}#{by}"


def test_a_locked_key_that_has_the_tenant_stays():
    text = schema(more="patterns: {own: {by: [by, org]}}")
    before = planned(text.replace("{tenant: org}", "{}"))
    after = planned(text, before.lock)
    assert [change.description for change in after.changes] == ["`tenant` changes"]
    assert (after.lock.migration, after.layout.access_paths) == (None, before.layout.access_paths)


def test_a_locked_key_moves_if_a_tag_that_is_no_tenant_could_match_it():
    text = schema("O#{org}", "email, state: {enum: [new, 'old#2']}", "patterns: {own: {by: [by, org, state]}}")
    after = planned(text, planned(text.replace("{tenant: org}", "{}")).lock)
    *_, ended = locks_of(after.lock)
    (statement,) = policy(replace(after, lock=ended), read="A.own", tenant_tag="org").statements
    allowed = ["A_BY_ORG_BY_STATE#${aws:PrincipalTag/org}#*#*"]
    assert statement.conditions["ForAllValues:StringLike"] == {"dynamodb:LeadingKeys": allowed}


def test_saying_tenant_false_makes_the_lock_stale():
    after = planned(schema(more="tenant: false"), planned(schema()).lock)
    assert [change.subject for change in after.changes] == ["A"]


@pytest.mark.parametrize("is_across", [False, True], ids=["own", "across"])
def test_unique_values_are_a_tenants_own(recorded, is_across):
    module, db, _ = recorded(planned(schema(more=f"unique: {{by: [by]}}\n    tenant: {not is_across}")))

    def is_taken(org, id):
        try:
            db.a.create(module.A(org=org, id=id, by="x", at="2025-01-10T12:00:00.000Z"))
        except module.UniqueError:
            return True
        return False

    assert [is_taken("a", "1"), is_taken("a", "2"), is_taken("b", "3")] == [False, True, is_across]
