"""What all writes share. Each plans its request from what is known of the item, and conditions it on just that."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

from singletable.client.entities import Entity
from singletable.client.errors import Error, VersionError
from singletable.client.receipts import Receipt
from singletable.client.wire import Action, Wire, plain_item, wire_request
from singletable.keys.claims import claim_keys
from singletable.keys.expression import Expression, Increment
from singletable.keys.rendering import Item


class PlannedWrite(NamedTuple):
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
        """Whether another write takes a claim that this item has lost, so that it must not get the value back."""
        self.receipt: Receipt | None = None
        self.position: tuple[int, int] | None = None
        """In a transaction, its index and the number of writes."""
        self._claim_fields = entity.claim_fields

    def see(self, item: Wire | None) -> None:
        self.has_read, self.seen = True, None if item is None else plain_item(item)
        self.is_expired = item is not None and self.entity.entities.is_expired(item)
        self.is_foreign = self.seen is not None and not self.entity.owns(self.seen)

    def plan(self) -> PlannedWrite | None:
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

    def located(self, error: Exception) -> Exception:
        """The error, saying which of a transaction's writes it is about."""
        if self.position is None:
            return error
        index, count = self.position
        message = f"operation {index + 1} of {count}, {self.entity.name}.{self.verb}, failed: {error}"
        if not isinstance(error, Error):
            return ValueError(message)
        error.args, error.operation = (message,), index
        return error

    @property
    def _live(self) -> Item | None:
        return None if self.is_expired or self.is_foreign else self.seen

    def _if_present(self, expression: Expression, conditions: list[str]) -> list[str]:
        if len(conditions) > 1:
            conditions = [f"({' AND '.join(conditions)})"]
        return [f"({expression.absent(self.key)} OR {condition})" for condition in conditions]

    def _as_seen(self, expression: Expression, fields: Iterable[str]) -> list[str]:
        if self.seen is None:
            return [expression.absent(self.key)]
        return [f"NOT {expression.absent(self.key)}", *(expression.equals(f, self.seen.get(f)) for f in fields)]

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

    def _version_error(self, reason: str | None = None) -> VersionError:
        entity, name = self.entity.name, self.entity.prepared.stored.version or ""
        reason = reason or "was changed or deleted since it was read"
        return VersionError(f"{entity}.{name} is not the stored version: the item {reason}", entity, (name,))

    def _planned(
        self, kind: str, expression: Expression, conditions: list[str], after: Item | None, **arguments: Any
    ) -> PlannedWrite:
        """`after` is the item as it will be, or None where its claims stay as they are."""
        request = expression.request(ConditionExpression=" AND ".join(conditions), **arguments)
        action = Action(kind, wire_request(request))
        if after is None or not self._claim_fields:
            return PlannedWrite(action)
        reader, ttl, before = self.entity.reader, self.entity.prepared.ttl or "", self.seen or {}
        old, new = claim_keys(reader, before) if before else {}, claim_keys(reader, after) if after else {}
        # An item that has expired may have lost its claims, so a new TTL takes them again.
        held = {} if self.is_expired or before.get(ttl) != after.get(ttl) else old
        return PlannedWrite(
            action,
            {name: key for name, key in new.items() if key not in held.values()},
            {name: key for name, key in old.items() if key not in new.values()},
        )
