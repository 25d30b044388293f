"""The values that could be stored, and no longer can once their attribute is in a key."""

from collections.abc import Iterator

from singletable.keys.rendering import byte_limits
from singletable.keys.values import converter
from singletable.migration.transition import Transition
from singletable.model.attribute import Attribute
from singletable.model.layout import AccessPath, Layout
from singletable.model.limits import MOST_CHARACTER_BYTES, PARTITION_KEY_BYTES
from singletable.model.table import Index


def new_limits(transition: Transition, access: AccessPath) -> Iterator[str]:
    change = transition.entities.get(access.pattern.entity)
    if change is None or access.key not in change.added:
        return
    limits, attributes = byte_limits(transition.new.table), change.new.attributes
    for part in access.key.parts:
        literal = sum(len(text.encode()) for text in part.template.parts if isinstance(text, str))
        room = limits.get(part.field, PARTITION_KEY_BYTES) - literal
        for name in part.template.names:
            if name in attributes and name in change.old.attributes:
                takes_empty = access.pattern.key is None and literal > 0
                yield from _refused(transition.old, change.new.name, attributes[name], room, takes_empty)


def index_limits(transition: Transition, index: Index) -> Iterator[str]:
    """An index that is keyed on an attribute limits it in every entity that has it."""
    limits = byte_limits(transition.new.table)
    for entity, change in transition.entities.items():
        for name, attribute in change.new.attributes.items():
            if attribute.field and attribute.field in index.field_names and name in change.old.attributes:
                yield from _refused(transition.old, entity, attribute, limits[attribute.field], takes_empty=False)


def _refused(old: Layout, entity: str, attribute: Attribute, room: int, takes_empty: bool) -> Iterator[str]:
    value_type, stored, limits = attribute.value_type, old.entities[entity], byte_limits(old.table)
    if not value_type.definition.free or value_type.choices:
        return
    holders = [
        part.field
        for key in (stored.key, *stored.keys)
        if not key.when
        for part in key.parts
        if attribute.name in part.template.names
    ] + [field for field in limits if field == attribute.field]
    # Beside a limit that an older key sets, the few bytes of another prefix are no news.
    was_limited = any(limits.get(field, PARTITION_KEY_BYTES) < 1.5 * room for field in holders)
    is_short = value_type.max_length is not None and value_type.max_length * MOST_CHARACTER_BYTES <= room
    was_refused = attribute.name in stored.key.names or attribute.field in limits
    kinds = ["empty"] if not (takes_empty or was_refused) and _may_be_empty(attribute) else []
    if not (was_limited or is_short):
        kinds.append(f"longer than about {room:,} bytes")
    if kinds:
        yield f"{entity}.{attribute.name} can then no longer be {' or '.join(kinds)}"


def _may_be_empty(attribute: Attribute) -> bool:
    try:
        converter(attribute.value_type, "#", in_key=False)("" if attribute.value_type.is_text else b"")
    except ValueError:
        return False
    return True
