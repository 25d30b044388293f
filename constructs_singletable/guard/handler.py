"""The custom resource's function. It runs in Lambda, with only the files that `bundle` lists."""

import json
import re
import traceback
import urllib.request
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

from constructs_singletable.guard.properties import unpack_locks
from singletable.guard.check import check, withdraw
from singletable.guard.table_changes import replacements
from singletable.guard.verdict import Refusal, Verdict
from singletable.model.revision import LockSummary, Revision

Event = Mapping[str, Any]

_SECONDS_TO_ANSWER = 30
_REASON_CHARACTERS = 3000  # CloudFormation takes a response of 4,096 bytes.
_RETRIES = Config(retries={"mode": "standard", "max_attempts": 8}, connect_timeout=5, read_timeout=10)


class GuardedTable(NamedTuple):
    """A table as the resource's properties describe it. `lock` is a `LockSummary` as JSON."""

    logical_id: str
    type: str
    name: str | None
    is_name_withheld: bool
    schema: str
    force_revision: str | None
    is_conditional: bool
    lock: dict[str, Any]

    @property
    def revision(self) -> Revision:
        return Revision.from_json(self.lock["revision"])

    def deployed_name(self, resource: Event | None) -> str | None:
        """A table that the stack lacks may be about to be imported by its name, unless a condition leaves it out."""
        if resource:
            return str(resource["PhysicalResourceId"])
        return None if self.is_conditional else self.name


def handle(event: Event, context: Any) -> None:
    """Always answers, and in time: a stack that is left waiting can be neither updated nor rolled back."""
    deployment = Deployment(event)
    worker = ThreadPoolExecutor(1)
    try:
        seconds = context.get_remaining_time_in_millis() / 1000 - _SECONDS_TO_ANSWER
        reasons = worker.submit(deployment.refusals).result(seconds)
    except Exception as error:
        traceback.print_exc()
        reasons = [f"the tables could not be checked: {error!r}"] if deployment.may_refuse else []
    worker.shutdown(wait=False)
    print(*reasons, sep="\n")
    _answer(event, reasons)


class Deployment:
    """One request from CloudFormation."""

    def __init__(self, event: Event) -> None:
        self._event = event
        self._properties = event["ResourceProperties"]
        self.may_refuse = event["RequestType"] != "Delete"

    def refusals(self) -> list[str]:
        if not self.may_refuse:
            return []
        self._stacks = boto3.client("cloudformation", config=_RETRIES)
        self._dynamodb = boto3.client("dynamodb", config=_RETRIES)
        self.may_refuse = not self._is_rollback()
        self._new = _tables_in(self._properties)
        if not self.may_refuse:
            # The code that goes was refused and never ran, or had its keys withdrawn on its way in.
            for table in self._new.values():
                self._withdraw(table, table.revision, must=False)
            return []
        self._old = _tables_in(self._event.get("OldResourceProperties", {}))
        verdicts = {id: self._verdict(table) for id, table in self._new.items()}
        reasons = []
        for id, table in self._new.items():
            warnings, refusals = verdicts[id].warnings, verdicts[id].refusals
            for warning in (*warnings, *(refusals if self._force(table) else ())):
                print(f"warning: {id}: {warning}")
            if not self._force(table):
                reasons += [f"{id} at revision {table.revision.id}: {refusal}" for refusal in refusals]
        # No record loses a key for the sake of a deployment that another table stops.
        for id, table in () if reasons else self._new.items():
            if not verdicts[id].refusals:
                self._withdraw(table, verdicts[id].deployed, must=not self._force(table))
        return reasons

    def _is_rollback(self) -> bool:
        """A rollback looks like any other update, with the properties swapped."""
        ids = {self._event["StackId"], self._properties.get("RootStackId", self._event["StackId"])}
        statuses = (self._stacks.describe_stacks(StackName=id)["Stacks"][0]["StackStatus"] for id in ids)
        return any("ROLLBACK" in status and status.endswith("IN_PROGRESS") for status in statuses)

    def _force(self, table: GuardedTable) -> str | None:
        """It serves once. Left in the code, it would also let the table be replaced on some later day."""
        before = [old for id, old in self._old.items() if id == table.logical_id or id not in self._new]
        return None if any(old.force_revision == table.force_revision for old in before) else table.force_revision

    def _verdict(self, table: GuardedTable) -> Verdict:
        old = self._old.get(table.logical_id)
        try:
            resource = self._resource(table.logical_id)
            if replaced := self._changed(table, old, resource) if resource else self._superseded(table):
                return Verdict((replaced,))
            name = table.deployed_name(resource)
            if name is None:
                return Verdict()
            lock, deployed = LockSummary.from_json(table.lock), old.revision if old and resource else None
            return check(self._dynamodb, name, lock, deployed=deployed, force_revision=self._force(table))
        except ClientError as error:
            help = "let the guard's role make that call, or deploy again if it was throttled"
            return Verdict((Refusal("unproven", f"the table could not be checked ({error})", help),))

    def _withdraw(self, table: GuardedTable, deployed: Revision | None, *, must: bool) -> None:
        try:
            if name := table.deployed_name(self._resource(table.logical_id)):
                withdraw(self._dynamodb, name, LockSummary.from_json(table.lock), deployed)
        except Exception:
            if must:
                raise
            traceback.print_exc()

    def _changed(self, table: GuardedTable, old: GuardedTable | None, resource: Event) -> Refusal | None:
        name = resource["PhysicalResourceId"]
        if resource["ResourceType"] != table.type:
            help = "keep the construct: SingleTableV1 is a Table, and SingleTable a GlobalTable"
            return _replaced(name, f"its resource type changes to {table.type}", help)
        if table.name != name and (table.name or self._loses_name(table, old, name)):
            return _replaced(name, f"its name changes to {table.name or 'a generated one'}", "keep its `table_name`")
        return None

    def _loses_name(self, table: GuardedTable, old: GuardedTable | None, name: str) -> bool:
        if table.is_name_withheld:
            return bool(old and old.name)
        return bool(old.name or old.is_name_withheld) if old else self._was_named(table.logical_id, name)

    def _was_named(self, logical_id: str, name: str) -> bool:
        """Whether the deployed template names the table. One that was imported keeps its name without that."""
        if re.search(f"-{logical_id}-[A-Z0-9]+$", name):  # CloudFormation made it up.
            return False
        for page in self._stacks.get_paginator("describe_stack_events").paginate(StackName=self._event["StackId"]):
            for event in page["StackEvents"]:  # The newest comes first.
                is_of_table = (event["LogicalResourceId"], event.get("PhysicalResourceId")) == (logical_id, name)
                if is_of_table and event["ResourceStatus"].endswith("_COMPLETE") and event.get("ResourceProperties"):
                    # Long properties may be cut short, so they are not parsed.
                    return '"TableName"' in event["ResourceProperties"]
        return False

    def _superseded(self, table: GuardedTable) -> Refusal | None:
        """A table that comes as another with its items goes is that table under a new logical id."""
        staying = {*self._new, *self._properties.get("OtherTables", ())}
        for resource in self._tables_in_stack():
            id, name = resource["LogicalResourceId"], resource["PhysicalResourceId"]
            if id not in staying and self._is_like(table, self._old.get(id), name):
                help = f"put the construct back, or call `table.node.default_child.override_logical_id({id!r})`"
                return _replaced(name, f"its logical id changes from {id}", help)
        return None

    def _is_like(self, table: GuardedTable, old: GuardedTable | None, name: str) -> bool:
        if old:
            return old.schema == table.schema or bool(table.revision.counterparts(old.revision))
        try:
            described = self._dynamodb.describe_table(TableName=name)["Table"]
        except self._dynamodb.exceptions.ResourceNotFoundException:
            return False
        return not any(replacements(table.lock["table"], described))

    def _tables_in_stack(self) -> Iterator[Event]:
        for page in self._stacks.get_paginator("list_stack_resources").paginate(StackName=self._event["StackId"]):
            for resource in page["StackResourceSummaries"]:
                if resource["ResourceType"].startswith("AWS::DynamoDB::") and _exists(resource):
                    yield resource

    def _resource(self, logical_id: str) -> Event | None:
        try:
            found = self._stacks.describe_stack_resource(StackName=self._event["StackId"], LogicalResourceId=logical_id)
        except ClientError as error:
            if "does not exist" in error.response["Error"].get("Message", ""):
                return None
            raise
        resource: Event = found["StackResourceDetail"]
        return resource if _exists(resource) else None


def _exists(resource: Event) -> bool:
    return bool(resource.get("PhysicalResourceId")) and resource["ResourceStatus"] != "DELETE_COMPLETE"


def _replaced(name: str, cause: str, help: str) -> Refusal:
    return Refusal("table-replaced", f"deploying would replace the table {name} by an empty one, as {cause}", help)


def _tables_in(properties: Event) -> dict[str, GuardedTable]:
    locks = unpack_locks(properties["Locks"]) if properties else []
    return {
        one["LogicalId"]: GuardedTable(
            logical_id=one["LogicalId"],
            type=one["Type"],
            name=one.get("Name") or None,
            is_name_withheld="NameWithheld" in one,
            schema=one["Schema"],
            force_revision=one.get("ForceRevision"),
            is_conditional="Conditional" in one,
            lock=lock,
        )
        for one, lock in zip(properties.get("Tables", ()), locks, strict=True)
    }


def _answer(event: Event, reasons: list[str]) -> None:
    reason = f"singletable refused this deployment. {'. '.join(reasons)}" if reasons else "passed"
    while len(json.dumps(reason)) > _REASON_CHARACTERS:
        reason = f"{reason[: len(reason) * 3 // 4]}... (the rest is in the guard's log)"
    response = {
        "Status": "FAILED" if reasons else "SUCCESS",
        "Reason": reason,
        "PhysicalResourceId": event.get("PhysicalResourceId", "singletable-guard"),
        **{name: event[name] for name in ("StackId", "RequestId", "LogicalResourceId")},
    }
    # The URL is signed for an empty content type. If this fails, Lambda delivers the event again.
    request = urllib.request.Request(event["ResponseURL"], json.dumps(response).encode(), {"Content-Type": ""})
    request.method = "PUT"
    urllib.request.urlopen(request, timeout=_SECONDS_TO_ANSWER / 2).close()
