"""The writes that take a key and `expect`: `update`, `delete` and `check`."""

from collections.abc import Iterable, Mapping
from typing import Any

from singletable.client.entities import Entity
from singletable.client.errors import ConditionError, NotFoundError, UnknownOutcomeError
from singletable.client.receipts import Receipt
from singletable.client.wire import wire_item
from singletable.client.writes import PlannedWrite, Write
from singletable.keys.expression import Expression, Increment
from singletable.keys.numbers import exact_sum
from singletable.keys.rendering import Item
from singletable.keys.update import Edit, check_edit, expected_values, plan_update


class _KeyedWrite(Write):
    """A write that takes a key and `expect`."""

    def __init__(self, entity: Entity, key: Mapping[str, Any], expect: Mapping[str, Any] | None) -> None:
        super().__init__(entity, entity.key(key))
        self._expect, self._needs_item = entity.by_attribute(expect), expect is not None
        self._expected = expected_values(entity.prepared, self._expect)

    def _expectations(self) -> dict[str, Any]:
        """`expect`, checked against the item if that was read. An absent value counts as the attribute's default."""
        if not self.has_read:
            return self._expect
        entity, prepared, expect = self.entity, self.entity.prepared, dict(self._expect)
        if (item := self._live) is None:
            names = prepared.stored.key.names
            raise NotFoundError(
                f"there is no {entity.name} with this {' and '.join(names) or 'key'}", entity.name, names
            )
        for field, value in sorted(self._expected.items(), key=lambda pair: pair[0] != entity.version):
            name, stored = prepared.name_of[field], item.get(field)
            if stored is None and value == prepared.value_if_absent(prepared.attributes[name]):
                expect[name] = None
            elif stored != value or isinstance(stored, bool) != isinstance(value, bool):
                if field == entity.version:
                    raise self._version_error()
                raise ConditionError(f"{entity.name}.{name} is not what was expected", entity.name, (name,))
        return expect

    def _is_as_expected(self, expression: Expression) -> list[str]:
        entity = self.entity
        expected = expected_values(entity.prepared, self._expectations())
        return [
            f"NOT {expression.absent(self.key)}",
            *entity.identity_conditions(self.key, expression),
            *entity.entities.unexpired(expression),
            *(expression.equals(field, value) for field, value in expected.items()),
        ]


class Update(_KeyedWrite):
    """A change to some attributes of an item that exists."""

    verb = "update"

    def __init__(
        self,
        entity: Entity,
        key: Mapping[str, Any],
        set: Mapping[str, Any] | None,
        add: Mapping[str, Any] | None,
        remove: Iterable[str],
        expect: Mapping[str, Any] | None,
    ) -> None:
        super().__init__(entity, key, expect)
        removed = [entity.attribute(name) for name in ([remove] if isinstance(remove, str) else remove)]
        self._edit = Edit(entity.by_attribute(set), removed, entity.by_attribute(add), self._expect)
        check_edit(entity.prepared, self._edit)
        self._changes: Item = {}
        if add or expect or entity.assignments.are_too_many:
            self.receipt = Receipt()

    def plan(self) -> PlannedWrite | None:
        entity, edit = self.entity, self._edit._replace(expect=self._expectations())
        try:
            update = plan_update(entity.entities.catalogue, entity.name, self.seen or self.key, edit)
        except ValueError:
            if self.has_read:
                raise
            return None  # A key needs a value that only the item has.
        changes, conditions, expression = update.changes, update.conditions, update.expression
        moves_claims = self.guards_claims or not changes.keys().isdisjoint(self._claim_fields)
        if moves_claims and not self.has_read:
            return None
        conditions += entity.marker_conditions(expression) + entity.entities.unexpired(expression)
        if moves_claims and self.seen:
            # A transaction returns no item, so the result is worked out here, from values that cannot have moved.
            sums = {field: change for field, change in changes.items() if isinstance(change, Increment)}
            conditions += self._as_seen(expression, [*self._claim_fields, *sums])
            for field, increment in sums.items():
                stored = self.seen.get(field)
                changes[field] = exact_sum(increment.start if stored is None else stored, increment.amount)
        else:
            conditions.append(f"NOT {expression.absent(self.key)}")
        self._changes = dict(changes)
        after = _changed(self.seen or {}, changes) if moves_claims else None
        conditions += self._once(expression, changes)
        actions = expression.actions(changes)
        return self._planned("Update", expression, conditions, after, Key=self.key, UpdateExpression=actions)

    def result(self, response: Mapping[str, Any]) -> Any:
        if "Attributes" in response:
            return self.entity.decode(response["Attributes"])
        seen = self.seen or {}
        return self.entity.decode(
            wire_item(self._as_left(seen) if self.was_applied() else _changed(seen, self._changes))
        )

    def _as_left(self, seen: Item) -> Item:
        """The item as this write left it, rebuilt from a later read because the response was lost."""
        assert self.receipt
        entity, version = self.entity, self.entity.version
        totals = {field: self.receipt.total(seen, field) for field in self._counters(self._changes)}
        if names := tuple(entity.prepared.name_of[field] for field, total in totals.items() if total is None):
            lost = f"its response was lost, and later writes hide what it made of {', '.join(names)}"
            error = UnknownOutcomeError(f"{entity.name}.update was applied, but {lost}", entity.name, names)
            error.was_applied = True
            raise error
        item = _changed(seen, {field: value for field, value in self._changes.items() if field != version} | totals)
        if version and item != _changed(seen, {}):
            item[version] -= 1  # It is not the stored item, so `put` must refuse it.
        return item


class Delete(_KeyedWrite):
    """A delete. Without `expect`, it does not matter whether there is an item."""

    verb = "delete"

    def plan(self) -> PlannedWrite | None:
        if not self.has_read and (self._claim_fields or self.guards_claims):
            return None
        expression = Expression()
        if self._needs_item:
            conditions = self._is_as_expected(expression)
        elif self.is_foreign:
            return PlannedWrite(None)
        else:
            conditions = self._if_present(expression, self.entity.identity_conditions(self.key, expression))
        if self._claim_fields:
            conditions += self._as_seen(expression, self._claim_fields)
        return self._planned("Delete", expression, conditions, {}, Key=self.key)

    def was_applied(self) -> bool:
        return self.seen is None


class Check(_KeyedWrite):
    """A transaction's condition on an item that it does not write."""

    verb = "check"

    def plan(self) -> PlannedWrite | None:
        if not self.has_read and self.guards_claims:
            return None
        expression = Expression()
        conditions = self._is_as_expected(expression)
        if self.guards_claims:
            conditions += self._as_seen(expression, self._claim_fields)
        return self._planned("ConditionCheck", expression, conditions, None, Key=self.key)


def _changed(item: Item, changes: Item) -> Item:
    return {field: value for field, value in (item | changes).items() if value is not None}
