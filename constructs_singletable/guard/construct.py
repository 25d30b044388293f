"""One custom resource for a stack, on which its guarded tables depend."""

import base64
import json
from typing import Any, NamedTuple

import jsii
from aws_cdk import Aws, CfnResource, IAspect, RemovalPolicy, Stack
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_logs as logs
from constructs import Construct, IConstruct

from constructs_singletable.guard.bundle import inline_code
from constructs_singletable.guard.properties import pack_locks
from constructs_singletable.lazy import is_retained, lazy, validate_with
from constructs_singletable.rendering import final_template, top_stack
from constructs_singletable.versions import acknowledge, add_late_aspect
from singletable.compiler import Plan
from singletable.model.lock_summary import summarize
from singletable.synthesis import decrypt_statement

CfnTable = dynamodb.CfnTable | dynamodb.CfnGlobalTable

GUARD_ID = "SingleTableGuard"
"""Part of the function's logical id. CloudFormation refuses to give a custom resource another function."""

_SECONDS = 180
_LOCK_CHARACTERS = 450_000  # An update's event has them twice, and Lambda takes 1 MB.


class _Entry(NamedTuple):
    """A guarded table."""

    resource: CfnTable
    schema: str
    revision: str
    force_revision: str | None


def add_guard(resource: CfnTable, plan: Plan, *, locked: bool, force_revision: str | None) -> None:
    if locked:
        Guard.of(resource.stack).add(resource, plan, force_revision)
    else:
        add_late_aspect(resource, _GuardIfRetained(resource, plan, force_revision))


@jsii.implements(IAspect)
class _GuardIfRetained:
    """An Aspect, since `apply_removal_policy` and `RemovalPolicies` come after the constructor."""

    def __init__(self, resource: CfnTable, plan: Plan, force_revision: str | None) -> None:
        self._resource, self._plan, self._force_revision = resource, plan, force_revision

    def visit(self, node: IConstruct) -> None:
        if node.node.path == self._resource.node.path and is_retained(self._resource):
            Guard.of(self._resource.stack).add(self._resource, self._plan, self._force_revision)


class Guard(Construct):
    """A stack's guard. The tables depend on it, so nothing in it may refer to them, not even its role's policy."""

    @staticmethod
    def of(stack: Stack) -> "Guard":
        found = stack.node.try_find_child(GUARD_ID)
        return found if isinstance(found, Guard) else Guard(stack)

    def __init__(self, stack: Stack) -> None:
        super().__init__(stack, GUARD_ID)
        self._stack, root = stack, top_stack(stack)
        self._entries: list[_Entry] = []
        self._locks: list[dict[str, Any]] = []
        self._packed = ""
        self._final_names: dict[str, Any] = {}
        self._withheld_names: set[str] = set()
        self._partitions: set[str] = set()

        log = logs.LogGroup(self, "Log", retention=logs.RetentionDays.ONE_YEAR, removal_policy=RemovalPolicy.DESTROY)
        self._policy = iam.PolicyDocument(statements=_statements(stack, root, log))
        lambda_service = iam.ServicePrincipal("lambda.amazonaws.com")
        role = iam.Role(self, "Role", assumed_by=lambda_service, inline_policies={"Guard": self._policy})
        function = lambda_.CfnFunction(
            self,
            "Function",
            description="Stops a deployment that would strand the items of this stack's DynamoDB tables",
            runtime="python3.14",
            handler="index.handle",
            code=lambda_.CfnFunction.CodeProperty(zip_file=inline_code()),
            role=role.role_arn,
            memory_size=512,
            timeout=_SECONDS,
        )
        # An older CDK has no prop for this.
        function.add_property_override("LoggingConfig.LogGroup", log.log_group_name)
        properties = {
            "ServiceToken": function.attr_arn,
            "ServiceTimeout": 3 * _SECONDS,
            "Tables": lazy(lambda _: list(map(self._described, self._entries))),
            **({"RootStackId": root.stack_id} if stack.nested else {}),
        }
        self._resource = CfnResource(self, "Resource", type="Custom::SingleTableGuard", properties=properties)
        acknowledge(self, _ACKNOWLEDGED)
        validate_with(self, self._validate)

    def add(self, resource: CfnTable, plan: Plan, force_revision: str | None) -> None:
        if any(entry.resource is resource for entry in self._entries):
            return
        summary = summarize(plan.lock)
        self._entries.append(_Entry(resource, plan.name, summary.revision.id, force_revision))
        self._locks.append(summary.to_json())
        self._packed = pack_locks(self._locks)
        self._resource.add_property_override("Locks", self._packed)
        resource.node.add_dependency(self._resource)
        [value] = summary.record_key[plan.table.partition.name].values()
        partition = base64.b64encode(value).decode() if isinstance(value, bytes) else value
        if partition not in self._partitions:
            self._partitions.add(partition)
            self._policy.add_statements(_record_statement(partition))

    def _validate(self) -> list[str]:
        """Only the final template shows a name that an override sets, and every table that the stack keeps."""
        resources = final_template(self._stack)["Resources"]
        guarded = [self._stack.resolve(entry.resource.logical_id) for entry in self._entries]
        for id in guarded:
            self._final_names[id] = resources[id].get("Properties", {}).get("TableName")
            # A name that is made from another guarded table's would close a cycle.
            if _refers_to(self._final_names[id], guarded):
                self._final_names[id] = None
                self._withheld_names.add(id)
        tables = {id for id, resource in resources.items() if resource["Type"].startswith("AWS::DynamoDB::")}
        self._resource.add_property_override("OtherTables", sorted(tables.difference(guarded)))
        if len(self._packed) > _LOCK_CHARACTERS:
            return ["the locks of this stack's tables are too large for one guard: put them in separate stacks"]
        return []

    def _described(self, entry: _Entry) -> dict[str, Any]:
        id = self._stack.resolve(entry.resource.logical_id)
        described = {
            "LogicalId": id,
            "Type": entry.resource.cfn_resource_type,
            "Name": self._final_names.get(id, entry.resource.table_name),
            "NameWithheld": True if id in self._withheld_names else None,
            "Conditional": True if entry.resource.cfn_options.condition else None,
            "Schema": entry.schema,
            "Revision": entry.revision,
            "ForceRevision": entry.force_revision if entry.force_revision == entry.revision else None,
        }
        return {name: value for name, value in described.items() if value is not None}


def _refers_to(name: object, logical_ids: list[str]) -> bool:
    return isinstance(name, dict) and any(id in json.dumps(name) for id in logical_ids)


def _every(service: str, kind: str) -> str:
    return f"arn:{Aws.PARTITION}:{service}:{Aws.REGION}:{Aws.ACCOUNT_ID}:{kind}/*"


def _statements(stack: Stack, root: Stack, log: logs.LogGroup) -> list[iam.PolicyStatement]:
    on_stack = ["DescribeStacks", "DescribeStackEvents", "DescribeStackResource", "ListStackResources"]
    return [
        iam.PolicyStatement(actions=["logs:CreateLogStream", "logs:PutLogEvents"], resources=[log.log_group_arn]),
        iam.PolicyStatement(
            actions=[f"cloudformation:{action}" for action in on_stack],
            resources=[stack.stack_id, root.stack_id] if stack.nested else [stack.stack_id],
        ),
        iam.PolicyStatement(
            actions=["dynamodb:DescribeTable", "dynamodb:ListTagsOfResource"], resources=[_every("dynamodb", "table")]
        ),
        decrypt_through_dynamodb(f"arn:{Aws.PARTITION}:kms:{Aws.REGION}:*:key/*"),
    ]


def decrypt_through_dynamodb(keys: str) -> iam.PolicyStatement:
    """The deployed table may still have another key than the template's, so no one key is named."""
    return iam.PolicyStatement.from_json(decrypt_statement(keys))


def _record_statement(partition: str) -> iam.PolicyStatement:
    return iam.PolicyStatement(
        actions=["dynamodb:GetItem", "dynamodb:PutItem"],
        resources=[_every("dynamodb", "table")],
        conditions={
            "ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [partition]},
            "Null": {"dynamodb:LeadingKeys": "false"},
        },
    )


_ACKNOWLEDGED = {
    "AwsSolutions-IAM5[Resource::arn:<AWS::Partition>:dynamodb:<AWS::Region>:<AWS::AccountId>:table/*]": (
        "The tables depend on the guard, so it cannot name them. Of their items, it reaches only singletable's record."
    ),
    "AwsSolutions-IAM5[Resource::arn:<AWS::Partition>:kms:<AWS::Region>:*:key/*]": (
        "It decrypts only through DynamoDB, with whichever key the deployed table has."
    ),
    "AwsSolutions-L1": "The runtime is the one that this release of singletable names.",
}
