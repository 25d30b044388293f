"""The guard's function, given the properties of real templates. DynamoDB is moto, and CloudFormation a stand-in."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import aws_cdk as cdk
import boto3
import pytest
from botocore.exceptions import ClientError

from constructs_singletable import SingleTable, SingleTableV1
from constructs_singletable.guard import handler
from tests.adapters import schemas
from tests.adapters.cdk_apps import GUARD, new_stack, resources_of
from tests.adapters.rollout import complete_keys, create_table, lock_of, record_every_key

APP = "AppF1B96344"


def properties(schema, kind=SingleTable, id="App", second=None, **props):
    stack = new_stack()
    kind(stack, id, schema=schema, **props)
    if second:
        kind(stack, "Second", schema=second).node.default_child.override_logical_id("Second")
    [guard] = resources_of(stack, GUARD).values()
    return guard["Properties"]


class CloudFormation:
    """One stack, which has the table `shop`."""

    def __init__(self, server):
        self.server, self.tables = server, {APP: "shop"}
        self.statuses, self.events = {"stack": "UPDATE_IN_PROGRESS"}, []

    def describe_stacks(self, StackName):
        return {"Stacks": [{"StackStatus": self.statuses[StackName]}]}

    def describe_stack_resource(self, StackName, LogicalResourceId):
        if LogicalResourceId not in self.tables:
            error = {"Code": "ValidationError", "Message": f"Resource {LogicalResourceId} does not exist for stack"}
            raise ClientError({"Error": error}, "DescribeStackResource")
        return {"StackResourceDetail": self._resource(LogicalResourceId)}

    def get_paginator(self, operation):
        pages = {
            "list_stack_resources": [{"StackResourceSummaries": map(self._resource, self.tables)}],
            "describe_stack_events": [{"StackEvents": [event]} for event in self.events],
        }
        return SimpleNamespace(paginate=lambda StackName: pages[operation])

    def happened(self, status, id=APP, **properties):
        event = {"ResourceStatus": status, "ResourceProperties": json.dumps(properties)}
        self.events.insert(0, self._resource(id) | event)

    def _resource(self, id):
        kind = {"ResourceType": "AWS::DynamoDB::GlobalTable", "ResourceStatus": "CREATE_COMPLETE"}
        return {"LogicalResourceId": id, "PhysicalResourceId": self.tables[id], **kind}

    def send(self, new, old=None, *, request=None, seconds=180):
        """The rules that refuse it, or else the whole reason."""
        event = {
            "RequestType": request or ("Update" if old else "Create"),
            "ResponseURL": f"http://127.0.0.1:{self.server.server_port}/",
            "StackId": "stack",
            "RequestId": "request",
            "LogicalResourceId": "Guard",
            "ResourceProperties": new,
            **({"OldResourceProperties": old, "PhysicalResourceId": "guard"} if old else {}),
        }
        handler.handle(event, SimpleNamespace(get_remaining_time_in_millis=lambda: seconds * 1000))
        body = self.server.answers.pop()
        answer = json.loads(body)
        assert len(body) <= 4096 and answer["PhysicalResourceId"] == ("guard" if old else "singletable-guard")
        self.reason = answer["Reason"]
        rules = set(re.findall(r"\[([a-z-]+)\]", self.reason))
        return set() if answer["Status"] == "SUCCESS" else rules or self.reason


class _Bucket(BaseHTTPRequestHandler):
    def do_PUT(self):
        self.server.answers.append(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.end_headers()


@pytest.fixture
def stack(client, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), _Bucket) as server:
        server.answers = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        stack = CloudFormation(server)
        monkeypatch.setattr(boto3, "client", lambda service, config: client if service == "dynamodb" else stack)
        yield stack
        server.shutdown()


@pytest.fixture(scope="module")
def at(commits):
    return {name: properties(schema) for name, schema in commits.items()}


def test_a_new_table_passes(stack, at):
    stack.tables = {}
    assert stack.send(at["contract"]) == set()


def test_the_switch_waits_for_the_record_and_needs_no_tags(stack, at, client, commits):
    create_table(client, "shop", commits["expand"], tagged=False)
    assert stack.send(at["switch"], at["expand"]) == {"backfill-missing"}
    assert lock_of(commits["switch"]).revision.id in stack.reason
    record_every_key(client, "shop", commits["expand"])
    assert stack.send(at["switch"], at["expand"]) == set()


def test_its_first_deployment_places_the_table_by_its_tags(stack, at, client, commits):
    create_table(client, "shop", commits["start"])
    assert stack.send(at["expand"]) == set()
    assert stack.send(at["switch"]) == {"backfill-missing"}


@pytest.mark.parametrize("first", [False, True], ids=["update", "first deployment"])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"id": "Renamed"}, f"its logical id changes from {APP}"),
        ({"table_name": "other"}, "its name changes to other"),
        ({"kind": SingleTableV1}, "its resource type changes"),
        ({"schema": "rekeyed"}, "its key changes"),
    ],
    ids=["logical id", "name", "type", "key"],
)
def test_a_replacement_is_refused(change, cause, first, stack, at, client, commits):
    create_table(client, "shop", commits["start"])
    new = properties(**change | {"schema": commits[change.get("schema", "start")]})
    assert stack.send(new, None if first else at["start"]) == {"table-replaced"}
    assert cause in stack.reason


def test_a_table_that_is_about_to_be_imported_is_judged_unless_it_has_a_condition(stack, client, commits):
    create_table(client, "shop", commits["start"])
    stack.tables, scope = {}, new_stack()
    table = SingleTable(scope, "App", schema=commits["switch"], table_name="shop")
    assert stack.send(properties(commits["switch"], table_name="shop")) == {"backfill-missing"}
    never = cdk.CfnCondition(scope, "Never", expression=cdk.Fn.condition_equals("a", "b"))
    table.node.default_child.cfn_options.condition = never
    [guard] = resources_of(scope, GUARD).values()
    assert stack.send(guard["Properties"]) == set()


def test_a_name_may_not_be_dropped(stack, at, client, commits):
    create_table(client, "shop", commits["start"])
    assert stack.send(at["start"], properties(commits["start"], table_name="shop")) == {"table-replaced"}


@pytest.mark.parametrize(
    ("history", "refusals"),
    [
        ([("CREATE_COMPLETE", {"TableName": "shop"})], {"table-replaced"}),
        ([("IMPORT_COMPLETE", {}), ("UPDATE_COMPLETE", {"TableName": "shop"})], {"table-replaced"}),
        ([("IMPORT_COMPLETE", {})], set()),
        ([("IMPORT_COMPLETE", {}), ("UPDATE_FAILED", {"TableName": "shop"})], set()),
    ],
    ids=["named", "named later", "imported without a name", "naming failed"],
)
def test_the_first_deployment_may_not_drop_a_name_either(history, refusals, stack, at, client, commits):
    create_table(client, "shop", commits["start"])
    for status, deployed in history:
        stack.happened(status, **deployed)
    stack.tables["Other"] = "other"
    stack.happened("CREATE_COMPLETE", "Other", TableName="other")
    assert stack.send(at["start"]) == refusals


def test_a_name_that_is_made_from_another_tables_is_not_taken_for_dropped(stack, client, commits):
    scope = new_stack()
    first = SingleTable(scope, "First", schema=commits["start"])
    SingleTable(scope, "App", schema=commits["start"], table_name=f"{first.table_name}-copy")
    [guard] = resources_of(scope, GUARD).values()
    create_table(client, "shop", commits["start"])
    stack.happened("CREATE_COMPLETE", TableName="shop")
    stack.tables[guard["Properties"]["Tables"][0]["LogicalId"]] = "first"
    assert stack.send(guard["Properties"]) == set()


def test_a_table_may_be_added_and_an_unrelated_one_exchanged(stack, at, client, commits, write_schema):
    create_table(client, "shop", commits["start"])
    assert stack.send(properties(commits["start"], second=commits["start"]), at["start"]) == set()
    assert stack.send(properties(write_schema(schemas.PLAIN, "sessions"), id="Sessions"), at["start"]) == set()


def test_a_forced_revision_passes_once(stack, at, client, commits):
    create_table(client, "shop", commits["expand"])
    revision = lock_of(commits["switch"]).revision.id
    forced = properties(commits["switch"], force_revision=revision)
    assert stack.send(forced, at["expand"]) == set()
    renamed = properties(commits["switch"], force_revision=revision, id="Renamed")
    assert stack.send(renamed, at["expand"]) == set()
    assert stack.send(renamed, forced) == {"table-replaced"}


@pytest.mark.parametrize("rolling_back", [None, "stack", "root"])
def test_going_back_withdraws_the_new_key(rolling_back, stack, at, client, commits):
    create_table(client, "shop", commits["expand"])
    record_every_key(client, "shop", commits["expand"])
    stack.statuses |= {"root": "UPDATE_IN_PROGRESS", rolling_back: "UPDATE_ROLLBACK_IN_PROGRESS"}
    assert stack.send(at["start"] | {"RootStackId": "root"}, at["expand"]) == set()
    assert complete_keys(client, "shop", commits["start"]) == 1


def test_a_refusal_and_its_rollback_leave_the_record_as_it_was(stack, at, client, commits):
    create_table(client, "shop", commits["switch"])
    record_every_key(client, "shop", commits["switch"])
    assert stack.send(at["start"], at["switch"]) == {"step-skipped"}
    stack.statuses["stack"] = "UPDATE_ROLLBACK_IN_PROGRESS"
    assert stack.send(at["switch"], at["start"]) == set()
    assert complete_keys(client, "shop", commits["start"]) == 2


def test_no_key_is_withdrawn_when_another_table_is_refused(stack, client, commits):
    for name in ("shop", "second"):
        create_table(client, name, commits["expand"])
    record_every_key(client, "shop", commits["expand"])
    stack.tables["Second"] = "second"
    old = properties(commits["expand"], second=commits["expand"])
    assert stack.send(properties(commits["start"], second=commits["switch"]), old) == {"backfill-missing"}
    assert complete_keys(client, "shop", commits["start"]) == 2


def test_what_cannot_be_checked_is_refused_but_may_be_rolled_back_or_deleted(stack, at, client, commits):
    def deny(**_):
        raise ClientError({"Error": {"Code": "AccessDeniedException", "Message": "é" * 5000}}, "GetItem")

    create_table(client, "shop", commits["start"])
    client.meta.events.register("before-call.dynamodb.GetItem", deny)
    assert stack.send(at["expand"], at["start"]) == {"unproven"}
    assert "could not be checked" in stack.send(at["expand"] | {"Locks": "garbage"}, at["start"])
    stack.statuses["stack"] = "UPDATE_ROLLBACK_IN_PROGRESS"
    assert stack.send(at["start"], at["expand"]) == set()
    assert stack.send(at["start"] | {"Locks": "garbage"}, at["expand"]) == set()
    stack.statuses = {}
    assert stack.send(at["start"], request="Delete") == set()


def test_it_answers_while_a_call_hangs(stack, at):
    answered = threading.Event()
    stack.describe_stacks = lambda StackName: answered.wait()
    assert "TimeoutError" in stack.send(at["start"], seconds=30)
    answered.set()
