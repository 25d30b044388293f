"""The claims that an entity's items hold on their unique values."""

from collections.abc import Iterable
from typing import Any

from singletable.keys.entity import PreparedEntity
from singletable.keys.item_reader import ItemReader, Row
from singletable.keys.rendering import Item, PreparedKey
from singletable.model.bookkeeping import OWNER


def claim_keys(reader: ItemReader, row: Row) -> dict[str, Item]:
    """The table key of each claim that a whole item needs, by name. An absent or invalid value needs none."""
    entity, keys = reader.entity, dict[str, Item]()
    if entity.stored.claims:
        texts = reader.read(row, claimed_names(entity) | entity.table_key.names).texts
        for claim in entity.stored.claims:
            prepared = PreparedKey(claim.key, entity.stored, entity.limits)
            if prepared.holds(texts):
                prepared.write(texts, keys.setdefault(claim.name, {}))
    return keys


def claim_item(key: Item, owner: Item) -> dict[str, Any]:
    return {**key, OWNER: owner}


def claimed_names(entity: PreparedEntity) -> set[str]:
    return {name for claim in entity.stored.claims for name in claim.attributes}


def deciding_fields(entity: PreparedEntity) -> list[str]:
    """The fields that decide which claims an item holds. The TTL is one, since an expired item loses them."""
    fields = [entity.field_of.get(name) for name in sorted(claimed_names(entity))]
    return [field for field in dict.fromkeys([*fields, entity.ttl]) if field] if fields else []


def refuse_claimed(entity: PreparedEntity, fields: Iterable[str]) -> None:
    """Refuses a change of these fields outside a transaction with the claims."""
    for field in sorted(set(fields).intersection(deciding_fields(entity))):
        role = "decides how long its unique values are held" if field == entity.ttl else "is unique"
        raise _bypasses_claims(entity, entity.name_of.get(field, field), role)


def refuse_item(reader: ItemReader, item: Row) -> None:
    """Refuses an item that needs a claim."""
    needed = claim_keys(reader, item)
    for claim in reader.entity.stored.claims:
        if claim.name in needed:
            raise _bypasses_claims(reader.entity, claim.attributes[-1], "is unique")


def _bypasses_claims(entity: PreparedEntity, name: str, role: str) -> ValueError:
    return ValueError(f"{entity.name}.{name} {role}, and only the generated client writes the claims for that")
