"""A table as DynamoDB describes it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from singletable.base.aws import Connection, error_code, reporting_errors
from singletable.base.errors import InputError
from singletable.tables.description import from_description
from singletable.tables.observed import ObservedTable, TablePart, Unresolved
from singletable.tables.reading.cursor import Evaluator, Located

_DENIED = ("AccessDeniedException", "AccessDenied")
# What emulators answer to a call that they lack.
_UNSUPPORTED = ("UnknownOperationException",)


def describe_live(name: str, connection: Connection | None = None, *, client: Any = None) -> ObservedTable:
    """`name` may be an ARN. `client` is a DynamoDB client to use instead of one from `connection`.

    Raises InputError where the table cannot be described. TTL or tags that may not be read are unresolved.
    """
    client = client or (connection or Connection()).for_table(name).client("dynamodb", read_timeout=4)
    denied: list[Unresolved] = []
    at = Located.in_memory(None, name).at

    def optional(part: TablePart, action: str, call: Callable[[], Any]) -> Any:
        try:
            return call()
        except client.exceptions.ClientError as error:
            if error_code(error) in _DENIED:
                help = f"allow dynamodb:{action} on the table"
                denied.append(Unresolved(part, f"dynamodb:{action} was denied", at, help=help))
            elif error_code(error) not in _UNSUPPORTED:
                raise
            return None

    def tags() -> list[Any]:
        pages = client.get_paginator("list_tags_of_resource").paginate(ResourceArn=table["TableArn"])
        return [tag for page in pages for tag in page.get("Tags", ())]

    with reporting_errors(client, name):
        table = client.describe_table(TableName=name).get("Table")
        if not table:
            raise InputError(f"{client.meta.endpoint_url} does not answer as DynamoDB does")
        ttl = optional("TTL", "DescribeTimeToLive", lambda: client.describe_time_to_live(TableName=name))
        table["TimeToLiveDescription"] = ttl and ttl.get("TimeToLiveDescription")
        table["Tags"] = optional("step", "ListTagsOfResource", tags) if "TableArn" in table else None
    observed = from_description(Evaluator().cursor(Located.in_memory(table, name)))
    return replace(observed, unresolved=(*observed.unresolved, *denied))
