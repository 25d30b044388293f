"""The tests that a query's comparisons and exclusive bounds add to the key builder's own."""

import operator
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

from singletable.client.comparisons import Comparison
from singletable.client.entities import Entity
from singletable.keys.bounds import ValueRange, bounded_slot
from singletable.keys.errors import InvalidValueError
from singletable.keys.expression import Clause, Expression
from singletable.keys.item_reader import Row
from singletable.keys.ttl import epoch_seconds
from singletable.keys.values import any_text, text_of, type_converter
from singletable.model.layout import AccessPath

_TESTS: dict[str, Callable[..., bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "<>": operator.ne,
    "BETWEEN": lambda value, low, high: low <= value <= high,
    "IN": lambda value, *choices: value in choices,
    "begins_with": lambda value, prefix: value.startswith(prefix),
}
_EQUALITIES = ("<>", "IN")


class Filter:
    """A comparison on one attribute, with its operands as they are stored."""

    def __init__(self, entity: Entity, name: str, comparison: Comparison[Any]) -> None:
        self._entity, self._name, self._operator = entity, name, comparison.operator
        self.field = entity.prepared.field_of[name]
        try:
            self._operands = [self._stored(operand) for operand in comparison.operands]
        except ValueError as error:
            raise InvalidValueError(entity.name, name, f"(in a comparison) {error}") from None

    def _stored(self, operand: object) -> Any:
        """The operand as it is stored. That of an inequality need not be a value of the attribute's type."""
        prepared = self._entity.prepared
        value_type = prepared.attributes[self._name].value_type
        definition, is_prefix = value_type.definition, self._operator == "begins_with"
        if self._operator in _EQUALITIES:
            return prepared.converters[self._name](operand)[0]
        if value_type.stored_type is None or (is_prefix and value_type.is_number):
            raise ValueError(f"is a {value_type.type}, which has no {'prefix' if is_prefix else 'order'}")
        if value_type.is_text and (not definition.time or (is_prefix and isinstance(operand, str))):
            return any_text(operand)
        if value_type.is_number and not definition.time:
            operand = epoch_seconds(operand) if self.field == prepared.ttl else operand
            value_type = value_type._replace(type="number")
        return type_converter(value_type)(operand)[0]

    @property
    def fingerprint(self) -> list[object]:
        return [self._entity.name, self._name, self._operator, self._operands]

    def holds(self, row: Row) -> bool:
        value = _value(self._entity, self._name, row)
        try:
            return _TESTS[self._operator](value, *self._operands)
        except (TypeError, AttributeError):  # It is absent, or of another type.
            return False

    def condition(self, expression: Expression) -> str:
        assert self.field
        if self._operator == "IN":
            return expression.clause(Clause(self.field, values=tuple(self._operands)))
        name, values = expression.name(self.field), [expression.value(operand) for operand in self._operands]
        if self._operator == "BETWEEN":  # DynamoDB refuses a BETWEEN whose ends are the wrong way round.
            return f"{name} >= {values[0]} AND {name} <= {values[1]}"
        if self._operator == "<>":
            return f"NOT {name} = {values[0]}"
        if self._operator == "begins_with":
            return f"begins_with({name}, {values[0]})"
        return f"{name} {self._operator} {values[0]}"


def inclusive_bound(entity: Entity, access: AccessPath, bound: object, step: int) -> object:
    """The inclusive bound to send for an exclusive one. It skips a day or an integer, which many items may share."""
    found = bounded_slot(access, entity.prepared.stored)
    definition = found.slot.value_type.definition if found else None
    if definition and definition.time and type(bound) is date and date.min < bound < date.max:
        return bound + timedelta(days=step)
    if definition and definition.whole and not definition.time and type(bound) is int:
        return bound + step
    return bound


def excluding_bound(entity: Entity, access: AccessPath, bound: object) -> Callable[[Row], bool]:
    """A test that drops the rows at an exclusive bound, which is sent to DynamoDB as an inclusive one."""
    found = bounded_slot(access, entity.prepared.stored)
    assert found, "the key builder has refused the bound"
    slot = found.slot
    if slot.value_type.is_number and not slot.value_type.definition.time:
        bound = epoch_seconds(bound)
    at_bound = ValueRange(found, bound, bound)
    return lambda row: (text := text_of(_value(entity, slot.name, row))) is None or not at_bound.admits(text)


def _value(entity: Entity, name: str, row: Row) -> Any:
    value = entity.prepared.stored_value(row, name)
    return entity.reader.inside_keys(row).get(name) if value is None and name in entity.prepared.key_inputs else value
