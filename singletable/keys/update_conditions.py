"""An update's ConditionExpression: that the item has the values assumed of it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from singletable.keys.errors import InvalidValueError
from singletable.keys.expression import Clause, Expression
from singletable.keys.folding import FoldedCondition, Folding, foldings_in
from singletable.keys.item_reader import ItemReader, Row
from singletable.keys.values import typed
from singletable.model.attribute import Condition
from singletable.model.template import Template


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

    def __init__(self, reader: ItemReader, row: Row, changes: Mapping[str, str | None], required: Row) -> None:
        self._reader, self._entity, self._row, self._changes = reader, reader.entity, row, changes
        self.parsed = reader.read(row, reader.entity.key_inputs)
        self._equal = dict(required)
        """The value that each of these fields must have."""
        self._clauses: dict[Clause, bool] = {}
        self._equal_or_keyed: dict[tuple[str, str], Any] = {}

    def value(self, name: str, template: Template | None = None) -> str | None:
        """A text that gives the right key in `template`. Without one, it tells only whether there is a value."""
        assumed = self._assume(name, lambda folding, _: template is None or folding.suffices_for(name, template))
        field = self._entity.field_of.get(name)
        rests_on_stored = name in self.parsed.stored and assumed.depends_on
        if template and field and rests_on_stored and (folded := self._folded_key(name, template)):
            self._equal_or_keyed[field, folded[0]] = folded[1]
        else:
            self._equal.update(assumed.depends_on)
        return assumed.text

    def _folded_key(self, name: str, template: Template) -> tuple[str, Any] | None:
        """A key field and its value, which show that the stored attribute gives the same key as the caller's does."""
        entity, texts = self._entity, self.parsed.texts
        for key in entity.keys:
            for part in key.parts if key.key in entity.queried_keys else ():
                folding = foldings_in(part.template).get(name)
                is_known = part.field in entity.index_fields and texts.keys() >= set(part.names)
                if folding and is_known and folding.suffices_for(name, template):
                    with suppress(InvalidValueError):
                        return part.field, part.value(key.with_shard(texts, self._row))
        return None

    def all_hold(self, conditions: list[Condition | FoldedCondition]) -> bool:
        """Whether all hold. If not, the update relies on one that fails: if possible, one that no writer can change."""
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
        equal = [expression.equals(field, value) for field, value in self._equal.items()]
        either = [
            f"({expression.equals(field, self._row[field])} OR {expression.equals(key_field, key)})"
            for (field, key_field), key in self._equal_or_keyed.items()
            if field not in self._equal
        ]
        clauses = [expression.clause(*test) for test in self._clauses.items() if test[0].field not in self._equal]
        return equal + either + clauses

    def _rely(self, condition: Condition | FoldedCondition, assumed: AssumedValue, holds: bool) -> None:
        field = self._entity.field_of.get(condition.attribute)
        if field and assumed.depends_on and isinstance(condition, Condition):
            self._clauses[Clause.of(condition, field, self._entity.attributes[condition.attribute].value_type)] = holds
        else:
            self._equal.update(assumed.depends_on)

    def _assume(self, name: str, suffices: Callable[[Folding, str], bool]) -> AssumedValue:
        """The attribute's text after the update. A folded one from a key stands in for it only where it `suffices`."""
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
        if member := entity.members.get(name):
            if name in parsed.stored:
                return AssumedValue(parsed.stored[name], {member.field: self._row[member.field]})
            return self._absent(name, [member.field])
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
