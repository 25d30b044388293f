"""An update's ConditionExpression: that the item has the values assumed of it, and is of the right entity."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from singletable.keys.entity import PreparedEntity
from singletable.keys.errors import InvalidValueError
from singletable.keys.expression import Clause, Expression
from singletable.keys.folding import FoldedCondition, Folding
from singletable.keys.item_reader import ItemReader, Row
from singletable.keys.values import typed
from singletable.model.attribute import Condition
from singletable.model.template import Template

IdentityTest = tuple[Clause, bool]
"""A clause, and whether it must hold or fail."""


class AssumedValue(NamedTuple):
    """An attribute's text after the update, valid as long as the fields have the values in `depends_on`."""

    text: str | None
    depends_on: Mapping[str, Any]


def _settles(condition: Condition | FoldedCondition, folding: Folding, text: str) -> bool:
    """Whether every value that folds as the text does gives the same answer."""
    if isinstance(condition, FoldedCondition) and condition.folding == folding:
        return True
    return not folding.may_be_among(text, condition.values or ())


class UpdateConditions:
    """The conditions that guard each value taken from a row, which may be partial or stale. Its table key is safe."""

    def __init__(self, reader: ItemReader, row: Row, changes: Mapping[str, str | None]) -> None:
        self._reader, self._entity, self._row, self._changes = reader, reader.entity, row, changes
        self.parsed = reader.read(row, reader.entity.key_inputs)
        self._equal: dict[str, Any] = {}
        self._clauses: dict[Clause, bool] = {}

    def value(self, name: str, template: Template | None = None) -> str | None:
        """A text that gives the right key in `template`. Without one, it tells only whether there is a value."""
        assumed = self._assume(name, lambda folding, _: template is None or folding.suffices_for(name, template))
        self._equal.update(assumed.depends_on)
        return assumed.text

    def all_hold(self, conditions: list[Condition | FoldedCondition]) -> bool:
        """One clause that fails is reason enough, and best one that no other writer can change."""
        assumptions, unreadable = [], None
        for condition in conditions:
            if condition != Condition(condition.attribute) or condition.attribute not in self._entity.always_stored:
                try:
                    assumptions.append((condition, self._assume(condition.attribute, partial(_settles, condition))))
                except InvalidValueError as error:
                    unreadable = error
        failing = [(condition, assumed) for condition, assumed in assumptions if not condition.holds(assumed.text)]
        if failing:
            # Next best is a value that was seen: an absence may only mean that the row is partial.
            self._rely(*min(failing, key=lambda pair: (bool(pair[1].depends_on), pair[1].text is None)), holds=False)
            return False
        if unreadable:
            raise unreadable
        for condition, assumed in assumptions:
            self._rely(condition, assumed, holds=True)
        return True

    def conditions(self, expression: Expression) -> list[str]:
        return [expression.equals(field, value) for field, value in self._equal.items()] + [
            expression.clause(clause, holds)
            for clause, holds in self._clauses.items()
            if clause.field not in self._equal
        ]

    def _rely(self, condition: Condition | FoldedCondition, assumed: AssumedValue, holds: bool) -> None:
        field = self._entity.field_of.get(condition.attribute)
        if field and assumed.depends_on and isinstance(condition, Condition):
            self._clauses[Clause.of(condition, field, self._entity.attributes[condition.attribute].value_type)] = holds
        else:
            self._equal.update(assumed.depends_on)

    def _assume(self, name: str, suffices: Callable[[Folding, str], bool]) -> AssumedValue:
        """A text out of a folded key is not the stored value, and stands in for it only where it `suffices`."""
        entity, parsed = self._entity, self.parsed
        if name in self._changes:
            return AssumedValue(self._changes[name], {})
        if name in entity.consts or name not in entity.attributes:
            return AssumedValue(entity.consts.get(name), {})
        field, found = entity.field_of[name], parsed.in_keys.get(name)
        fixed = parsed.in_table_key.get(name)
        if fixed and (fixed.folding is None or suffices(fixed.folding, fixed.text)):
            return AssumedValue(fixed.text, {})
        if name in parsed.broken:
            raise InvalidValueError(entity.name, name, parsed.broken[name])
        if field is None:
            if found and found.folding and not suffices(found.folding, found.text):
                reason = "survives only folded or padded, and a key that this update rewrites needs it as it was"
                raise InvalidValueError(entity.name, name, f"{reason}: pass the whole item, or set it too")
            if found:
                return AssumedValue(found.text, {found.field: self._row[found.field]})
            return self._absent(name, self._reader.fields_holding(name))
        if name in parsed.stored:
            return AssumedValue(parsed.stored[name], {field: self._row[field]})
        if found and found.lossless and not entity.is_whole(self._row):
            return AssumedValue(found.text, {field: typed(found.text, entity.attributes[name].value_type)})
        return self._absent(name, [field])

    def _absent(self, name: str, fields: list[str]) -> AssumedValue:
        if name in self._entity.always_stored:
            reason = "is needed for a key that this update rewrites: pass the whole item, or set it too"
            raise InvalidValueError(self._entity.name, name, reason)
        return AssumedValue(None, {field: self._row.get(field) for field in fields})


def identity_tests(entity: PreparedEntity, colliding: list[PreparedEntity], row: Row) -> list[IdentityTest]:
    """Tests that keep an update off another entity's item, where a waived collision lets both have one table key.

    Raises if the caller's row already fails one.
    """
    tests: list[IdentityTest] = []
    for other in colliding:
        found = list(_by_value(entity, other)) or list(_by_presence(entity, other))
        if any(row.get(clause.field) is not None and clause.holds(row) != holds for clause, holds in found):
            raise ValueError(f"the item is not one of {entity.name}'s: {other.name} can have the same table key")
        tests += found
    return list(dict.fromkeys(tests))


def _by_value(entity: PreparedEntity, other: PreparedEntity) -> Iterator[IdentityTest]:
    """Tests on const and enum attributes."""
    own, theirs = _choices(entity), _choices(other)
    for field, clause in own.items():
        rival = theirs.get(field)
        if set(clause.values or ()).isdisjoint(rival.values or ()) if rival else field in entity.markers:
            yield clause, True
    for field in other.markers:
        if field in theirs and field not in entity.name_of:
            yield theirs[field], False


def _by_presence(entity: PreparedEntity, other: PreparedEntity) -> Iterator[IdentityTest]:
    own, theirs = _always_stored(entity), _always_stored(other)
    telling = [field for field in own if field not in theirs]
    yield from ((Clause(field), True) for field in telling)
    if all(field in other.name_of for field in telling):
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
