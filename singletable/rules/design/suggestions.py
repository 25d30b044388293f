"""Works out the templates that the rules suggest. Each is proved before it is offered."""

from collections.abc import Callable
from functools import lru_cache

from singletable.base.wording import quoted
from singletable.model.layout import Key
from singletable.model.template import Slot, Template
from singletable.planner.templates import needs_escaping
from singletable.proof import may_split
from singletable.rules.design.context import DesignContext, Role


def easier_first(context: DesignContext, *keys: tuple[str, Key]) -> list[tuple[str, Key]]:
    """Entities' keys, the best one to change first: it has no stored items, or does not carry its entity's name."""

    def resistance(entity: str, key: Key) -> tuple[bool, bool]:
        literals = "".join(part for template in key.templates for part in template.parts if isinstance(part, str))
        return entity in context.settled, entity.upper() in literals.upper()

    return sorted(keys, key=lambda one: resistance(*one))


def own_prefix(entity: str, key: Key, roles: tuple[Role, ...], is_safe: Callable[[Key], bool]) -> str:
    """Advice that gives the key a prefix under which `is_safe` holds."""
    for role in roles:
        parts = key.partition if role == "partition" else key.sort
        if len(parts) != 1 or parts[0].type != "S":
            continue
        for template in _prefixed(entity, parts[0].template):
            part = parts[0]._replace(template=template)
            if is_safe(key._replace(partition=(part,)) if role == "partition" else key._replace(sort=(part,))):
                return f"give {entity}'s {role} key its own prefix: {quoted(template.text)}"
    return f"give {entity}'s key a prefix that the other cannot start with, or narrow the types of the values in them"


def is_exposed(slot: Slot, template: Template) -> bool:
    """Whether a reader could mistake where the slot ends when the delimiter follows it."""
    if slot.escaped or slot.units or not needs_escaping(slot.value_type, template.delimiter):
        return False
    return not slot.modifier or may_split(slot, template)


def separated(template: Template) -> Template:
    """The template with a delimiter after each value that more follows, and those that may hold one escaped."""
    delimiter = template.delimiter
    parts: list[str | Slot] = []
    for position, part in enumerate(template.parts):
        follows_value = position > 0 and isinstance(template.parts[position - 1], Slot)
        if isinstance(part, Slot):
            is_last = position == len(template.parts) - 1
            escaped = part.escaped or (not is_last and is_exposed(part, template))
            parts += [delimiter if follows_value else "", part._replace(escaped=escaped)]
        elif follows_value and not part.startswith(delimiter):
            parts += [delimiter, part if part[0].isalnum() else part[1:]]
        else:
            parts.append(part)
    return Template.of(parts, template.case, delimiter)


def separation(context: DesignContext, key: Key, is_safe: Callable[[Key], bool]) -> str:
    """Advice that makes each value in the key end where a reader expects."""
    narrowing = "narrow the values' types, so that none can hold the text that follows it"
    safer = key.map_parts(lambda part: part._replace(template=separated(part.template)))
    changed = [quoted(new.text) for old, new in zip(key.templates, safer.templates, strict=True) if new != old]
    if context.layout.settings.library or not changed or not is_safe(safer):
        return narrowing
    return f"write {' and '.join(changed)}, or {narrowing}"


@lru_cache(maxsize=4096)
def _prefixed(entity: str, template: Template) -> tuple[Template, ...]:
    delimiter = template.delimiter
    rest = template.parts[1:] if template.leading_literal else template.parts
    return tuple(
        Template.of(parts, template.case, delimiter)
        for token in (entity.upper(), f"{entity.upper()}_ITEM")
        for parts in ([token + delimiter, *rest] if rest else [token], [token + delimiter, *template.parts])
    )
