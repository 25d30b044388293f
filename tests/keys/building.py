"""Key builders for small schemas written in a test."""

from singletable.keys import Keys
from tests.support.planning import keys_of, plan_of

ULID = "01ARZ3NDEKTSV4RRFFQ69G5FAV"
NOON = "2025-01-10T12:00:00.000Z"


def keys_for(table=None, **entities):
    return keys_of(plan_of({"name": "test", "table": table or {}, "entities": entities}))


def entity(attributes, partition="T#{id}", sort="T", **patterns):
    return {
        "attributes": {"id": "id", **attributes},
        "key": {"partition": partition, "sort": sort},
        "patterns": patterns,
    }


def written(partition, sort, **rest):
    return {"key": {"partition": partition, "sort": sort}, **rest}


def with_entity(keys, name, /, **changes):
    """As a migration's step or an importer would have it."""
    layout = keys.layout
    return Keys(layout._replace(entities={**layout.entities, name: layout.entities[name]._replace(**changes)}))


def with_read(keys, name, /, **changes):
    layout = keys.layout
    return Keys(
        layout._replace(access_paths={**layout.access_paths, name: layout.access_paths[name]._replace(**changes)})
    )
