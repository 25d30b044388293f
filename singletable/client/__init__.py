"""The logic behind a generated client. It loads the standard library only, and boto3 to make a default client.

Applications need the errors, the comparisons, `Change` and `Page`. The rest is for generated modules.
"""

from singletable.client.comparisons import ANY, Comparison, begins_with, between, ge, gt, le, lt, ne, one_of
from singletable.client.errors import (
    AlreadyExistsError,
    ConditionError,
    ConflictError,
    DecodeError,
    Error,
    MaxItemsError,
    NotFoundError,
    UniqueError,
    UnknownOutcomeError,
    VersionError,
)
from singletable.client.facades import (
    AsyncClient,
    AsyncQueries,
    AsyncQuery,
    AsyncTable,
    AsyncTransaction,
    Client,
    Part,
    Queries,
    Query,
    Table,
    Transaction,
    Writes,
)
from singletable.client.lazy_dataclass import dataclass, fresh
from singletable.client.records import Change, Options, Page, Range, Schema, TextRange

__all__ = [
    "ANY",
    "AlreadyExistsError",
    "AsyncClient",
    "AsyncQueries",
    "AsyncQuery",
    "AsyncTable",
    "AsyncTransaction",
    "Change",
    "Client",
    "Comparison",
    "ConditionError",
    "ConflictError",
    "DecodeError",
    "Error",
    "MaxItemsError",
    "NotFoundError",
    "Options",
    "Page",
    "Part",
    "Queries",
    "Query",
    "Range",
    "Schema",
    "Table",
    "TextRange",
    "Transaction",
    "UniqueError",
    "UnknownOutcomeError",
    "VersionError",
    "Writes",
    "begins_with",
    "between",
    "dataclass",
    "fresh",
    "ge",
    "gt",
    "le",
    "lt",
    "ne",
    "one_of",
]
