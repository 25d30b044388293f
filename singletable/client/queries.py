"""Runs the key builder's queries on typed rows: within `max_items`, without expired items, and into classes."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from singletable.client.comparisons import Comparison
from singletable.client.entities import Entities, Entity
from singletable.client.errors import DecodeError, MaxItemsError
from singletable.client.filters import Filter, excluding_bound, inclusive_bound
from singletable.client.reads import read_items
from singletable.client.records import Page
from singletable.client.steps import Call, Steps
from singletable.client.wire import PlainView, Wire, wire_item, wire_request
from singletable.keys.expression import Expression
from singletable.keys.item_reader import Row
from singletable.keys.query import MAX_LIMIT, Place


class PlannedQuery:
    """One call of a pattern or a collection. `classes` has the class of each entity's rows.

    `budget` is the pattern's `max_items`, which bounds the items that are read. The caller's bounds the results.
    """

    def __init__(
        self,
        table: str,
        entities: Entities,
        name: str,
        classes: Mapping[str, type],
        values: Mapping[str, Any],
        budget: int | None,
        *,
        start: object = None,
        end: object = None,
        after: object = None,
        before: object = None,
        prefix: object = None,
        descending: bool = False,
        consistent: bool = False,
        cursor: str | None = None,
        max_items: int | None = None,
        **unknown: object,
    ) -> None:
        if unknown:
            raise TypeError(f"{name} takes no argument {min(unknown)!r}")
        if (start is not None and after is not None) or (end is not None and before is not None):
            raise ValueError(f"{name} takes either start or after, and either end or before")
        _check_count("max_items", max_items)
        self.table, self.entities, self.name, self.budget = table, entities, name, budget
        self._classes, self._cursor, self._max_items = classes, cursor, max_items
        compared = {own: value for own, value in values.items() if isinstance(value, Comparison)}
        paths = entities.layout.access_paths
        members = [paths[name]] if name in paths else [one for one in entities.catalogue.collections[name] if one.ready]
        first = entities[members[0].pattern.entity]
        self.query = query = entities.keys.query(
            name,
            {own: value for own, value in values.items() if own not in compared},
            start=start if after is None else inclusive_bound(first, members[0], after, 1),
            end=end if before is None else inclusive_bound(first, members[0], before, -1),
            prefix=prefix,
            descending=descending,
        )
        self._only = first if name in paths else None
        self._tests: dict[str, list[Callable[[Row], bool]]] = {}
        filters: list[Filter] = []
        for access in members:
            entity, pattern = entities[access.pattern.entity], access.pattern
            if refused := [own for own, one in compared.items() if one.operator and own not in pattern.filter]:
                raise ValueError(f"{name} takes a value for {refused[0]}, and comparisons only on `filter` attributes")
            own_filters = [Filter(entity, own, one) for own, one in compared.items() if one.operator]
            filters += own_filters
            bounds = [excluding_bound(entity, access, bound) for bound in (after, before) if bound is not None]
            self._tests[entity.name] = [*(one.holds for one in own_filters), *bounds]
        query.bind_cursors_to([after is None, before is None, [one.fingerprint for one in filters]])
        # DynamoDB refuses a filter on a key of the index that is read.
        sent = [one for one in filters if self._only and one.field and one.field not in members[0].key.fields]
        self.requests = [
            wire_request(_filtered(request, sent)) | query.read_options(consistent) | {"TableName": table}
            for request in query.requests
        ]

    def entity_of(self, row: Wire) -> Entity | None:
        """None for a row that the query does not want."""
        view, entity = PlainView(row), self._only or self.entities.of(row)
        if entity is None or not self.query.keeps(view, None if self._only else entity.name):
            return None
        if self.entities.is_expired(row) or not entity.prepared.fits_markers(view):
            return None
        tests = self._tests[entity.name]
        return entity if not tests or all(test(view) for test in tests) else None

    def hides_ttl(self, entity: Entity, request: Mapping[str, Any]) -> bool:
        """Whether the entity can expire, and the index does not show when."""
        index, ttl = self.query.index, entity.prepared.ttl
        if index is None or index.projection.type == "ALL" or "Select" in request or ttl not in entity.prepared.name_of:
            return False
        return ttl not in self.entities.layout.table.projected_fields(index)

    def decode(self, entity: Entity, row: Wire) -> Any:
        """None for another entity's row, which only a waived leak lets in."""
        try:
            return entity.row_decoder(self._classes[entity.name])(row)
        except DecodeError:
            if self.entities.of(row) is entity:
                raise
        return None

    def pager(self, cursor: str | None = None) -> "Pager":
        return Pager(self, self._cursor if cursor is None else cursor, self._max_items)

    def page(self, limit: int | None, cursor: str | None) -> Steps[Page[Any]]:
        _check_count("a page's limit", limit)
        pager, items = self.pager(cursor), list[Any]()
        while not pager.is_done and (limit is None or len(items) < limit):
            items += yield from pager.take(None if limit is None else limit - len(items))
            if limit is None and items and not (self._max_items or self.budget):
                break
        return Page(items, pager.cursor)

    def first(self) -> Steps[Any | None]:
        pager = self.pager()
        while not pager.is_done:
            if items := (yield from pager.take(1)):
                return items[0]
        yield from pager.require_the_end()
        return None

    def count(self) -> Steps[int]:
        pager, count = self.pager(), 0
        while not pager.is_done:
            count += len((yield from pager.take(None)))
        yield from pager.require_the_end()
        return count


class _Shard:
    """One shard's rows. `position` is the last that was taken, which may be behind the last that was fetched."""

    def __init__(self, request: dict[str, Any], position: Place, budget: int | None) -> None:
        self.request, self.budget = request, budget
        self.rows: deque[tuple[Entity, Wire]] = deque()
        self.has_more = position is not False
        self.next_start = wire_item(position) if position else None
        self.position = self.next_start
        self.fetches = 0

    def call(self, limit: int | None) -> Call:
        paging = {"ExclusiveStartKey": self.next_start, "Limit": limit}
        return Call("query", self.request | {name: value for name, value in paging.items() if value})

    @property
    def place(self) -> Place:
        """Where to go on, as a cursor has it."""
        start = self.position if self.rows else self.next_start
        return (PlainView(start) if start else None) if self.rows or self.has_more else False


class Pager:
    """One pass over a query's results, with its shards merged in order."""

    def __init__(self, planned: PlannedQuery, cursor: str | None, max_items: int | None) -> None:
        self._planned, self._wanted = planned, max_items
        budget = planned.budget and max(1, planned.budget // max(1, len(planned.requests)))
        places = planned.query.places(cursor)
        self._shards = [_Shard(request, place, budget) for request, place in zip(planned.requests, places, strict=True)]

    @property
    def is_done(self) -> bool:
        waiting = self._waiting()
        is_over_budget = any(shard.budget == 0 for shard in waiting)
        return self._wanted == 0 or is_over_budget or not (waiting or any(shard.rows for shard in self._shards))

    @property
    def cursor(self) -> str | None:
        return self._planned.query.cursor_at([shard.place for shard in self._shards])

    def take(self, limit: int | None) -> Steps[list[Any]]:
        """The results that one round of requests brings, which may be none."""
        limit = min(filter(None, (limit, self._wanted)), default=None)
        for shard in self._waiting():
            yield from self._fetch(shard, limit)
        items: list[Any] = []
        live, first = [shard for shard in self._shards if shard.rows], max if self._planned.query.descending else min
        rank, is_blocked = self._planned.query.rank, bool(self._waiting())
        while live and not is_blocked and len(items) != limit:
            shard = live[0] if len(live) == 1 else first(live, key=lambda one: rank(PlainView(one.rows[0][1])))
            entity, shard.position = shard.rows.popleft()
            if (item := self._planned.decode(entity, shard.position)) is not None:
                items.append(item)
            if not shard.rows:
                live.remove(shard)
                is_blocked = shard.has_more
        self._wanted = self._wanted and self._wanted - len(items)
        return items

    def require_the_end(self) -> Steps[None]:
        """Raises if the pattern's `max_items` left items unread."""
        if self._wanted == 0:
            return
        is_cut_short = any(shard.rows for shard in self._shards)
        for shard in self._waiting():
            is_cut_short = is_cut_short or bool((yield shard.call(1))["ScannedCount"])
        if is_cut_short:
            name = self._planned.name
            message = f"{name} has more items to read than its max_items: use `page` and its cursor, or raise that"
            raise MaxItemsError(message, name.partition(".")[0])

    def _waiting(self) -> list[_Shard]:
        return [shard for shard in self._shards if shard.has_more and not shard.rows]

    def _fetch(self, shard: _Shard, wanted: int | None) -> Steps[None]:
        planned = self._planned
        # Limit counts rows before any filter, so a page that was not enough calls for a larger one.
        limit = wanted and min(wanted << min(shard.fetches, 20), MAX_LIMIT)
        response = yield shard.call(min(filter(None, (limit, shard.budget)), default=None))
        rows = [(entity, row) for row in response["Items"] if (entity := planned.entity_of(row))]
        hiding = {entity for entity in {entity for entity, _ in rows} if planned.hides_ttl(entity, shard.request)}
        shard.rows.extend((yield from self._unexpired(rows, hiding)) if hiding else rows)
        shard.position, shard.next_start = shard.next_start, response.get("LastEvaluatedKey")
        shard.has_more, shard.fetches = shard.next_start is not None, shard.fetches + 1
        shard.budget = shard.budget and max(0, shard.budget - response["ScannedCount"])

    def _unexpired(self, rows: list[tuple[Entity, Wire]], hiding: set[Entity]) -> Steps[list[tuple[Entity, Wire]]]:
        entities, expression = self._planned.entities, Expression()
        table = entities.layout.table
        views = [PlainView(row) for entity, row in rows if entity in hiding]
        keys = [{field: view[field] for field in table.field_names} for view in views]
        projection = ", ".join(map(expression.name, [*table.field_names, table.ttl or ""]))
        found = yield from read_items(
            self._planned.table, entities, keys, **expression.request(ProjectionExpression=projection)
        )
        expired = {key for key, item in found.items() if entities.is_expired(item)}
        return [(entity, row) for entity, row in rows if entities.key_of(PlainView(row)) not in expired]


def _filtered(request: dict[str, Any], filters: list[Filter]) -> dict[str, Any]:
    if not filters:
        return request
    expression = Expression.continuing(request)
    conditions = [request.get("FilterExpression"), *(one.condition(expression) for one in filters)]
    return expression.request(**request | {"FilterExpression": " AND ".join(filter(None, conditions))})


def _check_count(what: str, count: object) -> None:
    if count is not None and (type(count) is not int or count < 1):
        raise ValueError(f"{what} must be a whole number, and at least 1")
