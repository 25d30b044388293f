"""What a pattern takes and gives, for the generator and the client alike."""

from singletable.keys.bounds import keeps_order
from singletable.model.key_condition import key_condition
from singletable.model.layout import AccessPath, StoredEntity
from singletable.model.template import Slot, Template


def bounded_slot(access: AccessPath, entity: StoredEntity) -> tuple[Slot, Template | None] | None:
    """The value that a query's bounds apply to, and the template that holds it, if one does."""
    pattern, condition = access.pattern, key_condition(access.key, access.pattern.by)
    if condition.open:
        part = access.key.parts[len(condition.equal)]
        slot = part.template.parts[len(condition.open.template.parts)]
        is_designed = pattern.key or pattern.index or access.index is None
        if isinstance(slot, Slot) and (
            slot.name == pattern.order[0]
            if pattern.order
            else is_designed and (slot.modifier == "quoted" or keeps_order(slot, part))
        ):
            return slot, part.template
    if pattern.order and pattern.order[0] in entity.attributes:
        return Slot(pattern.order[0], entity.attributes[pattern.order[0]].value_type), None
    return None
