"""Remembers the stored fields that a schema has given up. Nothing removes them from the items or from the TTL."""

from singletable.model.attribute import Attribute
from singletable.model.layout import Layout, StoredEntity


def with_former_fields(new: Layout, old: Layout) -> Layout:
    entities = {
        name: entity._replace(former=_former(entity, old.entities[name])) if name in old.entities else entity
        for name, entity in new.entities.items()
    }
    former_ttl = None if new.table.ttl else old.table.ttl or old.table.former_ttl
    return new._replace(entities=entities, table=new.table._replace(former_ttl=former_ttl))


def _former(new: StoredEntity, old: StoredEntity) -> tuple[Attribute, ...]:
    in_use = {one.field for one in new.attributes.values()}
    gone = {one.field: one for one in (*old.former, *old.attributes.values()) if one.field not in in_use}
    return tuple(sorted(Attribute(field, one.value_type, field, True) for field, one in gone.items() if field))
