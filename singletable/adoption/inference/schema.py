"""Drafts a schema from a table's definition and a sample of its items."""

from collections.abc import Mapping, Sequence

from singletable.adoption.draft import Draft, identifier, unused
from singletable.adoption.inference.clustering import find_clusters
from singletable.adoption.inference.entity import EntityInference
from singletable.adoption.inference.segments import GENERIC_FIELD, find_delimiter
from singletable.base.errors import InputError
from singletable.documents.item_files import Item
from singletable.model.table import Table

_MOST_ENTITIES = 200

ValueNames = Mapping[str, Mapping[str, Sequence[str]]]
"""By entity and table key field, what the source calls the values in it."""


def infer(
    table: Table,
    items: Sequence[Item],
    *,
    default_name: str = "Item",
    entity_names: Sequence[str | None] = (),
    value_names: ValueNames | None = None,
) -> Draft:
    """`entity_names` has the entity of each item, where the source says."""
    if items and any(field.type == "B" for field in table.key_fields):
        raise InputError("the table has a binary table key, which no template can describe")
    fields = {*table.field_names, *(f.name for f in table.attribute_definitions if GENERIC_FIELD.fullmatch(f.name))}
    delimiter = find_delimiter(key for item in items for field in fields if isinstance(key := item.get(field), str))
    draft = Draft(table, delimiter)
    clusters = find_clusters(items, table, delimiter, entity_names)
    for cluster in sorted(clusters, key=lambda cluster: -len(cluster.items))[:_MOST_ENTITIES]:
        name = unused(identifier(cluster.name) or default_name, [*draft.entities, "table"])
        EntityInference(cluster, table, delimiter, (value_names or {}).get(cluster.name, {})).add_to(draft, name)
    return draft
