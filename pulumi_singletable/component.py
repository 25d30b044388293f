"""A table whose keys and indexes come from a schema."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Unpack

import pulumi
from pulumi_aws import dynamodb

from pulumi_singletable.args import IndexOptions, TableArgs
from pulumi_singletable.outputs import report, when_registered
from pulumi_singletable.translate import PLANNED_ARGS, table_args
from pulumi_singletable.urns import COMPONENT
from singletable.compiler import Plan
from singletable.findings import Finding
from singletable.project import LockChoice, SchemaSource
from singletable.synthesis import check_index_options, differences, plan_for_synthesis, refuse_planned
from singletable.tables import Observed

_DROP_BY_HAND = (
    "the provider never removes a table's last GSI: delete it with `aws dynamodb update-table`, then `pulumi refresh`"
)


class SingleTable(pulumi.ComponentResource):
    """Takes every argument of `aws.dynamodb.Table` but its keys and indexes, and fails if anything changes those.

    By default it is billed on demand, has point-in-time recovery, is retained, and is protected from deletion unless
    `retain_on_delete=False` asks for it to be destroyed.

    :param schema: a YAML or JSON file, `module.py:NAME`, or a `Schema`. Errors in it raise `SchemaError`.
    :param lock: the lock's path, by default `NAME.lock.json` beside the schema; `False` for a throwaway stack.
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
        index_options: Mapping[str, IndexOptions] | None = None,
        table_opts: pulumi.ResourceOptions | None = None,
        opts: pulumi.ResourceOptions | None = None,
        **args: Unpack[TableArgs],
    ) -> None:
        refuse_planned(args, PLANNED_ARGS)
        plan, notice = plan_for_synthesis(schema, lock)
        super().__init__(COMPONENT, resource_name, None, opts)
        report(self, plan.findings, notice)
        check_index_options(plan, index_options or {}, IndexOptions.__optional_keys__)
        options = _handed_down(self, opts or pulumi.ResourceOptions()).merge(table_opts)
        self.plan = plan
        self.table = dynamodb.Table(
            resource_name,
            opts=options,
            **table_args(plan, args, index_options or {}, retained=bool(options.retain_on_delete)),
        )
        self.name = self.table.name
        self.arn = self.table.arn
        when_registered(self.table, (), lambda observed: report(self, _departures(plan, observed)))
        self.register_outputs({"name": self.name, "arn": self.arn})


def _handed_down(component: SingleTable, opts: pulumi.ResourceOptions) -> pulumi.ResourceOptions:
    """Pulumi ignores these on a component, and would make a new table where one was to be imported."""
    return pulumi.ResourceOptions(
        parent=component,
        retain_on_delete=opts.retain_on_delete is not False,
        import_=opts.import_,
        ignore_changes=opts.ignore_changes,
    )


def _departures(plan: Plan, observed: Observed) -> list[Finding]:
    """The inputs were the plan's, so what a preview cannot show yet is left to the update."""
    stuck = {((name,),) for name in plan.lock.dropped if not plan.table.global_indexes}
    return [
        replace(finding, help=_DROP_BY_HAND) if finding.rule == "unused-index" and finding.parties in stuck else finding
        for finding in differences(plan, observed)
        if finding.rule != "unproven"
    ]
