"""Creates a schema's table for a test."""

from typing import Any

from singletable.compiler import Plan
from singletable.model.lock_summary import create_table_input
from singletable.project import LockChoice, SchemaSource, plan


def create_table(schema: SchemaSource | Plan, client: Any, name: str, *, lock: LockChoice = None) -> Any:
    """Creates the table with its indexes, tags and TTL, and waits for it.

    For a boto3 client it returns the table's description, and for a resource the Table.
    """
    planned = schema if isinstance(schema, Plan) else plan(schema, lock=lock)
    resource, client = (client, client.meta.client) if hasattr(client, "Table") else (None, client)
    client.create_table(**create_table_input(planned.lock, name))
    client.get_waiter("table_exists").wait(TableName=name, WaiterConfig={"Delay": 1, "MaxAttempts": 300})
    if ttl := planned.table.ttl:
        client.update_time_to_live(TableName=name, TimeToLiveSpecification={"Enabled": True, "AttributeName": ttl})
    return resource.Table(name) if resource else client.describe_table(TableName=name)["Table"]
