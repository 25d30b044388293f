"""Keeps an update off another entity's item, where a waived collision lets both have the same table key."""

from collections.abc import Iterator

from singletable.keys.entity import PreparedEntity
from singletable.keys.expression import Clause
from singletable.keys.reading import Row
from singletable.keys.values import typed

Test = tuple[Clause, bool]
"""A clause, and whether it must hold or fail."""


def identity_tests(entity: PreparedEntity, rivals: list[PreparedEntity], row: Row) -> list[Test]:
    """What the entity's items pass and its rivals' do not. Raises if the caller's row already fails one."""
    tests: list[Test] = []
    for rival in rivals:
        found = list(_by_value(entity, rival)) or list(_by_presence(entity, rival))
        if any(row.get(clause.field) is not None and clause.holds(row) != holds for clause, holds in found):
            raise ValueError(f"the item is not one of {entity.name}'s: {rival.name} can have the same table key")
        tests += found
    return list(dict.fromkeys(tests))


def _by_value(entity: PreparedEntity, rival: PreparedEntity) -> Iterator[Test]:
    """Consts and enums."""
    own, theirs = _choices(entity), _choices(rival)
    for field, clause in own.items():
        other = theirs.get(field)
        if set(clause.values or ()).isdisjoint(other.values or ()) if other else field in entity.markers:
            yield clause, True
    for field in rival.markers:
        if field in theirs and field not in entity.name_of:
            yield theirs[field], False


def _by_presence(entity: PreparedEntity, rival: PreparedEntity) -> Iterator[Test]:
    own, theirs = _always_stored(entity), _always_stored(rival)
    telling = [field for field in own if field not in theirs]
    yield from ((Clause(field), True) for field in telling)
    if all(field in rival.name_of for field in telling):
        yield from ((Clause(field), False) for field in theirs if field not in entity.name_of)


def _always_stored(entity: PreparedEntity) -> list[str]:
    return [field for field, name in entity.name_of.items() if name in entity.always_stored or field in entity.markers]


def _choices(entity: PreparedEntity) -> dict[str, Clause]:
    value_types = {field: entity.attributes[entity.name_of[field]].value_type for field in _always_stored(entity)}
    return {
        field: Clause(field, values=tuple(typed(text, value_type) for text in value_type.choices))
        for field, value_type in value_types.items()
        if value_type.choices
    }
