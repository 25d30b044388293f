"""The guard in a stack's template."""

import json
import subprocess
import sys

import aws_cdk as cdk
import cfnlint.api
import pytest
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_iam as iam
from aws_cdk import aws_kms as kms

import singletable
from constructs_singletable import SingleTable, SingleTableV1
from constructs_singletable.guard.bundle import inline_code
from constructs_singletable.guard.properties import pack_locks, unpack_locks
from singletable.model.lock_summary import summarize
from singletable.model.revision import EntityRevision, LockSummary, PatternKeys, Revision, fingerprint_of
from tests.adapters import schemas
from tests.adapters.cdk_apps import GUARD, IS_RECENT, PLACES, REMOVALS, new_stack, own_table, resources_of, template_of

both = pytest.mark.parametrize("kind", [SingleTable, SingleTableV1])
DESTROY = cdk.RemovalPolicy.DESTROY


def guarded(stack):
    return [table for guard in resources_of(stack, GUARD).values() for table in guard["Properties"]["Tables"]]


@pytest.mark.parametrize("place", PLACES)
def test_a_stack_has_one_guard_on_which_its_tables_depend_and_it_passes_cdk_nag(place, shop):
    stack = new_stack(place)
    SingleTable(stack, "New", schema=shop, replicas=[dynamodb.ReplicaTableProps(region="eu-west-1")])
    SingleTableV1(stack, "Old", schema=shop, table_name="old").node.default_child.override_logical_id("Legacy")
    SingleTableV1(stack, "Free", schema=shop, guard=False)
    [(id, guard)] = resources_of(stack, GUARD).items()
    tables = resources_of(stack, "AWS::DynamoDB::")
    assert {name[:3]: table.get("DependsOn") for name, table in tables.items()} == {
        "New": [id],
        "Leg": [id],
        "Fre": None,
    }
    common = {"Schema": "shop", "Revision": singletable.plan(shop).lock.revision.id}
    assert guard["Properties"]["Tables"] == [
        {"LogicalId": next(iter(tables)), "Type": "AWS::DynamoDB::GlobalTable", **common},
        {"LogicalId": "Legacy", "Type": "AWS::DynamoDB::Table", "Name": "old", **common},
    ]
    assert [name[:4] for name in guard["Properties"]["OtherTables"]] == ["Free"]
    assert ("RootStackId" in guard["Properties"]) == ("nested" in place)
    if IS_RECENT:
        from cdk_nag import AwsSolutionsChecks

        assert AwsSolutionsChecks().validate_scope(stack).violations == []


def test_the_guards_logical_ids_never_move(shop):
    stack = new_stack()
    SingleTable(stack, "App", schema=shop)
    assert [*resources_of(stack, GUARD), *resources_of(stack, "AWS::Lambda::")] == [
        "SingleTableGuardF3D5438E",
        "SingleTableGuardFunction1490403B",
    ]


@both
@pytest.mark.parametrize("how", REMOVALS)
def test_only_an_unlocked_table_that_is_destroyed_has_none(kind, how, shop):
    def has_guard(lock, destroyed):
        stack = new_stack()
        table = kind(
            stack, "App", schema=shop, lock=lock, removal_policy=DESTROY if destroyed and how == "prop" else None
        )
        if destroyed and how == "method":
            table.apply_removal_policy(DESTROY)
        if destroyed and how == "aspect":
            cdk.RemovalPolicies.of(stack).destroy()
        return len(template_of(stack)["Resources"]) > 1 and len(guarded(stack)) == 1

    assert [has_guard(False, True), has_guard(False, False), has_guard(None, True)] == [False, True, True]


def test_of_the_items_its_role_reaches_only_the_records(shop, write_schema):
    stack = new_stack()
    plans = [SingleTable(stack, path.stem, schema=path).plan for path in (shop, write_schema(schemas.PLAIN, "plain"))]
    [role] = resources_of(stack, "AWS::IAM::").values()
    assert "ManagedPolicyArns" not in role["Properties"]
    [policy] = role["Properties"]["Policies"]
    allowed = {}
    for statement in policy["PolicyDocument"]["Statement"]:
        for action in statement["Action"] if isinstance(statement["Action"], list) else [statement["Action"]]:
            allowed[action] = statement.get("Condition")
    [partition] = {plan.layout.record_key["pk"] for plan in plans}
    only_the_record = {
        "ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [partition]},
        "Null": {"dynamodb:LeadingKeys": "false"},
    }
    assert {action: condition for action, condition in allowed.items() if action.startswith(("dynamodb", "kms"))} == {
        "dynamodb:DescribeTable": None,
        "dynamodb:ListTagsOfResource": None,
        "dynamodb:GetItem": only_the_record,
        "dynamodb:PutItem": only_the_record,
        "kms:Decrypt": {"StringLike": {"kms:ViaService": "dynamodb.*"}},
    }


def test_keys_grants_and_names_made_from_other_tables_close_no_cycle(shop):
    stack = new_stack()
    key = kms.Key(stack, "Key")
    first = SingleTable(stack, "A", schema=shop, encryption=dynamodb.TableEncryptionV2.customer_managed_key(key))
    second = SingleTableV1(stack, "B", schema=shop, encryption_key=key, table_name=f"{first.table_name}-archive")
    role = iam.Role(stack, "Role", assumed_by=iam.AccountRootPrincipal())
    for table in (first, second):
        table.grant_read_write_data(role)
    assert cfnlint.api.lint(json.dumps(template_of(stack))) == []


def test_it_is_told_a_name_that_an_override_sets(shop):
    stack = new_stack()
    own_table(stack, "Table")
    SingleTable(stack, "App", schema=shop, table_name="one").node.default_child.add_property_override(
        "TableName", "two"
    )
    assert [table["Name"] for table in guarded(stack)] == ["two"]


def test_another_revision_is_not_forced(shop):
    stack = new_stack()
    SingleTable(stack, "App", schema=shop, force_revision="an earlier one")
    assert "ForceRevision" not in guarded(stack)[0]


def test_a_small_stack_needs_no_asset_and_no_bucket(shop):
    stack = new_stack()
    SingleTable(stack, "App", schema=shop)
    assert len(json.dumps(template_of(stack), indent=1)) < 51_200 * 2 / 3


def test_the_code_runs_without_this_package(tmp_path):
    (tmp_path / "index.py").write_text(inline_code())
    program = "import index, sys; print(sorted({m.__file__.startswith(index.folder) for n, m in sys.modules.items() if 'singletable' in n}))"  # noqa: E501
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env={"TMPDIR": tmp_path}, capture_output=True)
    assert done.stdout.strip() == b"[True]", done.stderr


def test_a_thousand_entities_and_their_history_fit_twice_in_an_event(shop):
    def entity(number, version):
        keys = [fingerprint_of([number, version, index]) for index in range(3)]
        written = {key: f"gsi{index}pk/gsi{index}sk" for index, key in enumerate(keys)}
        reads = {f"by_{key[:6]}": PatternKeys(f"gsi{index}", (key,)) for index, key in enumerate(keys)}
        return EntityRevision(fingerprint_of(number), written, reads)

    entities, revisions = {f"Entity{number}": entity(number, 0) for number in range(1000)}, []
    for number in range(30):
        entities = entities | {f"Entity{number}": entity(number, 1)}
        revisions.append(Revision(entities, {}))
    lock = summarize(singletable.plan(shop).lock)._replace(revision=revisions.pop(), known=tuple(revisions))
    packed = pack_locks([lock.to_json()] * 2)
    assert len(packed) < 125_000
    assert LockSummary.from_json(unpack_locks(packed)[1]) == lock
