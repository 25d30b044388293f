"""A `Table` whose keys and indexes come from a schema."""

from collections.abc import Mapping
from typing import Unpack, cast

from aws_cdk import aws_dynamodb as dynamodb
from constructs import Construct

from constructs_singletable.access import ApplicationAccess
from constructs_singletable.lazy import is_retained, lazy
from constructs_singletable.props import IndexOptionsV1, TableV1Props
from constructs_singletable.table_setup import TableKind, TableSetup
from singletable.model.lock_summary import table_tags
from singletable.project import LockChoice, SchemaSource

_KIND = TableKind(dynamodb.Table, TableV1Props, dynamodb.GlobalSecondaryIndexProps, IndexOptionsV1)


class SingleTableV1(ApplicationAccess, dynamodb.Table):
    """A `SingleTable` that is an `AWS::DynamoDB::Table`. Turning a deployed one into a `TableV2` may delete it.

    It takes every prop of `Table` but its keys and indexes. Unlike `Table`, it is billed on demand unless it is given a
    capacity or a `billing_mode`.
    """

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
        setup = TableSetup(_KIND, schema, lock, index_options or {}, props)
        capacity = {name: setup.props[name] for name in ("read_capacity", "write_capacity") if name in setup.props}
        billing = dynamodb.BillingMode.PROVISIONED if capacity else dynamodb.BillingMode.PAY_PER_REQUEST
        setup.props.setdefault("billing_mode", billing)
        super().__init__(scope, id, **setup.props)
        self.plan = setup.plan
        self._regions = list(setup.props.get("replication_regions", ()))
        for index in setup.global_indexes:
            self.add_global_secondary_index(**(capacity | index))
        for index in setup.local_indexes:
            self.add_local_secondary_index(**index)
        resource = cast(dynamodb.CfnTable, self.node.default_child)
        if "deletion_protection" not in setup.props:
            resource.deletion_protection_enabled = lazy(lambda _: is_retained(resource))
        for name, value in table_tags(self.plan.lock).items():
            resource.tags.set_tag(name, value)
        setup.finish(self, guard, force_revision)

    def _replica_regions(self) -> list[str]:
        return self._regions
