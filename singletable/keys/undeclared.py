"""Attributes that an entity does not declare. They are stored as they are, unless that could corrupt an index."""

from collections.abc import Container
from functools import lru_cache
from typing import Any

from singletable.keys.entity import PreparedEntity
from singletable.keys.errors import InvalidValueError
from singletable.keys.ttl import ttl_converter
from singletable.keys.values import is_name, storable

_SHORTEST_GUARDED = 5
_ttl = ttl_converter()


class StoredName(str):
    """A name that `check_name` would refuse, but that `values` found in a stored item, so that it may go back."""

    __slots__ = ()


def name_as_stored(entity: PreparedEntity, name: str) -> str:
    return StoredName(name) if name in entity.limits or _misspelt(name, entity.needed) else name


def undeclared_value(entity: PreparedEntity, name: str, value: object) -> Any:
    try:
        return _ttl(value)[0] if name == entity.ttl and value is not None else storable(value)
    except ValueError as error:
        raise InvalidValueError(entity.name, name, str(error)) from None


def check_storable_name(entity: PreparedEntity, name: object) -> None:
    if not is_name(name):
        shown = repr(name)[:40]
        raise ValueError(f"{entity.name} has no attribute {shown}: a name must be text, and not empty or over 64 KB")


def check_name(entity: PreparedEntity, name: str, given: Container[str]) -> None:
    """Refuses a key field, and a misspelling of a `needed` attribute that is not `given`."""
    if name in entity.limits or name in entity.key_fields:
        raise ValueError(f"{entity.name} has no attribute {name!r}, and that field is a key of the table or an index")
    for meant in _misspelt(name, entity.needed):
        if meant not in given:
            raise ValueError(f"{entity.name} has no attribute {name!r}; did you mean {meant!r}? If not, declare it")


@lru_cache(maxsize=1024)
def _misspelt(name: str, known: frozenset[str]) -> list[str]:
    # Short names are often a letter apart on purpose: `date` and `data`.
    return sorted(
        meant for meant in known if len(meant) >= _SHORTEST_GUARDED and _typo_forms(name) & _typo_forms(meant)
    )


def _typo_forms(name: str) -> set[str]:
    """Two names share one of these where they differ in case, in underscores, or by one letter."""
    bare = name.lower().replace("_", "")
    return {bare[:position] + bare[position + 1 :] for position in range(len(bare) + 1)}
