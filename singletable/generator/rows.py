"""Which attributes a pattern's rows hold, and so which fields their class has."""

from singletable.client.names import class_attributes
from singletable.keys.folding import is_lossless
from singletable.model.layout import AccessPath, StoredEntity
from singletable.model.template import Template


def row_attributes(access: AccessPath, entity: StoredEntity) -> set[str] | None:
    """What a pattern's rows are sure to hold, or None if they are whole items."""
    returns = access.pattern.returns
    if returns == "all":
        return None
    wanted = [entity.attributes[name] for name in returns if name in entity.attributes] if returns != "keys" else []
    # A member is projected with its whole map.
    fields = {attribute.holding_field for attribute in wanted} - {None}
    names = {name for name, attribute in entity.attributes.items() if attribute in wanted or attribute.field in fields}
    # A value without a field has no other spelling than the key's.
    unstored = {name for name, attribute in entity.attributes.items() if not attribute.field}
    for template in (*entity.key.templates, *access.key.templates):
        if _is_unambiguous(template):
            names.update(
                slot.name
                for slot in template.slots
                if not slot.is_partial and (is_lossless(slot, template) or slot.name in unstored)
            )
    return names.intersection(class_attributes(entity))


def _is_unambiguous(template: Template) -> bool:
    """Whether delimiters part its values, and at most one of them can hold a delimiter."""
    is_open = [slot.value_type.definition.may_hold_delimiter and not slot.escaped for slot in template.slots]
    unfixed = "".join(
        part if isinstance(part, str) else "" if part.value_type.width or part.value_type.definition.mask else "\0"
        for part in template.parts
    )
    return sum(is_open) <= 1 and all(piece.count("\0") <= 1 for piece in unfixed.split(template.delimiter))
