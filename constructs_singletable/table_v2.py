"""A `TableV2` whose keys and indexes come from a schema."""

from collections.abc import Mapping
from typing import Any, Unpack, cast

from aws_cdk import IResolveContext
from aws_cdk import aws_dynamodb as dynamodb
from constructs import Construct

from constructs_singletable.guard.construct import add_guard
from constructs_singletable.lazy import is_retained, lazy
from constructs_singletable.many_indexes import ACCEPTED_BY_CDK, add_indexes
from constructs_singletable.props import IndexOptionsV2, TableV2Props
from constructs_singletable.translate import (
    PLANNED_PROPS,
    global_index_props,
    local_index_props,
    table_props,
    turn_off_former_ttl,
)
from constructs_singletable.validation import SchemaValidation, annotate
from singletable.compiler import Plan
from singletable.model.lock_summary import table_tags
from singletable.project import LockChoice, SchemaSource
from singletable.synthesis import check_index_options, differences, plan_for_synthesis, refuse_planned


class SingleTable(dynamodb.TableV2):
    """A `TableV2` with a schema's keys and indexes. Synthesis fails if anything changes those later.

    By default it is billed on demand, has point-in-time recovery, is retained, and is protected from deletion for as
    long as it is retained.

    :param schema: a YAML or JSON file, `module.py:NAME`, or a `Schema`. Errors in it raise `SchemaError`.
    :param lock: the lock's path, by default `NAME.lock.json` beside the schema; `False` for a throwaway stack.
    :param guard: whether each deployment first checks that the deployed table holds the keys that the lock reads.
    :param force_revision: the lock's `revision`, to deploy it once whatever the guard finds.
    :param index_options: capacity for single GSIs, by name. The others have the table's.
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
        index_options: Mapping[str, IndexOptionsV2] | None = None,
        **props: Unpack[TableV2Props],
    ) -> None:
        refuse_planned(props, PLANNED_PROPS)
        plan, notice = plan_for_synthesis(schema, lock)
        options = index_options or {}
        check_index_options(plan, options, IndexOptionsV2.__optional_keys__)
        merged = table_props(plan.table, props)
        indexes = [
            dynamodb.GlobalSecondaryIndexPropsV2(**global_index_props(index), **options.get(index.name, {}))
            for index in plan.table.global_indexes
        ]
        super().__init__(
            scope,
            id,
            global_secondary_indexes=indexes[:ACCEPTED_BY_CDK],
            local_secondary_indexes=[
                dynamodb.LocalSecondaryIndexProps(**local_index_props(index)) for index in plan.table.local_indexes
            ],
            **merged,
        )
        self.plan = plan
        resource = cast(dynamodb.CfnGlobalTable, self.node.default_child)
        add_indexes(resource, merged, indexes[ACCEPTED_BY_CDK:])
        _protect_while_retained(resource)
        turn_off_former_ttl(resource, plan.table)
        for name, value in table_tags(plan.lock).items():
            self._tags.set_tag(name, value)
        if guard:
            add_guard(resource, plan, locked=lock is not False, force_revision=force_revision)
        annotate(self, plan.findings, notice)
        own_ttl = props.get("time_to_live_attribute") is not None
        SchemaValidation(resource, plan, lambda observed: differences(plan, observed, own_ttl=own_ttl))


def _protect_while_retained(resource: dynamodb.CfnGlobalTable) -> None:
    replicas = resource.replicas

    def protected(context: IResolveContext) -> list[dict[str, Any]]:
        return [{"deletionProtectionEnabled": is_retained(resource), **one} for one in context.resolve(replicas)]

    resource.replicas = lazy(protected)
