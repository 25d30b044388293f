"""The kinds of write. Each plans its request from what is known of the item, and conditions it on just that."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

from singletable.client.entities import Entity
from singletable.client.errors import (
    AlreadyExistsError,
    ConditionError,
    NotFoundError,
    UnknownOutcomeError,
    VersionError,
)
from singletable.client.receipts import Receipt, none_since
from singletable.client.wire import PlainView, Wire, plain_item, wire_item, wire_request
from singletable.keys.claims import claim_keys
from singletable.keys.errors import InvalidValueError
from singletable.keys.expression import Expression, Increment
from singletable.keys.numbers import exact_sum
from singletable.keys.rendering import Item
from singletable.keys.update import Edit, check_edit, expected_values, plan_update
from singletable.keys.values import default_of

# A first version is one of 2**52, which JavaScript can still count on from. So it also tells whose create it was.
_VERSION_BITS = 52
_LIKELY_WRITES = 10_000


class Action(NamedTuple):
    """A request on one item, as a transaction takes it, but without the table's name."""

    kind: str
    arguments: dict[str, Any]


class Planned(NamedTuple):
    """A write's request, if it needs one, and the claims that go with it, by name."""

    action: Action | None
    takes: Mapping[str, Item] = {}
    releases: Mapping[str, Item] = {}


class Write:
    """One operation on one item. It starts without a read where it can: a failed condition then brings the item.

    A `receipt` is left on the item by a write that must not count twice when the SDK sends it again.
    """

    verb: ClassVar[str]

    def __init__(self, entity: Entity, key: Item) -> None:
        self.entity, self.key = entity, key
        self.has_read = False
        self.seen: Item | None = None
        self.is_expired = self.is_foreign = False
        self.guards_claims = False
        self.receipt: Receipt | None = None
        self._deciding = entity.deciding

    def see(self, item: Wire | None) -> None:
        self.has_read, self.seen = True, None if item is None else plain_item(item)
        self.is_expired = item is not None and self.entity.entities.is_expired(item)
        self.is_foreign = self.seen is not None and not self.entity.owns(self.seen)

    def plan(self) -> Planned | None:
        """None if the item must be read first. Raises where what was read rules the write out."""
        raise NotImplementedError

    def result(self, response: Mapping[str, Any]) -> Any:
        return None

    @property
    def leaves_proof(self) -> bool:
        return self.receipt is not None

    def was_applied(self) -> bool:
        """Whether the item is as this write left it. That is proof only if it `leaves_proof`."""
        return self.receipt is not None and self.receipt.is_on(self.seen or {})

    @property
    def _live(self) -> Item | None:
        return None if self.is_expired or self.is_foreign else self.seen

    def _absent(self, expression: Expression) -> str:
        return f"attribute_not_exists({expression.name(next(iter(self.key)))})"

    def _if_present(self, expression: Expression, conditions: list[str]) -> list[str]:
        if len(conditions) > 1:
            conditions = [f"({' AND '.join(conditions)})"]
        return [f"({self._absent(expression)} OR {condition})" for condition in conditions]

    def _as_seen(self, expression: Expression, fields: Iterable[str]) -> list[str]:
        if self.seen is None:
            return [self._absent(expression)]
        return [f"NOT {self._absent(expression)}", *(expression.equals(f, self.seen.get(f)) for f in fields)]

    def _once(self, expression: Expression, changes: Item) -> list[str]:
        """Adds the receipt to `changes`, and gives its conditions."""
        if self.receipt is None:
            return []
        own, conditions = self.receipt.leave(self.seen or {}, self._counters(changes), expression)
        changes |= own
        return conditions

    def _counters(self, changes: Item) -> dict[str, Increment]:
        return {
            f: change for f, change in changes.items() if isinstance(change, Increment) and f != self.entity.version
        }

    def _planned(
        self, kind: str, expression: Expression, conditions: list[str], after: Item | None, **arguments: Any
    ) -> Planned:
        """`after` is the item as it will be, or None where its claims stay as they are."""
        request = wire_request(expression.request(ConditionExpression=" AND ".join(conditions), **arguments))
        if after is None or not self._deciding:
            return Planned(Action(kind, request))
        reader, ttl, before = self.entity.reader, self.entity.prepared.ttl or "", self.seen or {}
        old, new = claim_keys(reader, before) if before else {}, claim_keys(reader, after) if after else {}
        # An item that has expired may have lost its claims, so a new TTL takes them again.
        held = {} if self.is_expired or before.get(ttl) != after.get(ttl) else old
        return Planned(
            Action(kind, request),
            {name: key for name, key in new.items() if key not in held.values()},
            {name: key for name, key in old.items() if key not in new.values()},
        )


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

    def plan(self) -> Planned | None:
        name, ttl = self.entity.name, self.entity.prepared.ttl
        if self.is_foreign:
            raise AlreadyExistsError(f"another entity's item has this {name}'s key", name, self._key_names)
        if self._live is not None:
            by = f"this {' and '.join(self._key_names)}" if self._key_names else "its key"
            raise AlreadyExistsError(f"{name} already has an item with {by}", name, self._key_names)
        expression = Expression()
        conditions = self._as_seen(expression, self._deciding or ([ttl] if ttl else []))
        after = plain_item(self._item) if self._deciding else None
        return self._planned("Put", expression, conditions, after, Item=self._item)

    @property
    def _key_names(self) -> tuple[str, ...]:
        return self.entity.prepared.stored.key.names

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

    def plan(self) -> Planned | None:
        entity, version = self.entity, self.entity.version
        is_wide = entity.assignments.are_too_many
        if not self.has_read and (self._deciding or self.guards_claims or is_wide):
            return None
        if self.has_read and version and not self.is_foreign:
            is_unread = self._live is not None and not self._given_version
            if _version_of(self._live, version) != self._given_version:
                raise _version_error(entity, "exists already, so it must be read first" if is_unread else None)
        # An update must have something to set, to be sure to create the item.
        is_bare = len(self._item) == len(self.key)
        if self.is_foreign or self.is_expired or ((is_bare or is_wide) and self.seen is None):
            return super().plan()
        if is_wide:
            return self._whole()
        expression, receipt = Expression(), Item()
        conditions = self._conditions(expression) + self._once(expression, receipt)
        if self._deciding or is_bare:
            conditions += self._as_seen(expression, self._deciding)
        actions = entity.assignments.of(self._item, expression, receipt)
        after = self._merged() if self._deciding else None
        planned = self._planned("Update", expression, conditions, after, Key=self.key, UpdateExpression=actions.text)
        assert planned.action
        actions.add_placeholders(planned.action.arguments)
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

    def _whole(self) -> Planned:
        """For an entity too wide for an update. All its writes leave receipts, which show that none came between."""
        assert self.receipt and self.seen
        expression, item = Expression(), self._merged() | self.receipt.after(self.seen)
        conditions = self._conditions(expression) + self._as_seen(expression, self._deciding)
        conditions.append(none_since(self.seen, expression))
        return self._planned("Put", expression, conditions, item, Item=wire_item(item))

    def was_applied(self) -> bool:
        return Write.was_applied(self) or (not self._given_version and super().was_applied())


class _Conditional(Write):
    """A write that takes `expect`."""

    def __init__(self, entity: Entity, key: Mapping[str, Any], expect: Mapping[str, Any] | None) -> None:
        super().__init__(entity, entity.key(key))
        self._expect, self._needs_item = entity.by_attribute(expect), expect is not None
        self._expected = expected_values(entity.prepared, self._expect)

    def _expectations(self) -> dict[str, Any]:
        """By attribute, in terms of the stored item: one that lacks a value is read as having its default."""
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
            if stored is None and value == (0 if field == entity.version else default_of(prepared.attributes[name])):
                expect[name] = None
            elif stored != value or isinstance(stored, bool) != isinstance(value, bool):
                if field == entity.version:
                    raise _version_error(entity)
                raise ConditionError(f"{entity.name}.{name} is not what was expected", entity.name, (name,))
        return expect

    def _is_as_expected(self, expression: Expression) -> list[str]:
        entity = self.entity
        expected = expected_values(entity.prepared, self._expectations())
        return [
            f"NOT {self._absent(expression)}",
            *entity.identity_conditions(self.key, expression),
            *entity.entities.unexpired(expression),
            *(expression.equals(field, value) for field, value in expected.items()),
        ]


class Update(_Conditional):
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
        if (version := entity.prepared.stored.version) in (*self._edit.set, *self._edit.add, *removed):
            raise InvalidValueError(entity.name, version, "is the version, which every update raises")
        check_edit(entity.prepared, self._edit)
        self._changes: Item = {}
        if add or expect or entity.assignments.are_too_many:
            self.receipt = Receipt()

    def plan(self) -> Planned | None:
        entity, edit = self.entity, self._edit._replace(expect=self._expectations())
        try:
            update = plan_update(entity.entities.catalogue, entity.name, self.seen or self.key, edit)
        except ValueError:
            if self.has_read:
                raise
            return None  # A key needs a value that only the item has.
        changes, conditions, expression = update.changes, update.conditions, update.expression
        moves_claims = self.guards_claims or not changes.keys().isdisjoint(self._deciding)
        if moves_claims and not self.has_read:
            return None
        conditions += entity.marker_conditions(expression) + entity.entities.unexpired(expression)
        if moves_claims and self.seen:
            # A transaction returns no item, so the result is worked out here, from values that cannot have moved.
            sums = {field: change for field, change in changes.items() if isinstance(change, Increment)}
            conditions += self._as_seen(expression, [*self._deciding, *sums])
            for field, increment in sums.items():
                stored = self.seen.get(field)
                changes[field] = exact_sum(increment.start if stored is None else stored, increment.amount)
        else:
            conditions.append(f"NOT {self._absent(expression)}")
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
        """After a lost response: the item that was seen later, with this write's own values."""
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


class Delete(_Conditional):
    """A delete. Without `expect`, it does not matter whether there is an item."""

    verb = "delete"

    def plan(self) -> Planned | None:
        if not self.has_read and (self._deciding or self.guards_claims):
            return None
        expression = Expression()
        if self._needs_item:
            conditions = self._is_as_expected(expression)
        elif self.is_foreign:
            return Planned(None)
        else:
            conditions = self._if_present(expression, self.entity.identity_conditions(self.key, expression))
        if self._deciding:
            conditions += self._as_seen(expression, self._deciding)
        return self._planned("Delete", expression, conditions, {}, Key=self.key)

    def was_applied(self) -> bool:
        return self.seen is None


class Check(_Conditional):
    """A transaction's condition on an item that it does not write."""

    verb = "check"

    def plan(self) -> Planned | None:
        if not self.has_read and self.guards_claims:
            return None
        expression = Expression()
        conditions = self._is_as_expected(expression)
        if self.guards_claims:
            conditions += self._as_seen(expression, self._deciding)
        return self._planned("ConditionCheck", expression, conditions, None, Key=self.key)


def _changed(item: Item, changes: Item) -> Item:
    return {field: value for field, value in (item | changes).items() if value is not None}


def _version_of(item: Item | None, field: str) -> int:
    version = (item or {}).get(field)
    return int(version) if version is not None and not isinstance(version, str | bytes | list | dict | set) else 0


def _version_error(entity: Entity, reason: str | None = None) -> VersionError:
    name = entity.prepared.stored.version or ""
    reason = reason or "was changed or deleted since it was read"
    return VersionError(f"{entity.name}.{name} is not the stored version: the item {reason}", entity.name, (name,))
