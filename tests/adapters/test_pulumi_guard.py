"""The component's guard. The test plays the engine, and calls the hooks over the SDK's own gRPC server."""

import re
import subprocess
import sys

import boto3
import pulumi
import pytest
from botocore.exceptions import ClientError

from pulumi_singletable import SingleTable
from tests.adapters.pulumi_programs import run
from tests.adapters.rollout import complete_keys, create_table, lock_of, record_every_key


def program(schema, **args):
    return lambda: SingleTable("app", schema=schema, **args)


def update(arn, schema, before=None, **args):
    """The rules that stop the update, by the type of the resource whose hook did. `before` is the deployed program."""
    done = run(program(schema, **args), updating=(before and run(before), {"arn": arn}))
    return {type.rpartition(":")[2]: set(re.findall(r"\[([a-z-]+)\]", error)) for type, error in done.refused.items()}


def both(*rules):
    return {"SingleTable": set(rules), "Table": set(rules)}


def test_the_switch_waits_for_the_record(client, commits):
    arn = create_table(client, "app-1a2b", commits["expand"])
    assert update(arn, commits["switch"]) == both("backfill-missing")
    record_every_key(client, "app-1a2b", commits["expand"])
    assert update(arn, commits["switch"]) == {}


def test_going_back_withdraws_the_new_key(client, commits):
    arn = create_table(client, "app-1a2b", commits["expand"])
    record_every_key(client, "app-1a2b", commits["expand"])
    assert update(arn, commits["start"]) == {}
    assert complete_keys(client, "app-1a2b", commits["start"]) == 1


@pytest.mark.parametrize(
    ("commit", "old", "new"),
    [
        ("rekeyed", {}, {}),
        ("start", {}, {"name": "other"}),
        ("start", {"name": "app-1a2b"}, {}),
        ("start", {}, {"region": "eu-west-1"}),
    ],
    ids=["key", "name", "no name", "region"],
)
def test_the_component_refuses_a_replacement(commit, old, new, client, commits):
    arn = create_table(client, "app-1a2b", commits["start"])
    before = program(commits["start"], **old)
    assert update(arn, commits[commit], before, **new)["SingleTable"] == {"table-replaced"}


def test_only_the_named_revision_is_forced_and_a_replacement_only_once(client, commits):
    arn = create_table(client, "app-1a2b", commits["expand"])
    switch, revision = commits["switch"], lock_of(commits["switch"]).revision.id
    assert update(arn, switch, force_revision="another") == both("backfill-missing")
    assert update(arn, switch, force_revision=revision, name="other") == {}
    forced = program(switch, force_revision=revision)
    assert update(arn, switch, forced, force_revision=revision, name="other") == {"SingleTable": {"table-replaced"}}


def test_what_its_session_cannot_check_is_refused(client, commits):
    def deny(**_):
        raise ClientError({"Error": {"Code": "AccessDeniedException"}}, "DescribeTable")

    arn, session = create_table(client, "app-1a2b", commits["start"]), boto3.Session()
    session.events.register("before-call.dynamodb", deny)
    assert update(arn, commits["expand"], guard_session=session) == both("unproven")


def test_it_assumes_the_roles_of_the_stacks_configuration(client, commits):
    def configured():
        pulumi.runtime.set_config("aws:assumeRoles", '[{"roleArn": "arn:aws:iam::222222222222:role/deploy"}]')
        return SingleTable("app", schema=commits["switch"])

    keys = boto3.client("sts").assume_role(RoleArn="arn:aws:iam::222222222222:role/test", RoleSessionName="test")
    theirs = boto3.Session(*(keys["Credentials"][part] for part in ("AccessKeyId", "SecretAccessKey", "SessionToken")))
    arn = create_table(theirs.client("dynamodb"), "theirs", commits["expand"])
    refused = run(configured, updating=(None, {"arn": arn})).refused
    assert ["[backfill-missing]" in error for error in refused.values()] == [True, True]


@pytest.mark.parametrize(
    ("args", "retained", "hooks"),
    [({}, False, 1), ({"guard": False}, True, 0), ({"lock": False}, True, 1), ({"lock": False}, False, 0)],
    ids=["destroyed", "turned off", "unlocked", "unlocked and destroyed"],
)
def test_where_it_is_left_out(args, retained, hooks, shop):
    done = run(program(shop, opts=pulumi.ResourceOptions(retain_on_delete=retained), **args))
    assert len(done.request.hooks.before_update) == hooks


def test_the_users_hooks_stay(shop):
    options = pulumi.ResourceOptions(hooks=pulumi.ResourceHookBinding(before_update=[lambda args: None]))
    assert len(run(program(shop, table_opts=options)).request.hooks.before_update) == 2


USERS_TEST = """
import sys, unittest, pulumi
class Mocks(pulumi.runtime.Mocks):
    def new_resource(self, args): return args.name, {"arn": "arn", **args.inputs}
    def call(self, args): raise AssertionError(args.token)
pulumi.runtime.set_mocks(Mocks())
from pulumi_singletable import SingleTable
first = SingleTable("first", schema="shop.yaml")
class Tables(unittest.TestCase):
    @pulumi.runtime.test
    def test_at_import(self): return first.arn.apply(lambda arn: self.assertEqual(arn, "arn"))
    @pulumi.runtime.test
    def test_in_a_test(self): return SingleTable("second", schema="shop.yaml").arn.apply(self.assertTrue)
    def test_no_sdk(self): self.assertNotIn("boto3", sys.modules)
unittest.main()
"""


def test_a_users_own_mock_tests_work_and_reach_no_server(locked_shop, tmp_path):
    done = subprocess.run([sys.executable, "-c", USERS_TEST], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr.split()[-1]) == (0, "OK"), done.stderr
