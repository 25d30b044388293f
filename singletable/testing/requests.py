"""Takes a call apart into requests on one table each, and checks those on the schema's table."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

from singletable.base.findings import Finding, Findings
from singletable.client.wire import plain_item
from singletable.model.bookkeeping import OWNER
from singletable.model.layout import Layout
from singletable.model.table import Table
from singletable.rules.request import UNPROVEN
from singletable.rules.request.unplanned_query import UNPLANNED_QUERY
from singletable.testing.expressions import Expressions
from singletable.testing.queries import QueryChecker
from singletable.testing.writes import WriteChecker

_STATEMENTS = {"BatchExecuteStatement": "Statements", "ExecuteTransaction": "TransactStatements"}
_TABLE_IN_STATEMENT = re.compile(r'\b(?:FROM|INTO|UPDATE)\s+(?:"([^"]+)"|(\w+))', re.IGNORECASE)


class CallChecker:
    """A checker of the calls to the tables whose names match `table`, or else that have the schema's key.

    `count` is how many requests those held.
    """

    def __init__(self, layout: Layout, table: str | None) -> None:
        self._layout, self._table = layout, _name_in(table or "*")
        self._writes, self.queries = WriteChecker(layout), QueryChecker(layout)
        self.other_tables, self._is_named = OtherTables(layout.table), bool(table)
        self.count = 0

    def findings(self, operation: str, body: bytes | str) -> Findings:
        try:
            call = json.loads(body or "{}")
        except ValueError:
            yield _unproven(f"{operation} was not sent as JSON")
            return
        if operation == "CreateTable":
            self.other_tables.created(_name_in(call.get("TableName", "")), call)
        requests = list(_requests(operation, call))
        # A claim counts only if it is taken together with its owner's write.
        together = [one.get("Item", {}) for _, _, one in requests if operation == "TransactWriteItems"]
        for kind, table, request in requests:
            try:
                if table is None or self._is_watched(_name_in(table), kind, request):
                    self.count += 1
                    yield from self._check(kind, request, [plain_item(item) for item in together if OWNER in item])
            except (ValueError, TypeError, LookupError, ArithmeticError) as error:
                yield _unproven(f"a request in {operation} could not be read: {error}")

    def _is_watched(self, table: str, kind: str, request: dict[str, Any]) -> bool:
        return fnmatchcase(table, self._table) if self._is_named else not self.other_tables.skips(table, kind, request)

    def _check(self, kind: str, request: dict[str, Any], claims: list[dict[str, Any]]) -> Findings:
        writes, expressions, key = self._writes, Expressions(request), plain_item(request.get("Key", {}))
        if kind == "Put":
            yield from writes.put(plain_item(request["Item"]), expressions, claims)
        elif kind == "Update":
            yield from writes.update(key, expressions, claims)
        elif kind == "Statement":
            yield _unproven("a PartiQL statement cannot be checked", request["Statement"])
        elif kind in ("Query", "Scan"):
            index = request.get("IndexName")
            if kind == "Query":
                yield from self.queries.query(index, expressions.key_condition())
            elif index and not self._layout.table.index_named(index):
                yield UNPLANNED_QUERY.finding(f"a scan reads {index}, which the schema lacks", parties=[(index,)])
            wants_all = request.get("Select") == "ALL_ATTRIBUTES"
            yield from self.queries.projection(index, expressions.fields_read(), wants_all)
        elif writes.knows(key):
            if kind == "Get":
                self.queries.get(key)
        elif kind == "Delete":
            yield writes.unknown("deletes", key)
        else:
            yield writes.unknown("reads", key, UNPLANNED_QUERY)


class OtherTables:
    """An application's tables that have another key. One that differs only in case is the schema's, misspelt."""

    def __init__(self, table: Table) -> None:
        self._key = _folded(table.field_names)
        self._is_other: dict[str, bool] = {}
        self.skipped: set[str] = set()

    def created(self, name: str, request: Mapping[str, Any]) -> None:
        self._is_other[name] = _folded(part["AttributeName"] for part in request.get("KeySchema", ())) != self._key

    def skips(self, name: str, kind: str, request: Mapping[str, Any]) -> bool:
        """The first request that shows a table's key decides, so that a later mistake in one is still checked."""
        if name not in self._is_other and (verdict := self._shows_other(kind, request)) is not None:
            self._is_other[name] = verdict
        if self._is_other.get(name):
            self.skipped.add(name)
        return self._is_other.get(name, False)

    def _shows_other(self, kind: str, request: Mapping[str, Any]) -> bool | None:
        if "Key" in request:
            fields = _folded(request["Key"])
        elif kind == "Put":
            fields = _folded(request["Item"])
        elif kind == "Query" and "IndexName" not in request:
            fields = _folded(Expressions(request).key_condition())
        else:
            return None
        if self._key[0] not in fields:
            return True
        return False if set(self._key) <= set(fields) else None


def _folded(fields: Iterable[str]) -> list[str]:
    return [field.lower() for field in fields]


def _requests(operation: str, call: dict[str, Any]) -> Iterator[tuple[str, str | None, dict[str, Any]]]:
    """Each one's kind, table (None if it cannot be told) and parameters."""
    if operation in ("PutItem", "UpdateItem", "DeleteItem", "GetItem", "Query", "Scan"):
        yield operation.removesuffix("Item"), call.get("TableName"), call
    elif operation in ("TransactWriteItems", "TransactGetItems"):
        for action in call.get("TransactItems", ()):
            yield from ((kind, request.get("TableName"), request) for kind, request in action.items())
    elif operation == "BatchWriteItem":
        for table, actions in call.get("RequestItems", {}).items():
            for action in actions:
                yield from ((kind.removesuffix("Request"), table, request) for kind, request in action.items())
    elif operation == "BatchGetItem":
        for table, request in call.get("RequestItems", {}).items():
            yield from (("Get", table, {"Key": key}) for key in request.get("Keys", ()))
    elif operation == "ExecuteStatement" or operation in _STATEMENTS:
        for request in call.get(_STATEMENTS.get(operation, ""), [call]):
            names = _TABLE_IN_STATEMENT.findall(request.get("Statement", ""))
            yield "Statement", "".join(names[0]) if len(names) == 1 else None, request


def _name_in(table: str) -> str:
    """A request may give a table's ARN."""
    return table.rpartition(":table/")[2]


def _unproven(message: str, example: str | None = None) -> Finding:
    help = "if you know it to be right, waive `unproven` at `table`"
    return UNPROVEN.finding(message, example=example, help=help, parties=[("table",)])
