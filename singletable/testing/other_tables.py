"""Tells an application's other tables from the schema's, where nobody has named that one."""

from collections.abc import Iterable, Mapping
from typing import Any

from singletable.model.table import Table
from singletable.testing.expressions import Expressions


class OtherTables:
    """The tables that have another key. One whose fields differ only in case is the schema's, misspelt."""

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
