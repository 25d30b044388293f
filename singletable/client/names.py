"""The Python names of a schema's names. Applications spell them, so they must stay as they are."""

import keyword
import unicodedata
from collections.abc import Callable, Collection, Iterable

from singletable.model.attribute import Attribute
from singletable.model.layout import StoredEntity


def python_names(
    names: Iterable[str], taken: Collection[str] = (), style: Callable[[str], str] = str
) -> dict[str, str]:
    """A different identifier for each name. One that is taken gets a trailing underscore."""
    wanted = {name: identifier(style(name)) for name in names}
    chosen: dict[str, str] = {}
    used: set[str] = set()
    # A name that needs no change keeps it, whatever else the schema has.
    for name in sorted(wanted, key=lambda name: (wanted[name] != name or _is_taken(name, taken), name)):
        spelling = wanted[name]
        while spelling in used or _is_taken(spelling, taken):
            spelling += "_"
        used.add(chosen.setdefault(name, spelling))
    return {name: chosen[name] for name in wanted}


def identifier(name: str) -> str:
    # Python normalizes identifiers, and mangles those with two leading underscores.
    text = "".join(char if f"_{char}".isidentifier() else "_" for char in unicodedata.normalize("NFKC", name))
    text = text.lstrip("_") if text.startswith("__") or text == "_" else text
    return text if text.isidentifier() else f"n{text}"


def _is_taken(name: str, taken: Collection[str]) -> bool:
    return keyword.iskeyword(name) or name in taken


def class_attributes(entity: StoredEntity) -> dict[str, Attribute]:
    """The attributes of an entity's class, the table key's first. A member of a map is none."""
    names = dict.fromkeys([*entity.key.names, *entity.attributes])
    found = (entity.attributes[name] for name in names if name in entity.attributes)
    return {attribute.name: attribute for attribute in found if not attribute.path}


def member_names(entity: StoredEntity) -> dict[str, str]:
    """What the generated classes call each attribute."""
    return python_names(class_attributes(entity), ("self", "mro"))
