"""A `Table` whose keys and indexes come from a schema."""

from collections.abc import Mapping
from typing import Any, Unpack, cast

from aws_cdk import aws_dynamodb as dynamodb
from constructs import Construct

from constructs_singletable.access import ApplicationAccess
from constructs_singletable.lazy import is_retained, lazy
from constructs_singletable.props import IndexOptionsV1, TableV1Props
from constructs_singletable.table_setup import TableKind, TableSetup
from constructs_singletable.translate import global_index_props, local_index_props
from singletable.compiler import Plan
from singletable.model.lock_summary import table_tags
from singletable.project import LockChoice, SchemaSource

_KIND = TableKind(dynamodb.Table, TableV1Props, dynamodb.GlobalSecondaryIndexProps, IndexOptionsV1)


class SingleTableV1(ApplicationAccess, dynamodb.Table):
    """`SingleTable` for an `AWS::DynamoDB::Table`. Turning a deployed one into a `TableV2` may delete it.

    It takes every prop of `Table` but its keys and indexes. Unlike `Table`, it is billed on demand unless it is given a
    capacity or a `billing_mode`.
    """

    plan: Plan

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        schema: SchemaSource,
        lock: LockChoice = None,
        guard: bool = True,
        force_revision: str | None = None,
        index_options: Mapping[str, IndexOptionsV1] | None = None,
        **props: Unpack[TableV1Props],
    ) -> None:
        options = index_options or {}
        setup = TableSetup(_KIND, schema, lock, options, props)
        plan, merged = setup.plan, setup.props
        capacity: dict[str, Any] = {
            name: merged[name] for name in ("read_capacity", "write_capacity") if name in merged
        }
        billing = dynamodb.BillingMode.PROVISIONED if capacity else dynamodb.BillingMode.PAY_PER_REQUEST
        merged.setdefault("billing_mode", billing)
        super().__init__(scope, id, **merged)
        self.plan = plan
        self._regions = list(merged.get("replication_regions", ()))
        for index in plan.table.global_indexes:
            settings: dict[str, Any] = {**capacity, **options.get(index.name, {})}
            self.add_global_secondary_index(**global_index_props(index), **settings)
        for index in plan.table.local_indexes:
            self.add_local_secondary_index(**local_index_props(index))
        resource = cast(dynamodb.CfnTable, self.node.default_child)
        if "deletion_protection" not in merged:
            resource.deletion_protection_enabled = lazy(lambda _: is_retained(resource))
        for name, value in table_tags(plan.lock).items():
            resource.tags.set_tag(name, value)
        setup.finish(self, guard, force_revision)

    def _replica_regions(self) -> list[str]:
        return self._regions
