import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from singletable.access import policy
from singletable.base.errors import InputError
from singletable.base.findings import SchemaError
from tests.access.requests import ARN, Request, planned
from tests.client.modules import SHOP
from tests.docs.blocks import follow
from tests.migration.rollout import locks_of


def issues(partition="ORG#{org}#ISSUE#{id}", org="id", table="", more=""):
    return f"""
table: {{tenant: org, {table}}}
entities:
  Issue:
    attributes: {{org: {org}, id: id, assignee: id}}
    key: {{partition: "{partition}", sort: ISSUE}}
    patterns:
      everywhere: {{by: [assignee], tenant: false}}
      mine: {{by: [assignee, org]}}
{more}"""


def get(partition):
    return Request("GetItem", (partition,))


def many(count, partition, table="{}"):
    entity = '  E{0}: {{attributes: {{org: id, id: id}}, key: {{partition: "{1}", sort: X}}}}\n'
    entities = "".join(entity.format(n, partition.replace("@", f"THING{n:03}")) for n in range(count))
    return planned(f"table: {table}\nentities:\n{entities}")


def test_a_claim_can_be_taken_from_another_entity_that_cannot_be_changed(allows, recorded, dynamodb):
    plan = planned(SHOP)
    module, db, recorder = recorded(plan)
    db.org.create(module.Org(id="1", handle="x"))
    next(iter(dynamodb.tables.all())).delete_item(Key={"pk": "ORG#1", "sk": "ORG"})
    recorder.take()
    db.user.create(module.User(id="1", team="t", email="a@b", handle="x"))
    db.user.update(id="1", set={"email": "c@d"})
    made, sent = policy(plan, write="User"), recorder.take()
    assert Request("ConditionCheckItem", ("ORG#1",)) in sent
    assert [request for request in sent if not allows(made, request)] == []
    for partition in ("ORG#1", "UNIQUE#device#a#b", "#singletable#record"):
        assert not allows(made, Request("PutItem", (partition,)))


def test_a_narrow_index_may_look_up_the_ttl(allows, recorded):
    plan = planned(SHOP)
    module, db, recorder = recorded(plan)
    db.session.create(module.Session(token="t", user="u", expires=datetime(2200, 1, 1, tzinfo=UTC)))
    recorder.take()
    assert len(list(db.session.query.of_user(user="u"))) == 1
    made, sent = policy(plan, read="Session.of_user"), recorder.take()
    assert all(allows(made, request) for request in sent)
    assert {action for one in made.statements for action in one.actions} == {f"dynamodb:{one.action}" for one in sent}


@pytest.mark.parametrize(
    ("grant", "reached"),
    [
        ({"read": ["Order"]}, ["read User"]),
        ({"read": ["account"]}, []),
        ({"read": ["Order.recent"]}, []),
        ({"read": ["User", "Order.recent"]}, ["read Order"]),
        ({"read": ["User"], "write": ["Order"]}, ["change User"]),
        ({"write": ["Order", "User"]}, []),
    ],
    ids=["get", "collection", "gsi", "only in a gsi", "write", "both"],
)
def test_shared_grant_says_what_else_is_reached(grant, reached):
    findings = policy(planned(SHOP), **grant).findings
    assert [(one.rule, one.message.partition(" in the table")[0]) for one in findings] == [
        ("shared-grant", f"the policy can also {what}") for what in reached
    ]


def test_shared_grant_can_be_waived():
    plan = planned(SHOP + "waivers: [{rule: shared-grant, at: [User], reason: one service owns both}]")
    assert policy(plan, read="Order").findings == ()
    assert "stale-waiver" not in [one.rule for one in plan.findings]


def test_a_wildcard_does_not_reach_longer_partitions_or_the_record(allows):
    plan = planned("""
entities:
  Bare: {attributes: {id: id}, key: {partition: "{id}", sort: BARE}}
  User: {attributes: {id: id}, key: {partition: "USER#{id}", sort: USER}}
  Cart: {attributes: {id: id, n: id}, key: {partition: "USER#{id}#CART#{n}", sort: CART}}
""")
    partitions = {"Bare": "1", "User": "USER#1", "Cart": "USER#1#CART#2", "record": "#singletable#record"}
    for name in plan.layout.entities:
        made = policy(plan, read=name)
        assert [owner for owner, text in partitions.items() if allows(made, get(text))] == [name]
        assert made.findings == ()


@pytest.mark.parametrize(
    ("org", "tag", "record"),
    [
        ("string", None, "#singletable#record"),
        ("string", "org", "#singletable#record"),
        ("email", "org", "#singletable#record"),
        ("number", None, "-746453.82253"),
    ],
    ids=["text", "tenant", "email", "number"],
)
def test_a_partition_of_any_value_leaves_out_the_record(allows, org, tag, record):
    entity = {"attributes": {"org": org}, "key": {"partition": "{org}", "sort": "A"}}
    made = policy(
        planned(json.dumps({"table": {"tenant": "org"}, "entities": {"A": entity}})), write="A", tenant_tag=tag
    )
    assert [allows(made, Request("PutItem", (one,)), one) for one in ("1", record)] == [True, False]
    assert made.findings == ()


def test_widening_keeps_a_partition_that_the_record_shares(allows):
    plan = many(60, "@#{id}", "{record: {partition: 'THING001#1', sort: RECORD}}")
    assert allows(policy(plan, read=plan.layout.entities, limit=600), get("THING001#1"))


def test_literals_stay_text(allows):
    plan = planned('entities: {A: {attributes: {id: id}, key: {partition: "*?${{aws:userid}}#{id}", sort: A}}}')
    made = policy(plan, read="A")
    assert made.statements[0].conditions["ForAllValues:StringLike"] == {
        "dynamodb:LeadingKeys": ["${*}${?}${$}{aws:userid}#*"]
    }
    assert allows(made, get("*?${aws:userid}#1"))
    assert not allows(made, get("xy${aws:userid}#1"))


def test_a_multi_attribute_key_has_a_condition_on_the_tenants_attribute():
    plan = planned("""
table: {tenant: org, indexes: {two: {partition_key: [shelf, org]}}}
entities:
  A:
    attributes: {org: id, shelf: id}
    key: {partition: "A#{org}", sort: "{shelf}"}
    patterns: {p: {by: [shelf, org], index: two}}
""")
    (statement,) = policy(plan, read="A.p", tenant_tag="org").statements
    key = "dynamodb:SecondPartitionKeyValues"
    assert statement.conditions["ForAllValues:StringLike"] == {key: ["${aws:PrincipalTag/org}"]}
    assert statement.conditions["Null"] == {key: "false"}


UUID = "12345678-1234-1234-1234-123456789012"
CONFIG = "  Config: {tenant: false, attributes: {v: id}, key: {partition: 'ORG#CONFIG', sort: X}}"


@pytest.mark.parametrize(
    ("schema", "tenant", "own", "tag", "other"),
    [
        (issues(), "a", "ORG#a#ISSUE#1", "a", "ORG#ab#ISSUE#1"),
        (issues(), "a", "ORG#a#ISSUE#1", "*", "ORG#a#ISSUE#1"),
        (issues(), "a", "ORG#a#ISSUE#1", "?", "ORG#a#ISSUE#1"),
        (issues("ORG:{org}:{id}", table="delimiter: ':'"), "a", "ORG:a:1", "a:b", "ORG:a:b:1"),
        (issues("ORG#{org}{id}", org="uuid"), UUID, f"ORG#{UUID}1", "1", f"ORG#{UUID}1"),
        (issues("ORG{org}X{id}", org="integer"), "1", "ORG1X2X3", "1X2", "ORG1X2X3"),
        (issues("ORG#{org}", org="integer", more=CONFIG), "1", "ORG#1", "CONFIG", "ORG#CONFIG"),
        (issues("ORG#{org}", org="{enum: [a, b]}", more=CONFIG), "a", "ORG#a", "CONFIG", "ORG#CONFIG"),
        (issues("ORG#{org:escaped}#{id}", org="string"), "a", "ORG#a#1", "a", "ORG#a%23b#1"),
    ],
    ids=["longer", "star", "question", "delimiter", "width", "separator", "literal", "enum", "escaped"],
)
def test_no_tag_reaches_another_tenant(allows, schema, tenant, own, tag, other):
    made = policy(planned(schema), read="Issue", tenant_tag="org")
    assert allows(made, get(own), tenant)
    assert not allows(made, get(other), tag)
    assert not allows(made, Request("BatchGetItem", (own, "OTHER")), tenant)


def test_a_gsi_denies_if_iam_is_given_the_tables_partition_or_none(allows):
    plan = planned(issues())
    made, index = policy(plan, read="Issue.mine", tenant_tag="org"), plan.layout.access_paths["Issue.mine"].index
    partitions = [("ISSUE_BY_ORG_ASSIGNEE#a#ann",), ("ORG#a#ISSUE#1",), ()]
    assert [allows(made, Request("Query", one, index), "a") for one in partitions] == [True, False, False]


@pytest.mark.parametrize(
    ("schema", "name"),
    [
        (issues(), "Issue.everywhere"),
        (issues(more=CONFIG), "Config"),
        (
            issues("ORG#{org}#{id:escaped}", "string", more="waivers: [{rule: tenant-leak, at: Issue, reason: r}]"),
            "Issue",
        ),
    ],
    ids=["pattern", "entity", "waived"],
)
def test_what_crosses_tenants_is_in_no_tenants_policy(schema, name):
    with pytest.raises(SchemaError) as raised:
        policy(planned(schema), read=name, tenant_tag="org")
    assert [one.rule for one in raised.value.findings] == ["tenant-leak"]


@pytest.mark.parametrize(
    ("grant", "message"),
    [
        ({"read": "Isue"}, 'did you mean "Issue"'),
        ({"write": "Issue.mine"}, "no entity"),
        ({}, "something to read or to write"),
        ({"read": "Issue", "tenant_tag": "a}*"}, "cannot name a tag"),
        ({"read": "Issue", "limit": 50}, "cannot be widened"),
    ],
    ids=["typo", "pattern", "nothing", "tag", "limit"],
)
def test_bad_input(grant, message):
    with pytest.raises(InputError, match=message):
        policy(planned(issues()), **grant)


def test_adding_a_tenant_allows_the_old_key_for_one_more_step():
    before = planned(issues().replace("tenant: org, ", ""))
    after = planned(issues(), before.lock)

    def partitions(lock, **tag):
        statements = policy(replace(after, lock=lock), read="Issue.mine", **tag).statements
        return [
            text for one in statements for text in one.conditions["ForAllValues:StringLike"]["dynamodb:LeadingKeys"]
        ]

    old, new = "ISSUE_BY_ASSIGNEE#*", "ISSUE_BY_ORG_ASSIGNEE#*#*"
    expand, switch, ended = locks_of(after.lock)
    assert [sorted(partitions(one)) for one in (expand, switch, ended)] == [[old], [old, new], [new]]
    assert (expand.previous, ended.previous) == (None, None)
    assert partitions(switch, tenant_tag="org") == ["ISSUE_BY_ORG_ASSIGNEE#${aws:PrincipalTag/org}#*"]
    with pytest.raises(SchemaError, match=r"grant Issue\.mine without the tenant's tag"):
        partitions(expand, tenant_tag="org")


def test_a_pattern_that_waits_is_allowed_nothing():
    text = issues() + "      others: {by: [org], order: [id]}"
    made = policy(planned(text, planned(issues()).lock), read="Issue.others")
    assert (made.statements, [one.rule for one in made.findings]) == ((), ["empty-grant"])


def test_a_large_policy_is_widened_and_says_to_what(allows):
    plan = many(60, "@#{id}")
    made = policy(plan, read=[f"E{n}" for n in range(59)], limit=600)
    assert len(json.dumps(made.document(ARN), separators=(",", ":"))) <= 600
    assert [one.rule for one in made.findings] == ["shared-grant", "widened-grant"]
    assert "E59" in made.findings[0].message
    assert made.findings[1].message.endswith('is widened to "THIN*"')
    assert allows(made, get("THING058#1"))


def test_widening_stays_within_the_tenant(allows):
    names = [f"E{n}" for n in range(60)]
    made = policy(many(60, "ORG#{org}#@#{id}", "{tenant: org}"), write=names, tenant_tag="org", limit=2048)
    assert [one.rule for one in made.findings] == ["widened-grant"]
    assert [allows(made, get(f"ORG#{org}#THING001#1"), "a") for org in ("a", "ab")] == [True, False]
    with pytest.raises(InputError, match="without crossing tenants"):
        policy(many(60, "@#{org}#{id}", "{tenant: org}"), write=names, tenant_tag="org", limit=2048)


def test_the_page(tmp_path):
    assert len(follow("docs/access.md", tmp_path)) == 4


def test_the_step_before_may_still_look_up_a_ttl_that_is_gone():
    plan = planned(SHOP.replace("table: {ttl: expires}", ""), planned(SHOP).lock)
    actions = [one.actions for one in policy(plan, read="Session.of_user").statements]
    assert actions == [("dynamodb:BatchGetItem",), ("dynamodb:Query",)]


def test_a_rollback_allows_the_key_that_it_leaves():
    before = issues().replace("tenant: org, ", "")
    _, switch, _ = locks_of(planned(issues(), planned(before).lock).lock)
    back = planned(before, switch)
    texts = [
        json.dumps(policy(replace(back, lock=one), read="Issue.mine").document(ARN)) for one in locks_of(back.lock)
    ]
    assert "ISSUE_BY_ORG_ASSIGNEE#" in texts[0]
    assert "ISSUE_BY_ORG_ASSIGNEE#" not in texts[-1]
    assert "ISSUE_BY_ASSIGNEE#" in texts[-1]
