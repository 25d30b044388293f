"""Which keys can hold empty text. The proofs take every value in a key to have some, so this goes by the key's form."""

import re
from itertools import pairwise

from singletable.model.layout import Key, Layout, StoredEntity
from singletable.model.template import Slot, Template

_DERIVED_PARTITION = re.compile(r"._BY_.|._LIST\d*.$")


def takes_empty_text(name: str, entity: StoredEntity, layout: Layout) -> bool:
    """Whether each key that holds the attribute is a derived one, in which no other key or order can meet it."""
    if layout.settings.library or name in entity.key.names:
        return False
    paths = [path for path in layout.access_paths.values() if path.pattern.entity == entity.name]
    others = [key for one in layout.entities.values() for key in (one.key, *one.keys, *one.retired)]
    for key in (key for key in entity.keys if name in key.names):
        patterns = [path.pattern for path in paths if path.key.fields == key.fields]
        is_derived = not any(one.key for one in patterns) if patterns else _looks_derived(key, name, entity.name)
        is_ordered = not patterns or any(name in one.order for one in patterns)
        holding = {part.field: part.template for part in key.parts if name in part.template.names}
        if not is_derived or not all(_delimits(template, name) for template in holding.values()):
            return False
        if is_ordered and not all(_sorts_first(part.template, name) for part in key.sort):
            return False
        neighbours = [other for other in others if _may_share_partition(key, other)]
        parts = [part for other in neighbours for part in other.parts if part.field in holding]
        if any(_may_meet(holding[part.field], part.template) for part in parts):
            return False
    return True


def _looks_derived(key: Key, name: str, entity: str) -> bool:
    """For a key that a migration writes and no pattern reads: the lock does not say who spelled it."""
    partition = key.partition[0].template
    if name in partition.names:
        return bool(_DERIVED_PARTITION.search(partition.leading_literal))
    return any(entity.upper() in part.template.leading_literal for part in key.sort)


def _delimits(template: Template, name: str) -> bool:
    """Whether the key is not empty, and shows where the value starts and ends."""
    pieces = [part if isinstance(part, str) else "" for part in (*template.parts, template.delimiter)]
    separators = (template.delimiter, "#")
    return all(
        not (part.modifier or part.pad)
        and place > 0
        and pieces[place - 1].endswith(separators)
        and pieces[place + 1].startswith(separators)
        for place, part in enumerate(template.parts)
        if isinstance(part, Slot) and part.name == name
    )


def _sorts_first(template: Template, name: str) -> bool:
    """Escaped text starts with `%` or above, so what follows empty text must be below that."""
    return all(
        part.escaped and isinstance(after, str) and after < "%"
        for part, after in pairwise(template.parts)
        if isinstance(part, Slot) and part.name == name
    )


def _may_share_partition(key: Key, other: Key) -> bool:
    ours, theirs = key.partition[0], other.partition[0]
    return ours.field == theirs.field and _start_alike(ours.template, theirs.template)


def _start_alike(one: Template, other: Template) -> bool:
    shorter, longer = sorted((one.leading_literal.upper(), other.leading_literal.upper()), key=len)
    return longer.startswith(shorter)


def _may_meet(ours: Template, theirs: Template) -> bool:
    """Empty text leaves a delimiter at the end of our key, or two in a row. Can a key of another form have that?"""
    if not _start_alike(ours, theirs) or ours.outline == theirs.outline:
        return False
    text = "".join("\0" if part is None else part.replace(theirs.delimiter, "#") for part in theirs.outline)
    is_loose = any(
        slot.optional or (slot.value_type.may_be_empty and not slot.value_type.enum) for slot in theirs.slots
    )
    return is_loose or text.endswith("#") or "##" in text
