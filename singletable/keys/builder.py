"""`Keys`, the key builder's API. Each job's modules load on first use, to keep cold starts short."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from singletable.keys.catalogue import Catalogue
from singletable.lock import read_layout
from singletable.model.layout import Layout

if TYPE_CHECKING:
    from singletable.keys.entity import PreparedEntity
    from singletable.keys.inspection import Inspection, Inspector
    from singletable.keys.query import Query


@cache
def _item_of() -> Callable[[Catalogue, str, Mapping[str, Any]], dict[str, Any]]:
    # An import statement in `item` would cost a tenth of each call.
    from singletable.keys.inputs import item_of

    return item_of


class Keys:
    """The key builder for one layout. It builds items, updates and queries, and enforces what the proofs assume.

    Values are plain Python values, as boto3's Table takes them. What cannot be used raises ValueError.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.catalogue = Catalogue(layout)
        self._has_partial_rows = any(index.projection.type != "ALL" for index in layout.table.indexes)
        self._writable: dict[str, PreparedEntity] = {}

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Keys":
        """The key builder for a lock file, at its current step."""
        return cls(read_layout(path))

    def item(self, entity: str, values: Mapping[str, Any]) -> dict[str, Any]:
        """The item with all its key attributes, for put_item. Undeclared attributes are stored as they are given."""
        prepared = self._writable.get(entity) or self._writable.setdefault(entity, self.catalogue.writable(entity))
        if self._has_partial_rows and prepared.is_partial(values):
            raise ValueError(
                f"this {entity} came from an index that holds only part of it, so a put would erase the rest: "
                "use `update`, or read the whole item first"
            )
        is_direct = prepared.direct_names.issuperset(values)
        item = prepared.item(values) if is_direct else _item_of()(self.catalogue, entity, values)
        if prepared.stored.claims:
            from singletable.keys.claims import refuse_item

            refuse_item(self.catalogue.reader(entity), item)
        return item

    def key(self, entity: str, values: Mapping[str, Any]) -> dict[str, Any]:
        """The table key, for get_item and delete_item. Other values are ignored."""
        from singletable.keys.inputs import ItemInput

        return ItemInput(self.catalogue.reader(entity), values).table_key()

    def update(
        self,
        entity: str,
        item: Mapping[str, Any],
        *,
        set: Mapping[str, Any] | None = None,
        remove: Iterable[str] = (),
        add: Mapping[str, Any] | None = None,
        expect: Mapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        """update_item's arguments. They keep every index right, and are conditional on what they take from `item`."""
        from singletable.keys.update import Edit, update_arguments

        edit = Edit(set or {}, [remove] if isinstance(remove, str) else remove, add or {}, expect or {})
        return update_arguments(self.catalogue, entity, item, edit)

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
        from singletable.keys.bounds import Bounds
        from singletable.keys.query_builder import QueryBuilder

        return QueryBuilder(self.catalogue, Bounds(start, end, prefix), descending).query(name, values or {})

    def parse(self, item: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        """An item's entity, and the values inside the keys that it carries."""
        reader = self.catalogue.recognizer.require(item)
        return reader.entity.name, reader.inside_keys(item)

    def values(self, item: Mapping[str, Any]) -> dict[str, Any]:
        """An item by attribute name and without its keys, but with the values that only they hold."""
        from singletable.keys.undeclared import name_as_stored
        from singletable.model.bookkeeping import is_bookkeeping

        reader = self.catalogue.recognizer.require(item)
        entity, values = reader.entity, reader.values(item)
        taken = {*entity.attributes, *entity.name_of, *entity.key_fields}
        taken |= self.catalogue.key_fields.intersection(entity.limits) - entity.former
        taken.update(filter(is_bookkeeping, item))
        values |= {name_as_stored(entity, field): value for field, value in item.items() if field not in taken}
        return values

    def inspect(self, item: Mapping[str, Any]) -> "Inspection":
        """How a whole stored item differs from what the layout says."""
        from singletable.keys.inspection import Inspection
        from singletable.model.bookkeeping import OWNER

        inspector = self._inspector(item)
        if inspector:
            return inspector.inspection
        return Inspection(None, is_record=self.layout.is_record(item), is_claim=OWNER in item)

    def differences(self, item: Mapping[str, Any]) -> dict[str, Any]:
        """The value that the layout gives each key field that a stored item has wrong; None if it must go."""
        inspector = self._inspector(item)
        return dict(inspector.changes) if inspector else {}

    def repair(
        self, item: Mapping[str, Any], *, keep_retired: bool = False, leave: Collection[str] = ()
    ) -> dict[str, Any] | None:
        """Conditional update_item arguments that put a stored item's keys right, except the fields in `leave`.

        None unless the item is `repairable`.
        """
        inspector = self._inspector(item)
        return inspector.repair(keep_retired, leave) if inspector else None

    def _inspector(self, item: Mapping[str, Any]) -> "Inspector | None":
        from singletable.keys.inspection import Inspector

        others: list[str] = []
        while reader := self.catalogue.recognizer.recognize(item, loosely=True, ignoring=others):
            inspector = Inspector(reader, item)
            if inspector.inspection.entity:
                return inspector
            others.append(reader.entity.name)
        return None
