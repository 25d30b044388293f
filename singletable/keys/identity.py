"""Tells an entity's items from another's, where a waived collision lets both have one table key."""

from collections.abc import Collection, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from singletable.keys.catalogue import Catalogue
from singletable.keys.entity import PreparedEntity
from singletable.keys.expression import Clause, Expression
from singletable.keys.item_reader import Row
from singletable.keys.values import typed, unwrapped
from singletable.model.layout import StoredEntity

_STORED_TYPES = {"text": "S", "number": "N", "boolean": "BOOL", "binary": "B", "list": "L", "map": "M"}
_PYTHON_TYPES = {str: "S", int: "N", Decimal: "N", bool: "BOOL", bytes: "B", list: "L", dict: "M"}


class IdentityTest(NamedTuple):
    """A test of one field: `clause` must come out as `holds`, or else the field must not be of `denied_type`."""

    clause: Clause
    holds: bool
    denied_type: str | None = None

    def is_passed_by(self, item: Row) -> bool:
        if self.denied_type:
            return _PYTHON_TYPES.get(type(unwrapped(item.get(self.clause.field)))) != self.denied_type
        return self.clause.holds(item) == self.holds

    def is_failed_by(self, row: Row) -> bool:
        """Whether a value in the row fails it. An absence proves nothing, since the row may be partial."""
        return row.get(self.clause.field) is not None and not self.is_passed_by(row)

    def condition(self, expression: Expression) -> str:
        if self.denied_type:
            return f"NOT {expression.has_type(self.clause.field, self.denied_type)}"
        return expression.clause(self.clause, self.holds)


def identity_tests(catalogue: Catalogue, entity: PreparedEntity, key: Row) -> dict[IdentityTest, str]:
    """The tests that keep an update off other entities' items, each with the name of an entity that it rules out."""
    others = [reader.entity for reader in catalogue.recognizer.owners(key, ignoring=[entity.name])]
    return {test: other.name for other in others for test in _tests(entity, other)}


def may_share_a_key(entity: StoredEntity, other: StoredEntity) -> bool:
    """False only where the literals that start their table keys rule it out, so that no test is ever needed."""
    for one, two in zip(entity.key.templates, other.key.templates, strict=True):
        first, second = sorted(own.leading_literal.upper() for own in (one, two))  # A template may fold them.
        if first.isascii() and second.isascii() and not second.startswith(first):
            return any(part.type != "S" for part in entity.key.parts)
    return True


def check_identity(entity: PreparedEntity, tests: dict[IdentityTest, str], written: Row) -> None:
    """Refuses values that would have the item taken for another entity's, so that no update could change it."""
    for test, other in tests.items():
        if test.is_failed_by(written):
            raise ValueError(
                f"{test.clause.field!r} would make this {entity.name} look like one of {other}'s, which can have the "
                "same table key: give each entity a `const` attribute of its own"
            )


def _tests(entity: PreparedEntity, other: PreparedEntity) -> list[IdentityTest]:
    found = list(_by_value(entity, other))
    tests = [test for test, _ in found]
    return tests if any(is_enough for _, is_enough in found) else [*tests, *_by_presence(entity, other)]


def _by_value(entity: PreparedEntity, other: PreparedEntity) -> Iterator[tuple[IdentityTest, bool]]:
    """Tests on consts, enums and types, and whether each is enough to rule out all of the other's items."""
    own_fields, their_fields = _always_stored(entity), _always_stored(other)
    for field in dict.fromkeys([*entity.name_of, *other.markers]):
        own, theirs = _choices(entity, field), _choices(other, field)
        own_type, their_type = _stored_type(entity, field), _stored_type(other, field)
        only_theirs = tuple(value for value in theirs if value not in own)
        if own_type and their_type and own_type != their_type and field not in entity.markers:
            yield IdentityTest(Clause(field), False, their_type), field in their_fields
        elif own and field in own_fields:
            if only_theirs or (not theirs and (field in entity.markers or field in other.name_of)):
                is_enough = only_theirs == theirs if theirs else field in entity.markers
                yield IdentityTest(Clause(field, values=own), True), is_enough
        elif only_theirs and (own or field in other.markers):
            is_enough = only_theirs == theirs and field in their_fields
            yield IdentityTest(Clause(field, values=only_theirs), False), is_enough


def _by_presence(entity: PreparedEntity, other: PreparedEntity) -> Iterator[IdentityTest]:
    own, theirs = _always_stored(entity), _always_stored(other)
    telling = [field for field in own if field not in theirs]
    yield from (IdentityTest(Clause(field), True) for field in telling)
    if all(field in other.name_of for field in telling):
        allowed = {*entity.name_of, *entity.key_fields, *entity.former, entity.ttl}
        foreign = [field for field in other.name_of if field not in allowed]
        required = [field for field in foreign if field in theirs]
        yield from (IdentityTest(Clause(field), False) for field in required or foreign)


def _always_stored(entity: PreparedEntity) -> Collection[str]:
    return [field for field, name in entity.name_of.items() if name in entity.always_stored]


def _choices(entity: PreparedEntity, field: str) -> tuple[Any, ...]:
    if field not in entity.name_of:
        return ()
    value_type = entity.attributes[entity.name_of[field]].value_type
    return tuple(typed(text, value_type) for text in value_type.choices or ())


def _stored_type(entity: PreparedEntity, field: str) -> str | None:
    if field not in entity.name_of:
        return None
    return _STORED_TYPES.get(entity.attributes[entity.name_of[field]].value_type.kind)
