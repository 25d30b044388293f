"""The writes that take a whole item: `create` and `put`."""

import os
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from singletable.client.entities import Entity
from singletable.client.errors import AlreadyExistsError
from singletable.client.receipts import Receipt, none_since
from singletable.client.wire import PlainView, plain_item, wire_item
from singletable.client.writes import PlannedWrite, Write
from singletable.keys.expression import Expression
from singletable.keys.rendering import Item

# A first version is one of 2**52, which JavaScript can still count on from. So it also tells whose create it was.
_VERSION_BITS = 52
_LIKELY_WRITES = 10_000


class Create(Write):
    """A put of an item that must not exist, unless it has expired."""

    verb = "create"

    def __init__(self, entity: Entity, value: object) -> None:
        self._item = entity.encode(value)
        view = PlainView(self._item)
        super().__init__(entity, {field: view[field] for field in entity.prepared.stored.key.fields})
        self._given_version = int(view.get(entity.version or "") or 0)
        self._version = self._next_version()
        if entity.version:
            self._item[entity.version] = {"N": str(self._version)}

    def _next_version(self) -> int:
        return 1 + (int.from_bytes(os.urandom(8)) >> 64 - _VERSION_BITS)

    def plan(self) -> PlannedWrite | None:
        if self.has_read:
            name, key_names = self.entity.name, self.entity.prepared.stored.key.names
            if self.is_foreign:
                raise AlreadyExistsError(f"another entity's item has this {name}'s key", name, key_names)
            if self._live is not None:
                by = f"this {' and '.join(key_names)}" if key_names else "its key"
                raise AlreadyExistsError(f"{name} already has an item with {by}", name, key_names)
        expression, ttl = Expression(), self.entity.prepared.ttl
        conditions = self._as_seen(expression, self._claim_fields or ([ttl] if ttl else []))
        after = plain_item(self._item) if self._claim_fields else None
        return self._planned("Put", expression, conditions, after, Item=self._item)

    def result(self, response: Mapping[str, Any]) -> Any:
        return self.entity.decode(self._item)

    @property
    def leaves_proof(self) -> bool:
        return self.entity.version is not None

    def was_applied(self) -> bool:
        if self.entity.version is None:
            return self.seen == plain_item(self._item)
        return self._version <= _version_of(self.seen, self.entity.version) <= self._version + _LIKELY_WRITES


class Put(Create):
    """A write of all of an entity's attributes and keys. It is an update, so that other attributes stay."""

    verb = "put"

    def __init__(self, entity: Entity, value: object) -> None:
        super().__init__(entity, value)
        if self._given_version or entity.assignments.are_too_many:
            self.receipt = Receipt()

    def _next_version(self) -> int:
        return self._given_version + 1 if self._given_version else super()._next_version()

    def plan(self) -> PlannedWrite | None:
        entity, version = self.entity, self.entity.version
        is_wide = entity.assignments.are_too_many
        if not self.has_read and (self._claim_fields or self.guards_claims or is_wide):
            return None
        if self.has_read and version and not self.is_foreign:
            is_unread = self._live is not None and not self._given_version
            if _version_of(self._live, version) != self._given_version:
                raise self._version_error("exists already, so it must be read first" if is_unread else None)
        # An update must have something to set, to be sure to create the item.
        is_bare = len(self._item) == len(self.key)
        if self.is_foreign or self.is_expired or ((is_bare or is_wide) and self.seen is None):
            return super().plan()
        if is_wide:
            return self._whole()
        expression, receipt = Expression(), Item()
        conditions = self._conditions(expression) + self._once(expression, receipt)
        if self._claim_fields or is_bare:
            conditions += self._as_seen(expression, self._claim_fields)
        actions, values = entity.assignments.actions(self._item, expression, receipt)
        after = self._merged() if self._claim_fields else None
        planned = self._planned("Update", expression, conditions, after, Key=self.key, UpdateExpression=actions)
        assert planned.action
        entity.assignments.add_placeholders(values, planned.action.arguments)
        return planned

    def _conditions(self, expression: Expression) -> list[str]:
        entity, version = self.entity, self.entity.version
        conditions = self._if_present(expression, entity.identity_conditions(self.key, expression))
        conditions += entity.entities.unexpired(expression)
        if version:
            same = expression.equals(version, self._given_version)
            conditions.append(same if self._given_version else f"({same} OR {expression.equals(version, None)})")
        return conditions

    def _merged(self) -> Item:
        own = self.entity.assignments
        return {field: value for field, value in (self.seen or {}).items() if field not in own} | plain_item(self._item)

    def _whole(self) -> PlannedWrite:
        """A PutItem, for an entity too wide for an update. Its receipts show that no write came since the read."""
        assert self.receipt and self.seen
        expression, item = Expression(), self._merged() | self.receipt.after(self.seen)
        conditions = self._conditions(expression) + self._as_seen(expression, self._claim_fields)
        conditions.append(none_since(self.seen, expression))
        return self._planned("Put", expression, conditions, item, Item=wire_item(item))

    def was_applied(self) -> bool:
        return Write.was_applied(self) or (not self._given_version and super().was_applied())


def _version_of(item: Item | None, field: str) -> int:
    version = (item or {}).get(field)
    return int(version) if isinstance(version, int | Decimal) else 0
