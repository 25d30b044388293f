"""What an update takes an item's values to be, and the conditions that make sure of it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from singletable.keys.expression import Clause, Expression
from singletable.keys.folding import FoldedCondition, Folding
from singletable.keys.reading import Reader, Row
from singletable.keys.refusals import RefusedValueError
from singletable.keys.values import typed
from singletable.model.attribute import Condition
from singletable.model.template import Template


class AssumedValue(NamedTuple):
    """An attribute's text after the update, which is right as long as the fields have the values in `grounds`."""

    text: str | None
    grounds: Mapping[str, Any]


def _settles(condition: Condition | FoldedCondition, folding: Folding, text: str) -> bool:
    """Whether every value that folds as the text does gives the same answer."""
    if isinstance(condition, FoldedCondition) and condition.folding == folding:
        return True
    return not folding.may_be_among(text, condition.values or ())


class UpdateConditions:
    """The row may be partial or out of date. So nothing is taken from it without a condition, except its table key."""

    def __init__(self, reader: Reader, row: Row, changes: Mapping[str, str | None]) -> None:
        self._reader, self._entity, self._row, self._changes = reader, reader.entity, row, changes
        self.reading = reader.read(row, reader.entity.deciding)
        self._equal: dict[str, Any] = {}
        self._clauses: dict[Clause, bool] = {}

    def value(self, name: str, template: Template | None = None) -> str | None:
        """A text that gives the right key in `template`. Without one, it tells only whether there is a value."""
        belief = self._belief(name, lambda folding, _: template is None or folding.suffices_for(name, template))
        self._equal.update(belief.grounds)
        return belief.text

    def all_hold(self, conditions: list[Condition | FoldedCondition]) -> bool:
        """One clause that fails is reason enough, and best one that no other writer can change."""
        beliefs, doubt = [], None
        for condition in conditions:
            if condition != Condition(condition.attribute) or condition.attribute not in self._entity.always_stored:
                try:
                    beliefs.append((condition, self._belief(condition.attribute, partial(_settles, condition))))
                except RefusedValueError as error:
                    doubt = error
        failing = [(condition, belief) for condition, belief in beliefs if not condition.holds(belief.text)]
        if failing:
            # Next best is a value that was seen: an absence may only mean that the row is partial.
            self._rely(*min(failing, key=lambda pair: (bool(pair[1].grounds), pair[1].text is None)), holds=False)
            return False
        if doubt:
            raise doubt
        for condition, belief in beliefs:
            self._rely(condition, belief, holds=True)
        return True

    def conditions(self, expression: Expression) -> list[str]:
        return [expression.equals(field, value) for field, value in self._equal.items()] + [
            expression.clause(clause, holds)
            for clause, holds in self._clauses.items()
            if clause.field not in self._equal
        ]

    def _rely(self, condition: Condition | FoldedCondition, belief: AssumedValue, holds: bool) -> None:
        field = self._entity.field_of.get(condition.attribute)
        if field and belief.grounds and isinstance(condition, Condition):
            self._clauses[Clause.of(condition, field, self._entity.attributes[condition.attribute].value_type)] = holds
        else:
            self._equal.update(belief.grounds)

    def _belief(self, name: str, will_do: Callable[[Folding, str], bool]) -> AssumedValue:
        """A text out of a folded key is not the stored value, and stands in for it only where it `will_do`."""
        entity, reading = self._entity, self.reading
        if name in self._changes:
            return AssumedValue(self._changes[name], {})
        if name in entity.consts or name not in entity.attributes:
            return AssumedValue(entity.consts.get(name), {})
        field, found = entity.field_of[name], reading.in_keys.get(name)
        fixed = reading.in_table_key.get(name)
        if fixed and (fixed.folding is None or will_do(fixed.folding, fixed.text)):
            return AssumedValue(fixed.text, {})
        if name in reading.broken:
            raise RefusedValueError(entity.name, name, reading.broken[name])
        if field is None:
            if found and found.folding and not will_do(found.folding, found.text):
                reason = "survives only folded or padded, and a key that this update rewrites needs it as it was"
                raise RefusedValueError(entity.name, name, f"{reason}: pass the whole item, or set it too")
            if found:
                return AssumedValue(found.text, {found.field: self._row[found.field]})
            return self._absent(name, self._reader.fields_holding(name))
        if name in reading.stored:
            return AssumedValue(reading.stored[name], {field: self._row[field]})
        if found and found.lossless and not entity.is_whole(self._row):
            return AssumedValue(found.text, {field: typed(found.text, entity.attributes[name].value_type)})
        return self._absent(name, [field])

    def _absent(self, name: str, fields: list[str]) -> AssumedValue:
        if name in self._entity.always_stored:
            reason = "is needed for a key that this update rewrites: pass the whole item, or set it too"
            raise RefusedValueError(self._entity.name, name, reason)
        return AssumedValue(None, {field: self._row.get(field) for field in fields})
