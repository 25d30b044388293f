"""A `Table` whose keys and indexes come from a schema."""

from collections.abc import Mapping
from typing import Any, Unpack, cast

from aws_cdk import aws_dynamodb as dynamodb
from constructs import Construct

from constructs_singletable.access import ApplicationAccess
from constructs_singletable.guard.construct import add_guard
from constructs_singletable.lazy import is_retained, lazy
from constructs_singletable.props import IndexOptionsV1, TableV1Props
from constructs_singletable.translate import (
    PLANNED_PROPS,
    given,
    global_index_props,
    local_index_props,
    table_props,
    turn_off_former_ttl,
)
from constructs_singletable.validation import SchemaValidation, annotate
from constructs_singletable.versions import require_props
from singletable.compiler import Plan
from singletable.model.lock_summary import table_tags
from singletable.project import LockChoice, SchemaSource
from singletable.synthesis import check_index_options, differences, plan_for_synthesis, refuse_planned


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
        refuse_planned(props, PLANNED_PROPS)
        require_props(dynamodb.Table, TableV1Props.__optional_keys__.intersection(given(props)))
        plan, notice = plan_for_synthesis(schema, lock)
        options = index_options or {}
        check_index_options(plan, options, IndexOptionsV1.__optional_keys__)
        require_props(dynamodb.GlobalSecondaryIndexProps, {name for one in options.values() for name in one})
        merged = table_props(plan.table, props)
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
        turn_off_former_ttl(resource, plan.table)
        for name, value in table_tags(plan.lock).items():
            resource.tags.set_tag(name, value)
        if guard:
            add_guard(resource, plan, locked=lock is not False, force_revision=force_revision)
        annotate(self, plan.findings, notice)
        own_ttl = props.get("time_to_live_attribute") is not None
        SchemaValidation(resource, plan, lambda observed: differences(plan, observed, own_ttl=own_ttl))

    def _replica_regions(self) -> list[str]:
        return self._regions
