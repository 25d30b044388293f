"""Holds a table that you define yourself to a schema."""

from aws_cdk import CfnResource
from aws_cdk import aws_dynamodb as dynamodb

from constructs_singletable.rendering import is_table
from constructs_singletable.validation import SchemaValidation, annotate
from singletable.compiler import Plan
from singletable.project import LockChoice, SchemaSource
from singletable.rules.table_checks import drift
from singletable.synthesis import plan_for_enforcement


def enforce_schema(
    table: dynamodb.Table | dynamodb.TableV2 | CfnResource, schema: SchemaSource, *, lock: LockChoice = None
) -> Plan:
    """Fails synthesis unless the table's final template is what the schema needs. The template does not change.

    Raises SchemaError at once for errors in the schema itself. It writes no lock, and adds no guard.
    """
    resource = table if isinstance(table, CfnResource) else table.node.default_child
    if not (isinstance(resource, CfnResource) and is_table(resource)):
        raise TypeError(
            f"{table.node.path} is no Table, TableV2, CfnTable or CfnGlobalTable that this app defines; "
            "check a table from elsewhere with `singletable drift`"
        )
    plan = plan_for_enforcement(schema, lock)
    annotate(table, plan.findings)
    SchemaValidation(resource, plan, lambda observed: drift(plan, observed))
    return plan
