"""`Keys`, the key builder's public face. Each job's modules load on first use, to keep cold starts short."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from singletable.keys.catalogue import Catalogue
from singletable.lock import read_layout
from singletable.model.layout import Layout

if TYPE_CHECKING:
    from singletable.keys.entity import PreparedEntity
    from singletable.keys.inspection import Examination, Inspection
    from singletable.keys.query import Query


@cache
def _item_of() -> Callable[[Catalogue, str, Mapping[str, Any]], dict[str, Any]]:
    # An import statement in `item` would cost a tenth of each call.
    from singletable.keys.given import item_of

    return item_of


class Keys:
    """Builds items, updates and queries that keep the proofs true.

    Values are plain Python values, as boto3's Table takes them. What cannot be used raises ValueError.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._catalogue = Catalogue(layout)
        self._writable: dict[str, PreparedEntity] = {}

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Keys":
        """The key builder for a lock file, at its current step."""
        return cls(read_layout(path))

    def item(self, entity: str, values: Mapping[str, Any]) -> dict[str, Any]:
        """The item with all its key attributes, for put_item. Undeclared attributes are stored as they are given."""
        prepared = self._writable.get(entity) or self._writable.setdefault(entity, self._catalogue.writable(entity))
        if prepared.direct_names.issuperset(values):
            return prepared.item(values)
        return _item_of()(self._catalogue, entity, values)

    def key(self, entity: str, values: Mapping[str, Any]) -> dict[str, Any]:
        """The table key, for get_item and delete_item. Other values are ignored."""
        from singletable.keys.given import Given, table_key_of

        reader = self._catalogue.reader(entity)
        return table_key_of(reader, Given(reader, values))

    def update(
        self, entity: str, item: Mapping[str, Any], *, set: Mapping[str, Any] | None = None, remove: Iterable[str] = ()
    ) -> dict[str, Any]:
        """update_item's arguments. They keep every index right, and are conditional on what they take from `item`."""
        from singletable.keys.update import update_arguments

        reader = self._catalogue.reader(self._catalogue.writable(entity).name)
        return update_arguments(reader, item, set or {}, [remove] if isinstance(remove, str) else remove)

    def query(
        self,
        name: str,
        values: Mapping[str, Any] | None = None,
        *,
        start: object = None,
        end: object = None,
        prefix: object = None,
        descending: bool = False,
    ) -> "Query":
        """The query of a pattern or a collection. `start` and `end` are inclusive bounds on its first `order`."""
        from singletable.keys.requests import QueryBuilder
        from singletable.keys.selection import Bounds

        return QueryBuilder(self._catalogue, Bounds(start, end, prefix), descending).query(name, values or {})

    def parse(self, item: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        """An item's entity, and the values inside the keys that it carries."""
        reader = self._catalogue.recognizer.require(item)
        return reader.entity.name, reader.inside_keys(item)

    def values(self, item: Mapping[str, Any]) -> dict[str, Any]:
        """An item by attribute name and without its keys, but with the values that only they hold."""
        return self._catalogue.recognizer.require(item).values(item)

    def inspect(self, item: Mapping[str, Any]) -> "Inspection":
        """How a whole stored item differs from what the layout says."""
        from singletable.keys.inspection import Inspection

        examination = self._examination(item)
        return examination.inspection if examination else Inspection(None)

    def repair(self, item: Mapping[str, Any], *, keep_retired: bool = False) -> dict[str, Any] | None:
        """Conditional update_item arguments that put a stored item's keys right; None unless it is `repairable`."""
        examination = self._examination(item)
        return examination.repair(keep_retired) if examination else None

    def _examination(self, item: Mapping[str, Any]) -> "Examination | None":
        from singletable.keys.inspection import Examination

        reader = self._catalogue.recognizer.recognize(item, loosely=True)
        return Examination(reader, self.layout, item) if reader else None
