"""A `TableV2` whose keys and indexes come from a schema."""

from collections.abc import Mapping
from typing import Any, Unpack, cast

from aws_cdk import Stack
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_kms as kms
from constructs import Construct

from constructs_singletable.access import ApplicationAccess
from constructs_singletable.lazy import is_retained, lazy
from constructs_singletable.many_indexes import ACCEPTED_BY_CDK, add_indexes
from constructs_singletable.props import IndexOptionsV2, TableV2Props
from constructs_singletable.table_setup import TableKind, TableSetup
from singletable.model.lock_summary import table_tags
from singletable.project import LockChoice, SchemaSource

_KIND = TableKind(dynamodb.TableV2, TableV2Props, dynamodb.GlobalSecondaryIndexPropsV2, IndexOptionsV2)


class SingleTable(ApplicationAccess, dynamodb.TableV2):
    """A `TableV2` with a schema's keys and indexes. Synthesis fails if anything changes those later.

    By default it is billed on demand, has point-in-time recovery, is retained, and is protected from deletion for as
    long as it is retained.

    :param schema: a YAML or JSON file, `module.py:NAME`, or a `Schema`. Errors in it raise `SchemaError`.
    :param lock: the lock's path, by default `NAME.lock.json` beside the schema; `False` for a throwaway stack.
    :param guard: whether each deployment first checks that the deployed table holds the keys that the lock reads.
    :param force_revision: the lock's `revision`, to deploy it once whatever the guard finds.
    :param index_options: capacity for single GSIs, by name. The others have the table's.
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
        index_options: Mapping[str, IndexOptionsV2] | None = None,
        **props: Unpack[TableV2Props],
    ) -> None:
        setup = TableSetup(_KIND, schema, lock, index_options or {}, props)
        gsis = [dynamodb.GlobalSecondaryIndexPropsV2(**index) for index in setup.global_indexes]
        lsis = [dynamodb.LocalSecondaryIndexProps(**index) for index in setup.local_indexes]
        super().__init__(
            scope, id, global_secondary_indexes=gsis[:ACCEPTED_BY_CDK], local_secondary_indexes=lsis, **setup.props
        )
        self.plan = setup.plan
        resource = cast(dynamodb.CfnGlobalTable, self.node.default_child)
        add_indexes(resource, setup.props, gsis[ACCEPTED_BY_CDK:])
        _protect_and_tag(resource, table_tags(self.plan.lock))
        setup.finish(self, guard, force_revision)

    def _replica_key(self, region: str) -> kms.IKey | None:
        return self.replica(region).encryption_key

    def _replica_regions(self) -> list[str]:
        replicas = Stack.of(self).resolve(cast(dynamodb.CfnGlobalTable, self.node.default_child).replicas)
        return [replica["region"] for replica in replicas]


def _protect_and_tag(resource: dynamodb.CfnGlobalTable, tags: Mapping[str, str]) -> None:
    """Each replica is protected while the table is retained. An older `TableV2` takes no tags, so they are set here."""
    replicas = resource.replicas

    def completed(replica: dict[str, Any]) -> dict[str, Any]:
        both = {tag["key"]: tag["value"] for tag in replica.get("tags", ())} | dict(tags)
        listed = [{"key": key, "value": value} for key, value in both.items()]
        return {"deletionProtectionEnabled": is_retained(resource), **replica, "tags": listed}

    resource.replicas = lazy(lambda context: list(map(completed, context.resolve(replicas))))
