"""What both constructs offer the application: permissions, the table's name, the layer and stream filters."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple, cast

from aws_cdk import Stack, Stage, Token
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_iam as iam
from aws_cdk import aws_kms as kms
from aws_cdk import aws_lambda as lambda_
from constructs import Construct

from constructs_singletable.guard.construct import CfnTable
from constructs_singletable.layer import layer_of
from constructs_singletable.lazy import validate_with
from constructs_singletable.validation import annotate
from singletable import access
from singletable.base.errors import InputError
from singletable.base.findings import Finding
from singletable.client.facades import TABLE_VARIABLE
from singletable.compiler import Plan
from singletable.rules.access import shared_grant
from singletable.runtime_layer import takes_layer
from singletable.synthesis import no_replica, room_for_items, statements_of

Names = str | Iterable[str]
Function = lambda_.Function | lambda_.SingletonFunction

_OVERFLOW_LIMIT = 6000
"""CDK moves the statements that a role's inline policy cannot hold into managed policies of this size."""


class ApplicationAccess:
    """The methods that `SingleTable` and `SingleTableV1` add to CDK's tables."""

    plan: Plan

    def connect(
        self,
        function: Function,
        *,
        read: Names = (),
        write: Names = (),
        variable: str = TABLE_VARIABLE,
        layer: bool = True,
    ) -> None:
        """Gives a function its permissions, the table's name and the layer, and makes it wait for the guard.

        :param read: patterns (`Order.recent`), collections, and entities to `get`.
        :param write: entities.
        :param variable: the variable that gets the table's name. A function's second table needs another.
        :param layer: `False` for a function that brings its own singletable. Only Python runtimes get the layer.
        """
        if not isinstance(function, Function):
            raise TypeError(
                f"connect takes a Function that this app defines, not {type(function).__name__}: "
                "give any other principal the statements of `table.policy`"
            )
        stack, table_stack = Stack.of(function), Stack.of(self._table)
        if _differ(stack.account, table_stack.account):
            raise InputError(
                f"{function.node.path} is in another account than {self._table.node.path}: let it assume a role "
                "in the table's account that has the statements of `table.policy`"
            )
        read, write = ([names] if isinstance(names, str) else list(names) for names in (read, write))
        name, arn, key = self._as_seen_from(stack, stack.region)
        limits = (room_for_items(limit, has_key=bool(key)) for limit in (access.INLINE_POLICY_LIMIT, _OVERFLOW_LIMIT))
        for limit in limits:
            policy = access.policy(self.plan, read=read, write=write, limit=limit)
            if all(len(json.dumps(one.to_json(arn))) < _OVERFLOW_LIMIT for one in policy.statements):
                break
        layer = layer and takes_layer(function.runtime.name)

        connections = _Connections.of(function)
        connections.add(self, variable, _Grant(read, write, policy))
        function.add_environment(variable, name)
        for statement in statements_of(policy, arn, key):
            function.add_to_role_policy(iam.PolicyStatement.from_json(statement))
        if layer and not connections.has_layer:
            function.add_layers(layer_of(stack))
            connections.has_layer = True
        # Only the function waits, not its role, which the table's resource policy may name.
        if _in_one_stage(stack, table_stack):
            cast(Construct, function.permissions_node.default_child).node.add_dependency(self._resource)

    def policy(
        self,
        *,
        read: Names = (),
        write: Names = (),
        tenant_tag: str | None = None,
        region: str | None = None,
        limit: int = access.INLINE_POLICY_LIMIT,
    ) -> list[iam.PolicyStatement]:
        """The statements that `connect` would give, for any principal.

        :param tenant_tag: the principal's tag that names the one tenant whose items are allowed.
        :param region: a replica's Region, for that replica in place of the table.
        :param limit: the characters that the statements may have. A managed policy takes 6,144.
        """
        table_stack = Stack.of(self._table)
        _, arn, key = self._as_seen_from(table_stack, region or table_stack.region)
        limit = room_for_items(limit, has_key=bool(key))
        policy = access.policy(self.plan, read=read, write=write, tenant_tag=tenant_tag, limit=limit)
        annotate(self._table, policy.findings)
        return [iam.PolicyStatement.from_json(statement) for statement in statements_of(policy, arn, key)]

    def stream_filters(self, *entities: str) -> list[dict[str, Any]]:
        """The `filters` of a `DynamoEventSource` that gets every change to these entities."""
        filters = access.stream_filters(self.plan, entities)
        annotate(self._table, filters.findings)
        return [{"pattern": one["Pattern"]} for one in filters.criteria()["Filters"]]

    def _replica_regions(self) -> list[str]:
        raise NotImplementedError

    def _replica_key(self, region: str) -> kms.IKey | None:
        """CDK's `Table` cannot replicate with a customer's key."""
        return None

    @property
    def _table(self) -> dynamodb.Table | dynamodb.TableV2:
        return cast(dynamodb.Table | dynamodb.TableV2, self)

    @property
    def _resource(self) -> CfnTable:
        return cast(CfnTable, self._table.node.default_child)

    def _as_seen_from(self, stack: Stack, region: str) -> tuple[str, str, str | None]:
        """The name, the ARN and the customer's key of the table or its replica.

        Not `table_name`: asked from another Region, it gives an unnamed table a name, which replaces the table.
        """
        table_stack, resource = Stack.of(self._table), self._resource
        is_replica = _differ(region, table_stack.region)
        if is_replica and region not in self._replica_regions():
            raise no_replica(self._table.node.path, region)
        key = self._replica_key(region) if is_replica else self._table.encryption_key
        key_arn = key.key_arn if key else None
        if not is_replica and _in_one_stage(stack, table_stack):
            return resource.ref, resource.attr_arn, key_arn
        given = table_stack.resolve(resource.table_name or "")
        name = given if given and isinstance(given, str) else resource.ref
        return name, stack.format_arn(service="dynamodb", region=region, resource="table", resource_name=name), key_arn


class _Grant(NamedTuple):
    """What one call of `connect` asked for, and got."""

    read: list[str]
    write: list[str]
    policy: access.Policy


class _Connections(Construct):
    """A child of a function that knows its tables. It warns at synthesis, once it has seen every `connect`."""

    @staticmethod
    def of(function: Function) -> "_Connections":
        owner = cast(Construct, cast(Construct, function.permissions_node.default_child).node.scope)
        found = owner.node.try_find_child("SingleTables")
        return found if isinstance(found, _Connections) else _Connections(owner)

    def __init__(self, function: Construct) -> None:
        super().__init__(function, "SingleTables")
        self.has_layer = False
        self._function = function
        self._tables: dict[str, ApplicationAccess] = {}
        self._grants: dict[ApplicationAccess, list[_Grant]] = {}
        validate_with(self, self._validate)

    def add(self, table: ApplicationAccess, variable: str, grant: _Grant) -> None:
        if (first := self._tables.setdefault(variable, table)) is not table:
            raise InputError(
                f"${variable} of {self._function.node.path} names {first._table.node.path} already: connect "
                f'{table._table.node.path} with variable="OTHER_TABLE", and give that to its `Client`'
            )
        self._grants.setdefault(table, []).append(grant)

    def _validate(self) -> list[str]:
        for table, grants in self._grants.items():
            annotate(self._function, _findings(table.plan, grants))
        return []


def _findings(plan: Plan, grants: list[_Grant]) -> list[Finding]:
    """What one call reaches besides its own items is no surprise if another call asks for it."""
    found = [finding for grant in grants for finding in grant.policy.findings]
    if len(grants) == 1 or any(finding.rule != shared_grant.RULE.id for finding in found):
        return found
    read, write = [name for one in grants for name in one.read], [name for one in grants for name in one.write]
    return list(access.policy(plan, read=read, write=write, limit=len(grants) * access.INLINE_POLICY_LIMIT).findings)


def _differ(one: str, other: str) -> bool:
    return one != other and not (Token.is_unresolved(one) or Token.is_unresolved(other))


def _in_one_stage(one: Stack, other: Stack) -> bool:
    """CDK allows neither a reference nor a dependency from one Stage to another."""
    return cast(Stage, Stage.of(one)).node.path == cast(Stage, Stage.of(other)).node.path
