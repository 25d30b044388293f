"""Holds a table that you define yourself to a schema."""

from collections.abc import Sequence
from dataclasses import replace

import pulumi
from pulumi_aws import dynamodb

from pulumi_singletable.outputs import report, when_registered
from singletable.compiler import Plan
from singletable.project import LockChoice, SchemaSource
from singletable.rules.table_checks import drift
from singletable.synthesis import plan_for_enforcement
from singletable.tables.observed import ObservedTable


def enforce_schema(
    table: dynamodb.Table,
    schema: SchemaSource,
    *,
    lock: LockChoice = None,
    indexes: Sequence[dynamodb.GlobalSecondaryIndex] = (),
) -> Plan:
    """Fails the program, in a preview too, unless the table is what the schema needs. The table does not change.

    Raises SchemaError at once for errors in the schema itself. It writes no lock, and adds no guard.

    :param indexes: the table's GSIs that are resources of their own.
    """
    if not isinstance(table, dynamodb.Table):
        raise TypeError(f"enforce_schema takes an aws.dynamodb.Table, not {type(table).__name__}")
    plan = plan_for_enforcement(schema, lock)
    report(table, plan.findings)

    def check(observed: ObservedTable) -> None:
        findings = drift(plan, observed)
        if _awaits_creation(plan, observed):
            findings = tuple(replace(one, severity="warning") if one.rule == "unproven" else one for one in findings)
        report(table, findings)

    when_registered(table, indexes, check)
    return plan


def _awaits_creation(plan: Plan, observed: ObservedTable) -> bool:
    """The provider computes the GSIs of a table that lists none, so such a table could never pass its first preview.

    Every GSI that a query needs has been seen, and the update that follows looks for others.
    """
    unknown = {each.part for each in observed.unresolved if each.part != "TTL" or plan.table.ttl}
    complete = all(observed.index_named(index.name) for index in plan.table.global_indexes)
    return pulumi.runtime.is_dry_run() and complete and unknown == {"GSIs"}
