"""A table whose keys and indexes come from a schema."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

import pulumi
from pulumi_aws import dynamodb, iam

from pulumi_singletable import COMPONENT
from pulumi_singletable.access import Connection, runtime_layer, statements_in
from pulumi_singletable.args import IndexOptions, TableArgs
from pulumi_singletable.guard import Guard
from pulumi_singletable.outputs import report, when_registered
from pulumi_singletable.translate import PLANNED_ARGS, table_args
from singletable import access
from singletable.base.errors import InputError
from singletable.base.findings import Finding
from singletable.base.wording import listed
from singletable.client.facades import TABLE_VARIABLE
from singletable.compiler import Plan
from singletable.project import LockChoice, SchemaSource
from singletable.synthesis import check_index_options, differences, plan_for_synthesis, refuse_planned, room_for_items
from singletable.tables.observed import ObservedTable

if TYPE_CHECKING:
    from boto3 import Session

_DROP_BY_HAND = (
    "the provider never removes a table's last GSI: delete it with `aws dynamodb update-table`, then `pulumi refresh`"
)


class SingleTable(pulumi.ComponentResource):
    """An `aws.dynamodb.Table` with a schema's keys and indexes. It fails if anything changes those.

    By default it is billed on demand, has point-in-time recovery, is retained, and is protected from deletion unless
    `retain_on_delete=False` asks for it to be destroyed.

    :param schema: a YAML or JSON file, `module.py:NAME`, or a `Schema`. Errors in it raise `SchemaError`.
    :param lock: the lock's path, by default `NAME.lock.json` beside the schema; `False` for a throwaway stack.
    :param guard: whether each update first checks that the deployed table holds the keys that the lock reads.
    :param force_revision: the lock's `revision`, to deploy it whatever the guard finds.
    :param guard_session: the guard's credentials, by default those of the stack's `aws` configuration or of boto3.
    :param index_options: capacity for single GSIs, by name. The others have the table's.
    :param table_opts: options for the table alone, such as `aliases` or `import_` to take over one that exists.
    """

    plan: Plan
    table: dynamodb.Table
    name: pulumi.Output[str]
    arn: pulumi.Output[str]

    def __init__(
        self,
        resource_name: str,
        *,
        schema: SchemaSource,
        lock: LockChoice = None,
        guard: bool = True,
        force_revision: str | None = None,
        guard_session: "Session | None" = None,
        index_options: Mapping[str, IndexOptions] | None = None,
        table_opts: pulumi.ResourceOptions | None = None,
        opts: pulumi.ResourceOptions | None = None,
        **args: Unpack[TableArgs],
    ) -> None:
        refuse_planned(args, PLANNED_ARGS)
        index_options = index_options or {}
        _refuse_warm_indexes(index_options)
        plan, notice = plan_for_synthesis(schema, lock)
        opts = opts or pulumi.ResourceOptions()
        options = _table_options(self, opts).merge(table_opts)
        inputs = None
        if guard and (lock is not False or options.retain_on_delete):
            hooks = Guard(plan, force_revision, guard_session)
            opts, options = opts.merge(hooks.options), options.merge(hooks.options)
            inputs = hooks.component_inputs(args)
        super().__init__(COMPONENT, resource_name, inputs, opts)
        report(self, plan.findings, notice)
        check_index_options(plan, index_options, IndexOptions.__optional_keys__)
        options = options.merge(pulumi.ResourceOptions(ignore_changes=_fixed_at_creation(plan, args) or None))
        self.plan = plan
        self._args = args
        self._connected = Counter[str]()
        self.table = dynamodb.Table(
            resource_name,
            opts=options,
            **table_args(plan, args, index_options, retained=bool(options.retain_on_delete)),
        )
        self.name = self.table.name
        self.arn = self.table.arn
        own_ttl = args.get("ttl") is not None
        when_registered(self.table, (), lambda observed: report(self, _drift_from_plan(plan, observed, own_ttl)))
        self.register_outputs({"name": self.name, "arn": self.arn})

    def connect(
        self,
        role: iam.Role,
        *,
        read: str | Iterable[str] = (),
        write: str | Iterable[str] = (),
        variable: str = TABLE_VARIABLE,
        layer: bool = True,
        region: str | None = None,
    ) -> Connection:
        """Gives a function's role its policy, and returns the variable and the layer to make the function with.

        :param variable: the variable that gets the table's name. A function's second table needs another.
        :param layer: `False` for a function that brings its own singletable, or is not Python.
        :param region: the function's Region, if it is a replica's.
        """
        if not isinstance(role, iam.Role):
            raise TypeError(
                f"connect takes the function's aws.iam.Role, not {type(role).__name__}: Pulumi cannot change a "
                "function once it is made, so make it with the `variables` and `layers` that connect returns"
            )
        granted = self._granted(read, write, None, access.INLINE_POLICY_LIMIT)
        name = f"{self.pulumi_resource_name}-{role.pulumi_resource_name}"
        self._connected[name] += 1
        policy = None
        if granted.statements:
            statements = statements_in(region, granted, self.table, self._args)
            policy = iam.RolePolicy(
                name if self._connected[name] == 1 else f"{name}-{self._connected[name]}",
                role=role.name,
                policy=statements.apply(lambda them: json.dumps({"Version": "2012-10-17", "Statement": them})),
                opts=pulumi.ResourceOptions(parent=self),
            )
        # Whatever takes the name waits for the policy, and for the table and so for its guard.
        table_name = pulumi.Output.all(self.name, policy.id if policy else None).apply(lambda both: str(both[0]))
        layers = [runtime_layer(self.table, region or self._args.get("region")).arn] if layer else []
        return Connection({variable: table_name}, layers, policy)

    def policy(
        self,
        *,
        read: str | Iterable[str] = (),
        write: str | Iterable[str] = (),
        tenant_tag: str | None = None,
        region: str | None = None,
        limit: int = access.INLINE_POLICY_LIMIT,
    ) -> pulumi.Output[list[dict[str, Any]]]:
        """The statements of a policy document, in IAM's JSON.

        :param tenant_tag: the principal's tag that names the one tenant whose items are allowed.
        :param region: a replica's Region, for that replica in place of the table.
        :param limit: the characters that the statements may have. A managed policy takes 6,144.
        """
        return statements_in(region, self._granted(read, write, tenant_tag, limit), self.table, self._args)

    def stream_filters(self, *entities: str) -> list[dict[str, str]]:
        """For an `EventSourceMapping`'s `filter_criteria={"filters": ...}`: every change to these entities."""
        filters = access.stream_filters(self.plan, entities)
        report(self, filters.findings)
        return [{"pattern": one["Pattern"]} for one in filters.criteria()["Filters"]]

    def _granted(
        self, read: str | Iterable[str], write: str | Iterable[str], tenant_tag: str | None, limit: int
    ) -> access.Policy:
        limit = room_for_items(limit, has_key=self._args.get("server_side_encryption") is not None)
        granted = access.policy(self.plan, read=read, write=write, tenant_tag=tenant_tag, limit=limit)
        report(self, granted.findings)
        return granted


def _refuse_warm_indexes(index_options: Mapping[str, Mapping[str, object]]) -> None:
    """`ignore_changes` is no way out: it finds a GSI by its position, which a migration shifts."""
    if names := [name for name, options in index_options.items() if "warm_throughput" in options]:
        raise InputError(
            f"index_options cannot set warm_throughput on {listed(names)}: once DynamoDB has raised it by itself, the "
            "provider drops and rebuilds the GSI. Leave it out, which lowers nothing, and raise it with "
            "`aws dynamodb update-table`"
        )


def _fixed_at_creation(plan: Plan, args: TableArgs) -> list[str]:
    """Inputs over which the provider would replace the table, though the user changed nothing."""
    inputs = {
        # DynamoDB raises it by itself, and the declared value is then a decrease.
        "warmThroughput": args.get("warm_throughput") is not None,
        # The provider compares an LSI's projection in order, and a table that is taken over has its own.
        "localSecondaryIndexes": any(len(index.projection.fields) > 1 for index in plan.table.local_indexes),
    }
    return [name for name, applies in inputs.items() if applies]


def _table_options(component: SingleTable, opts: pulumi.ResourceOptions) -> pulumi.ResourceOptions:
    """Pulumi ignores these on a component, and would make a new table where one was to be imported."""
    return pulumi.ResourceOptions(
        parent=component,
        retain_on_delete=opts.retain_on_delete is not False,
        import_=opts.import_,
        ignore_changes=opts.ignore_changes,
    )


def _drift_from_plan(plan: Plan, observed: ObservedTable, own_ttl: bool) -> list[Finding]:
    """The inputs were the plan's, so what a preview cannot show yet is left to the update."""
    stuck = {((name,),) for name in plan.lock.dropped if not plan.table.global_indexes}
    return [
        replace(finding, help=_DROP_BY_HAND) if finding.rule == "unused-index" and finding.parties in stuck else finding
        for finding in differences(plan, observed, own_ttl=own_ttl)
        if finding.rule != "unproven"
    ]
