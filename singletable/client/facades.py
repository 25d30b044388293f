"""The base classes of a generated module, blocking and asynchronous. They hold no logic, and load it on first use."""

import os
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, cast

from singletable.client.records import Change, Page, Schema
from singletable.client.steps import Steps, run, run_async

if TYPE_CHECKING:
    from singletable.client.operations import Operations
    from singletable.client.queries import PlannedQuery
    from singletable.client.writes import Write

T = TypeVar("T")
K = TypeVar("K")

TABLE_VARIABLE = "SINGLETABLE_TABLE"

Values = Mapping[str, Any]


class Part(Generic[T]):
    """A descriptor for a member such as `db.user`, which it makes from the parent on first use."""

    def __init__(self, make: Callable[[Any], T]) -> None:
        self._make, self._name = make, ""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, parent: object, owner: type | None = None) -> T:
        return cast(T, self if parent is None else vars(parent).setdefault(self._name, self._make(parent)))


class _Session:
    """A table, and the low-level client that reaches it."""

    def __init__(self, schema: Schema, table: str | None, client: Any) -> None:
        self._schema, self._client = schema, client
        self._table = os.environ.get(TABLE_VARIABLE, "") if table is None else table
        if not self._table or not isinstance(self._table, str):
            raise ValueError(f"give the table's name, or set ${TABLE_VARIABLE}")
        if _converts_values(client):
            raise TypeError('client= takes a low-level client, as from boto3.client("dynamodb"), and no resource\'s')

    @cached_property
    def operations(self) -> "Operations":
        from singletable.client.operations import Operations

        return Operations(self._schema.entities, self._table)

    def run(self, steps: Steps[T]) -> T:
        if self._client is None:
            self._client = _default_client()
        return run(self._client, steps)

    async def run_async(self, steps: Steps[T]) -> T:
        return await run_async(self._client, steps)


def _default_client() -> Any:
    try:
        import boto3
    except ImportError:
        raise ImportError("the client needs boto3: install singletable[aws], or pass client=") from None
    # boto3's default session cannot be shared by threads that make their first clients together.
    return (boto3.DEFAULT_SESSION or boto3.Session()).client("dynamodb")


def _converts_values(client: Any) -> bool:
    """A resource, a Table and their `meta.client` would wrap every typed value once more."""
    if type(client).__module__.startswith("boto3."):
        return True
    emitter = getattr(getattr(getattr(client, "meta", None), "events", None), "_emitter", None)
    handlers = getattr(emitter, "_unique_id_handlers", None)
    return isinstance(handlers, dict) and "dynamodb-attr-value-input" in handlers


class _Erased:
    """A generic base whose arguments are only for type checkers. Binding them would slow down a module's import."""

    def __class_getitem__(cls, arguments: object) -> type:
        return cls


class _Member:
    """A member of a client, such as `db.user`, `db.user.query` or a transaction."""

    _entity: ClassVar[str]

    def __init__(self, parent: Any) -> None:
        self._session: _Session = parent._session


class Client:
    """A blocking client of one table. Threads may share it."""

    _schema: ClassVar[Schema]

    def __init__(self, table: str | None = None, *, client: Any = None) -> None:
        """`table` is a name or an ARN, by default $SINGLETABLE_TABLE. `client` is a low-level boto3 client."""
        if any(base.__module__.startswith("aiobotocore") for base in type(client).__mro__):
            raise TypeError("Client takes a boto3 client: give an aiobotocore client to AsyncClient")
        self._session = _Session(self._schema, table, client)

    def _decode(self, record: Values) -> Change[Any] | None:
        return self._session.operations.decode(record)


class AsyncClient:
    """An asynchronous client of one table."""

    _schema: ClassVar[Schema]

    def __init__(self, table: str | None = None, *, client: Any) -> None:
        """`table` is a name or an ARN, by default $SINGLETABLE_TABLE. `client` is an open aiobotocore client."""
        if client is None or (type(client).__module__.startswith("botocore") and not hasattr(client, "__aenter__")):
            raise TypeError("AsyncClient takes an aiobotocore client: give a boto3 client to Client")
        if type(client).__name__ == "ClientCreatorContext":
            raise TypeError("AsyncClient takes an open client: `async with session.create_client(...) as client`")
        self._session = _Session(self._schema, table, client)

    def _decode(self, record: Values) -> Change[Any] | None:
        return self._session.operations.decode(record)


class Table(_Member, _Erased, Generic[T, K]):
    """One entity's items."""

    def create(self, item: T) -> T:
        """Stores a new item, and returns it as stored. Raises AlreadyExistsError or UniqueError."""
        return self._write("create", item)

    def put(self, item: T) -> T:
        """Stores an item, new or not, and returns it as stored. Raises VersionError or UniqueError."""
        return self._write("put", item)

    def get_many(self, keys: Iterable[K], *, consistent: bool = False) -> list[T]:
        """The items that exist, in the order of their keys, each once."""
        return self._session.run(self._session.operations.get_many(self._entity, keys, consistent))

    def _get(self, key: Values, consistent: bool) -> T | None:
        return self._session.run(self._session.operations.get(self._entity, key, consistent))

    def _write(self, verb: str, *arguments: Any) -> T:
        item: T = self._session.run(self._session.operations.write(self._entity, verb, *arguments))
        return item


class AsyncTable(_Member, _Erased, Generic[T, K]):
    """One entity's items, as in `Table`."""

    async def create(self, item: T) -> T:
        """Stores a new item, and returns it as stored. Raises AlreadyExistsError or UniqueError."""
        return await self._write("create", item)

    async def put(self, item: T) -> T:
        """Stores an item, new or not, and returns it as stored. Raises VersionError or UniqueError."""
        return await self._write("put", item)

    async def get_many(self, keys: Iterable[K], *, consistent: bool = False) -> list[T]:
        """The items that exist, in the order of their keys, each once."""
        return await self._session.run_async(self._session.operations.get_many(self._entity, keys, consistent))

    async def _get(self, key: Values, consistent: bool) -> T | None:
        return await self._session.run_async(self._session.operations.get(self._entity, key, consistent))

    async def _write(self, verb: str, *arguments: Any) -> T:
        item: T = await self._session.run_async(self._session.operations.write(self._entity, verb, *arguments))
        return item


class Query(Generic[T]):
    """A query that has not been sent. After a loop over it, `cursor` resumes where `max_items` stopped that."""

    def __init__(self, session: _Session, planned: "PlannedQuery") -> None:
        self._session, self._planned = session, planned
        self.cursor: str | None = None

    def __iter__(self) -> Iterator[T]:
        pager = self._planned.pager()
        while not pager.is_done:
            yield from self._session.run(pager.take(None))
        self.cursor = pager.cursor

    def page(self, limit: int | None = None, cursor: str | None = None) -> Page[T]:
        """Up to `limit` results, and the cursor that gives the next ones to the same query."""
        return self._session.run(self._planned.page(limit, cursor))

    def first(self) -> T | None:
        """The first result, or None."""
        return self._session.run(self._planned.first())

    def count(self) -> int:
        """The number of results, which takes reading them all."""
        return self._session.run(self._planned.count())


class AsyncQuery(Generic[T]):
    """A query that has not been sent, as in `Query`."""

    def __init__(self, session: _Session, planned: "PlannedQuery") -> None:
        self._session, self._planned = session, planned
        self.cursor: str | None = None

    async def __aiter__(self) -> AsyncIterator[T]:
        pager = self._planned.pager()
        while not pager.is_done:
            for item in await self._session.run_async(pager.take(None)):
                yield item
        self.cursor = pager.cursor

    async def page(self, limit: int | None = None, cursor: str | None = None) -> Page[T]:
        return await self._session.run_async(self._planned.page(limit, cursor))

    async def first(self) -> T | None:
        return await self._session.run_async(self._planned.first())

    async def count(self) -> int:
        return await self._session.run_async(self._planned.count())


class Queries(_Member):
    """An entity's patterns, or the collections."""

    def _query(
        self, name: str, classes: Mapping[str, type], values: Values, options: object, budget: int | None = None
    ) -> Query[Any]:
        return Query(self._session, self._session.operations.query(name, classes, values, options, budget))


class AsyncQueries(_Member):
    """An entity's patterns, or the collections."""

    def _query(
        self, name: str, classes: Mapping[str, type], values: Values, options: object, budget: int | None = None
    ) -> AsyncQuery[Any]:
        return AsyncQuery(self._session, self._session.operations.query(name, classes, values, options, budget))


class _Transaction(_Member):
    """Writes that are collected in a `with` block, and applied all or none when it ends without an error."""

    _pending: "list[Write] | None" = None

    def _begin(self) -> Self:
        if self._pending is not None:
            raise RuntimeError("this transaction is open already")
        self._pending = []
        return self

    def _add(self, entity: str, verb: str, *arguments: Any) -> None:
        if self._pending is None:
            raise RuntimeError("a transaction takes writes only inside its `with` block")
        self._pending.append(self._session.operations.prepare(entity, verb, *arguments))

    def _end(self, error: object) -> Steps[None]:
        pending, self._pending = self._pending or [], None
        return self._session.operations.transact(pending if error is None else [])


class Transaction(_Transaction):
    """A `with` block whose writes are sent together as it ends, or not at all if it raises."""

    def __enter__(self) -> Self:
        return self._begin()

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._session.run(self._end(error))


class AsyncTransaction(_Transaction):
    """A `Transaction` for `async with`."""

    async def __aenter__(self) -> Self:
        return self._begin()

    async def __aexit__(self, kind: object, error: object, traceback: object) -> None:
        await self._session.run_async(self._end(error))


class Writes(_Erased, Generic[T]):
    """One entity's writes in a transaction."""

    _entity: ClassVar[str]

    def __init__(self, transaction: _Transaction) -> None:
        self._transaction = transaction

    def create(self, item: T) -> None:
        """Stores a new item. The transaction fails if there is one with its key."""
        self._write("create", item)

    def put(self, item: T) -> None:
        """Stores an item, new or not. The transaction fails if its version is not the stored one."""
        self._write("put", item)

    def _write(self, verb: str, *arguments: Any) -> None:
        self._transaction._add(self._entity, verb, *arguments)
