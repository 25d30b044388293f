"""Holds a table that you define yourself to a schema."""

from aws_cdk import CfnResource
from aws_cdk import aws_dynamodb as dynamodb

from constructs_singletable.rendering import is_table
from constructs_singletable.validation import SchemaValidation, annotate
from singletable.compiler import Plan
from singletable.project import LockChoice, SchemaSource
from singletable.synthesis import Enforcement


def enforce_schema(
    table: dynamodb.Table | dynamodb.TableV2 | CfnResource, schema: SchemaSource, *, lock: LockChoice = None
) -> Plan:
    """Fails synthesis unless the table's final template is what the schema needs. The template does not change.

    Raises SchemaError at once for errors in the schema itself. A first lock is written only if the table fits.
    """
    resource = table if isinstance(table, CfnResource) else table.node.default_child
    if not (isinstance(resource, CfnResource) and is_table(resource)):
        raise TypeError(
            f"{table.node.path} is no Table, TableV2, CfnTable or CfnGlobalTable that this app defines; "
            "check a table from elsewhere with `singletable drift`"
        )
    enforcement = Enforcement(schema, lock)
    annotate(table, enforcement.plan.findings)
    SchemaValidation(resource, enforcement.plan, enforcement.review)
    return enforcement.plan
