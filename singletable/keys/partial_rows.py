"""Recognizes, by its shape, a row of an index that leaves attributes out.

A row that lacks only optional attributes or index keys may be a whole item, so it is never taken for a partial one.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from singletable.model.table import Table

if TYPE_CHECKING:
    from singletable.keys.entity import PreparedEntity


def is_partial(row: Mapping[str, Any], entity: "PreparedEntity", table: Table) -> bool:
    """Whether it lacks an attribute that every item stores, and fits a projection that a put would lose values by."""
    if table.partition.name not in row or table.partition.name in entity.attributes:
        return False
    if all(field in row or name in row for field, name in entity.name_of.items() if name in entity.always_stored):
        return False
    losable = entity.name_of.keys() - entity.markers.keys()
    for index in table.indexes:
        projected = {*table.field_names, *index.field_names, *index.projection.fields}
        if index.projection.type != "ALL" and losable - projected and set(index.field_names) <= row.keys() <= projected:
            return True
    return False
