"""Runs a query's requests: pages through each shard, merges them in order, and resumes from a cursor."""

import json
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, Literal, NamedTuple, Protocol

from singletable.keys.item_reader import Row
from singletable.keys.rendering import Item
from singletable.keys.values import text_of, typed, unwrapped
from singletable.model.attribute import ValueType
from singletable.model.attribute_types import WIDEST_TYPES
from singletable.model.table import Index, KeyField, Table

MAX_LIMIT = 1_000_000

Place = Row | Literal[False] | None
"""Where a shard goes on: after a row, nowhere because it is finished, or from its start."""


class Queryable(Protocol):
    """The part of boto3's Table that a query needs."""

    @property
    def query(self) -> Callable[..., Any]: ...


class Page(NamedTuple):
    """A page of results. `cursor` resumes after these items. It is None when there are no more."""

    items: list[Item]
    cursor: str | None


class _Shard:
    """One shard's pager. `position` is the last row that was taken, which may be behind the last fetched."""

    def __init__(self, table: Queryable, request: dict[str, Any], limit: int | None, place: Place) -> None:
        self._table, self._request, self._limit = table, request, limit
        self.rows: deque[Item] = deque()
        self.position: Row | None = place or None
        self.next_start = self.position
        self.has_more = place is not False

    def has_row(self) -> bool:
        while not self.rows and self.has_more:
            paging = {"ExclusiveStartKey": self.next_start, "Limit": self._limit}
            response = self._table.query(**self._request, **{name: value for name, value in paging.items() if value})
            self.rows.extend(response["Items"])
            self.next_start = response.get("LastEvaluatedKey")
            self.has_more = self.next_start is not None
            # Limit counts rows before any filter, so a first page that was not enough calls for a larger one.
            self._limit = self._limit and min(self._limit * 2, MAX_LIMIT)
        return bool(self.rows)


class Query:
    """A query of a pattern or a collection, ready to run.

    `requests` are Table.query's arguments, one for each shard, and none where nothing can match.
    """

    def __init__(
        self,
        requests: list[dict[str, Any]],
        table: Table,
        index: Index | None,
        descending: bool,
        keeps: Callable[[Row, str | None], bool],
        fingerprint: object,
    ) -> None:
        """`keeps` takes a row, and its entity if the caller has recognized it already.

        `fingerprint` is plain data that stands for `keeps`, so that a cursor can be bound to the whole query.
        """
        self.requests, self._table, self.index = requests, table, index
        self.descending, self.keeps, self._fingerprint = descending, keeps, fingerprint
        self._sort_fields = index.sort if index else table.key_fields[1:]

    def run(
        self, table: Queryable, *, limit: int | None = None, cursor: str | None = None, consistent: bool = False
    ) -> list[Item]:
        """The items of every page and shard, in order."""
        return list(self.iterate(table, limit=limit, cursor=cursor, consistent=consistent))

    def iterate(
        self, table: Queryable, *, limit: int | None = None, cursor: str | None = None, consistent: bool = False
    ) -> Iterator[Item]:
        """The same items as `run`, fetched as they are needed."""
        return islice(self._merged(self._shards(table, limit, cursor, consistent)), limit)

    def page(self, table: Queryable, limit: int, cursor: str | None = None, *, consistent: bool = False) -> Page:
        """Up to `limit` items, and the cursor that gives the next ones to the same query."""
        if limit == 0:
            raise ValueError("a page's limit must be at least 1, or its cursor would never move on")
        shards = self._shards(table, limit, cursor, consistent)
        items = list(islice(self._merged(shards), limit))
        return Page(
            items, self.cursor_at([shard.position if shard.rows or shard.has_more else False for shard in shards])
        )

    def bind_cursors_to(self, fingerprint: object) -> None:
        """Adds a caller's own tests of rows to the fingerprint, so that no other query takes its cursors."""
        self._fingerprint = [self._fingerprint, fingerprint]

    def read_options(self, consistent: bool) -> dict[str, Any]:
        if consistent and (index := self.index) and not index.local:
            raise ValueError(f"this query reads the GSI {index.name}, and DynamoDB has no consistent read of a GSI")
        return {"ConsistentRead": True} if consistent else {}

    def rank(self, row: Row) -> list[Any]:
        # Python orders text by code point, which is also the order of its UTF-8 bytes.
        return [unwrapped(row[field.name]) for field in self._sort_fields]

    def cursor_at(self, places: Sequence[Place]) -> str | None:
        if all(place is False for place in places):
            return None
        fields = self._key_fields()
        return self._encoded([place and [text_of(place[field.name]) for field in fields] for place in places])

    def places(self, cursor: str | None) -> list[Place]:
        if cursor is None:
            return [None for _ in self.requests]
        from base64 import urlsafe_b64decode

        try:
            _, *places = json.loads(urlsafe_b64decode(cursor + "=="))
            if cursor.rstrip("=") != self._encoded(places) or len(places) != len(self.requests):
                raise ValueError
            return [self._start_key(place) if place else False if place is False else None for place in places]
        except (ValueError, TypeError, RecursionError):
            raise ValueError("the cursor is not one that this query gave: start again without it") from None

    def _key_fields(self) -> list[KeyField]:
        """The fields of a LastEvaluatedKey."""
        return list(dict.fromkeys(self._table.key_fields + (self.index.key_fields if self.index else ())))

    def _shards(self, table: Queryable, limit: int | None, cursor: str | None, consistent: bool) -> list[_Shard]:
        if limit is not None and (type(limit) is not int or limit < 0):
            raise ValueError("limit must be a whole number, and not negative")
        options = self.read_options(consistent)
        return [
            _Shard(table, request | options, limit and min(limit, MAX_LIMIT), place)
            for request, place in zip(self.requests, self.places(cursor), strict=True)
        ]

    def _merged(self, shards: list[_Shard]) -> Iterator[Item]:
        first = max if self.descending else min
        while live := [shard for shard in shards if shard.has_row()]:
            shard = live[0] if len(live) == 1 else first(live, key=lambda one: self.rank(one.rows[0]))
            row = shard.rows.popleft()
            shard.position = row
            if self.keeps(row, None):
                yield row

    def _encoded(self, places: Sequence[object]) -> str:
        """The places, after a checksum of them and of the query."""
        from base64 import urlsafe_b64encode
        from hashlib import sha256

        whole = json.dumps([self.requests, self._fingerprint, places], sort_keys=True, default=_plain)
        text = json.dumps([sha256(whole.encode()).hexdigest()[:12], *places], ensure_ascii=False, separators=(",", ":"))
        return urlsafe_b64encode(text.encode()).decode().rstrip("=")

    def _start_key(self, texts: list[object]) -> Row:
        if not all(isinstance(text, str) and text for text in texts):
            raise ValueError
        pairs = zip(self._key_fields(), texts, strict=True)
        return {field.name: typed(str(text), ValueType(WIDEST_TYPES[field.type])) for field, text in pairs}


def _plain(value: object) -> object:
    """What JSON has no type for, the same in every process."""
    return sorted(str(text_of(element)) for element in value) if isinstance(value, set) else text_of(value)
