"""Attributes that are members of a map, such as `address.town`. They are stored inside it, and nowhere else."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from singletable.keys.errors import InvalidValueError

if TYPE_CHECKING:
    from singletable.keys.entity import PreparedEntity


class Member(NamedTuple):
    """A member's place: the name and the field of its map, and the path from there."""

    map: str
    field: str
    path: tuple[str, ...]

    def value_in(self, document: Any) -> Any:
        for name in self.path:
            document = document.get(name) if isinstance(document, Mapping) else None
        return document


def with_members(entity: "PreparedEntity", values: Mapping[str, Any]) -> dict[str, Any]:
    """The values with each member both under its own name, which wins, and in a copy of its map."""
    filled = dict(values)
    for name, member in entity.members.items():
        document = filled.get(member.map)
        found = member.value_in(document)
        value = values.get(name, found)
        filled[name] = stored = None if value is None else entity.convert(name, value)[0]
        if stored is not found and (document is None or isinstance(document, Mapping)):
            filled[member.map] = _put(document, member.path, stored)
    return filled


def member_changes(
    entity: "PreparedEntity", row: Mapping[str, Any], sets: Mapping[str, Any], removes: Iterable[str]
) -> tuple[dict[str, Any], list[str], dict[str, Any]]:
    """An update's sets and removes, with each map that it changes and all of that map's members among the sets.

    The third is by field: the maps of `row` that were changed in part, and that the stored item must therefore have.
    """
    sets, removes, assumed = dict(sets), list(dict.fromkeys(removes)), {}
    for map_name, field in dict.fromkeys(member[:2] for member in entity.members.values()):
        own = [name for name, member in entity.members.items() if member.map == map_name]
        spellings = {map_name, *own, *([] if field in entity.attributes else [field])}
        changes: dict[str, Any] = {}
        for passed, value in [*sets.items(), *((name, None) for name in removes)]:
            if passed in spellings:
                if (name := map_name if passed == field else passed) in changes:
                    raise InvalidValueError(entity.name, name, "is changed twice in one update")
                changes[name] = value
        if not changes:
            continue
        if map_name not in changes:
            if row.get(field) is None and map_name in entity.always_stored:
                reason = "is needed to change one of its members: pass the whole item, or set the whole map"
                raise InvalidValueError(entity.name, map_name, reason)
            changes[map_name] = assumed[field] = row.get(field)
        filled = with_members(entity, changes)
        sets = {name: value for name, value in sets.items() if name not in spellings}
        sets |= {name: filled[name] for name in (map_name, *own)}
        removes = [name for name in removes if name not in spellings]
    return sets, removes, assumed


def _put(document: Any, path: tuple[str, ...], value: object) -> dict[str, Any]:
    copy = dict(document) if isinstance(document, Mapping) else {}
    if path[1:]:
        copy[path[0]] = _put(copy.get(path[0]), path[1:], value)
    elif value is None:
        del copy[path[0]]
    else:
        copy[path[0]] = value
    return copy
