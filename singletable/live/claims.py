"""Compares items with their claims on unique values, and plans repairs that are safe beside live writers."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from singletable.base.wording import counted
from singletable.client.wire import Action
from singletable.keys import Keys
from singletable.keys.claims import claim_item, claim_keys, deciding_fields
from singletable.keys.errors import InvalidValueError
from singletable.keys.expression import Expression
from singletable.keys.item_reader import ItemReader
from singletable.keys.rendering import Item
from singletable.keys.ttl import has_expired
from singletable.live.item_text import key_text
from singletable.live.tally import Fault, Tally
from singletable.model.bookkeeping import OWNER
from singletable.rules.data import broken_promise, duplicate_value, missing_claim, orphaned_claim

_ATTEMPTS = 10


class ClaimFault(NamedTuple):
    """A fault, and the transaction that mends it, if one can. Examples name owners: a claim's key holds the value."""

    fault: Fault
    example: str
    repair: tuple[Action, ...] = ()


class ClaimCheck:
    """A check of claims against their owners. `get` reads an item by its key. Threads may share it.

    With `remembers`, it keeps each unclaimed value, and so finds duplicates of which neither has a claim.
    """

    def __init__(self, keys: Keys, get: Callable[[Item], Item | None], *, remembers: bool = True) -> None:
        self._recognizer, self._table, self._get = keys.catalogue.recognizer, keys.layout.table, get
        self._unclaimed: dict[tuple[Any, ...], Item] | None = {} if remembers else None
        self._has_claims = any(entity.claims for entity in keys.layout.entities.values())

    def applies_to(self, item: Item) -> bool:
        """Whether the item is a claim, or of an entity with unique values."""
        if OWNER in item:
            return True
        reader = self._recognizer.recognize(item) if self._has_claims else None
        return reader is not None and bool(reader.entity.stored.claims)

    def faults(self, item: Item) -> list[ClaimFault]:
        """As they were at one moment: they are reads of several items, so they count only if this one stood still."""
        current: Item | None = item
        for _ in range(_ATTEMPTS):
            if current is None or not (found := self._faults(current)):
                return []
            seen, current = current, self._get(self.key_of(item))
            if current is not None and self._state(current) == self._state(seen):
                break
        return found

    def key_of(self, item: Item) -> Item:
        return {field: item[field] for field in self._table.field_names}

    def _state(self, item: Item) -> object:
        return item[OWNER] if OWNER in item else self._held(item)

    def _faults(self, item: Item) -> list[ClaimFault]:
        if OWNER in item:
            return self._of_claim(item)
        if self._is_expired(item) or (reader := self._recognizer.recognize(item)) is None:
            return []
        try:
            needed = claim_keys(reader, item)
        except InvalidValueError as error:  # The value is too long for a key.
            return [ClaimFault(Fault(broken_promise.RULE.id, reader.entity.name, error.args[1:]), self._text(item))]
        found = [self._of_value(reader, item, name, key) for name, key in needed.items()]
        return [one for one in found if one]

    def _held(self, item: Item | None) -> dict[str, Item]:
        """An item that has expired needs no claim."""
        if item is None or self._is_expired(item) or (reader := self._recognizer.recognize(item)) is None:
            return {}
        try:
            return claim_keys(reader, item)
        except InvalidValueError:
            return {}

    def _is_expired(self, item: Item) -> bool:
        return has_expired(item.get(self._table.ttl or ""))

    def _of_value(self, reader: ItemReader, item: Item, name: str, key: Item) -> ClaimFault | None:
        own, claim = self.key_of(item), self._get(key)
        owner = claim and self._owner_of(claim)
        if owner == own:
            return None
        entity, holder = reader.entity.name, owner and self._get(owner)
        cause = next(one.attributes for one in reader.entity.stored.claims if one.name == name)
        # An item that this lock cannot read may well have the value.
        if claim and (owner is None or (holder and self._may_hold(holder, key))):
            return self._duplicate(entity, cause, own, owner)
        if self._unclaimed is not None:
            first = self._unclaimed.setdefault(tuple(key.values()), own)
            if first != own and key in self._held(self._get(first)).values():
                return self._duplicate(entity, cause, own, first)
        take = self._action("Put", claim, key, [OWNER], Item=claim_item(key, own))
        checks = [self._unchanged(own, item), *([self._unchanged(owner, holder)] if owner else [])]
        return ClaimFault(Fault(missing_claim.RULE.id, entity, cause), self._text(own), (take, *checks))

    def _may_hold(self, holder: Item, key: Item) -> bool:
        is_unknown = self._recognizer.recognize(holder) is None and not self._is_expired(holder)
        return is_unknown or key in self._held(holder).values()

    def _duplicate(self, entity: str, cause: tuple[str, ...], own: Item, other: Item | None) -> ClaimFault:
        texts = sorted([self._text(own), self._text(other) if other else "an item at the key of its claim"])
        return ClaimFault(Fault(duplicate_value.RULE.id, entity, cause), " and ".join(texts))

    def _of_claim(self, claim: Item) -> list[ClaimFault]:
        key = self.key_of(claim)
        if (owner := self._owner_of(claim)) is None:
            return []
        holder = self._get(owner)
        if holder and (self._is_expired(holder) or self._may_hold(holder, key)):
            return []
        reader, cause = self._recognizer.recognize(holder or owner), orphaned_claim.GONE
        if holder and reader:
            starts = tuple(str(one.key.templates[0].parts[0]) for one in reader.entity.stored.claims)
            is_declared = str(key[self._table.partition.name]).startswith(starts)
            cause = orphaned_claim.OUTDATED if is_declared else orphaned_claim.UNDECLARED
        fault = Fault(orphaned_claim.RULE.id, reader.entity.name if reader else "", cause)
        repair = self._action("Delete", claim, key, [OWNER], Key=key), self._unchanged(owner, holder)
        return [ClaimFault(fault, self._text(owner), repair)]

    def _owner_of(self, claim: Item) -> Item | None:
        owner = claim.get(OWNER)
        return owner if isinstance(owner, dict) and owner.keys() == set(self._table.field_names) else None

    def _unchanged(self, key: Item, item: Item | None) -> Action:
        reader = item and self._recognizer.recognize(item)
        fields = [*(deciding_fields(reader.entity) if reader else ()), *([self._table.ttl] if self._table.ttl else ())]
        return self._action("ConditionCheck", item, key, dict.fromkeys(fields), Key=key)

    def _action(self, kind: str, seen: Item | None, key: Item, fields: Iterable[str], **arguments: Any) -> Action:
        """On the condition that the item is as it was seen, in these fields."""
        expression = Expression()
        conditions = [expression.exists(key) if seen else expression.absent(key)]
        conditions += [expression.equals(field, seen.get(field)) for field in fields] if seen else []
        return Action(kind, expression.request(ConditionExpression=" AND ".join(conditions), **arguments))

    def _text(self, key: Item) -> str:
        return key_text(key, self._table.field_names)


def claims_summary(tally: Tally) -> str:
    claimed, released = tally.totals["claimed"], tally.totals["released"]
    return f" Wrote {counted(claimed, 'claim')} and deleted {released:,}." if claimed or released else ""
