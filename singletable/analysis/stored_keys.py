"""The keys that items store: the table key that an entity declares, and a locked key under the current types."""

from singletable.analysis.item_sets import Attributes
from singletable.analysis.membership import attribute_part
from singletable.analysis.serving import stored_form
from singletable.model.access_pattern import WrittenPart
from singletable.model.declaration import DeclaredEntity
from singletable.model.layout import Key, KeyPart
from singletable.model.settings import Settings
from singletable.model.template import SHARD, Slot


def table_key(entity: DeclaredEntity, settings: Settings) -> Key:
    sort_field = settings.sort_key.name if settings.sort_key else ""
    return Key(key_parts(entity.key.partition, settings.partition_key.name), key_parts(entity.key.sort, sort_field))


def key_parts(part: WrittenPart | None, default: str) -> tuple[KeyPart, ...]:
    return (KeyPart(part.field or default, part.type, part.template),) if part else ()


def retyped_key(key: Key, attributes: Attributes, delimiter: str) -> Key | None:
    """The key with its slots of these attributes' types; None if that changes its text or an attribute is gone."""
    if not key.depends_on <= attributes.keys():
        return None
    plain = {attribute.field: attribute for attribute in attributes.values()}

    def rebind(slot: Slot) -> Slot:
        return slot if slot.name == SHARD else slot._replace(value_type=attributes[slot.name].value_type)

    def rebind_part(part: KeyPart) -> KeyPart:
        if part.field in plain:
            return attribute_part(plain[part.field], delimiter)
        template = part.template.map_slots(rebind)
        natural = part.type == part.template.natural_type
        return KeyPart(part.field, template.natural_type if natural else part.type, template)

    result = key.map_parts(rebind_part)
    return result if stored_form(result, attributes) == stored_form(key, attributes) else None
