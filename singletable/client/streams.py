"""Reads a record of the table's stream, as Lambda or the Streams API gives it."""

from collections.abc import Mapping
from typing import Any

from singletable.client.entities import Entities
from singletable.client.records import Change


def decode_record(entities: Entities, record: Mapping[str, Any]) -> Change[Any] | None:
    body = record.get("dynamodb")
    if not isinstance(body, Mapping):
        raise ValueError('decode takes one record of a stream, such as event["Records"][0]')
    images = body.get("OldImage"), body.get("NewImage")
    # With one image missing, an update would pass for a create or a delete.
    if not (all if record.get("eventName") == "MODIFY" else any)(images):
        if entities.of(images[0] or images[1] or body.get("Keys", {})) is None:
            return None
        raise ValueError("the record lacks the old or the new item: the stream's view type must be NEW_AND_OLD_IMAGES")
    before, after = (entities.of(image) if image else None for image in images)
    old, new = (
        entity.decode(image) if entity and image else None
        for entity, image in zip((before, after), images, strict=True)
    )
    # A backfill changes only keys. An application's class may hold those, or have no `==`.
    is_same = before is after and (before is None or before.values_of(old) == before.values_of(new))
    return None if is_same else Change(old, new)
