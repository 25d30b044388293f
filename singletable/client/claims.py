"""The actions on claims that go into a transaction with some writes, and what to do when one of them fails."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from singletable.client.entities import KeyId
from singletable.client.errors import UniqueError
from singletable.client.reads import read_item
from singletable.client.steps import Steps
from singletable.client.wire import Action, PlainView, Wire, plain_item, wire_item, wire_request
from singletable.client.writes import PlannedWrite, Write
from singletable.keys.claims import claim_item, claim_keys, deciding_fields
from singletable.keys.expression import Expression
from singletable.keys.rendering import Item
from singletable.model.bookkeeping import OWNER
from singletable.model.layout import Claim


class ClaimAction(NamedTuple):
    """An action on the claim at `key`, or a check on its former owner. `taker` is the write that takes it, if any."""

    action: Action
    name: str
    key: Item
    taker: Write | None
    is_on_claim: bool = True


class _ChangedClaim(NamedTuple):
    """A claim, with the writes that take it or give it up."""

    name: str
    key: Item
    writes: list[Write]


class Claims:
    """A planner of one commit's actions on claims. It remembers what each failed attempt has shown."""

    def __init__(self, table: str, writes: Sequence[Write]) -> None:
        self._table, self._entities, self._writes = table, writes[0].entity.entities, writes
        self._lapsed: dict[KeyId, tuple[Item, Action | None]] = {}
        """Each claim's owner that no longer has the value, and the check that this stays so."""
        self._not_ours: set[KeyId] = set()

    def actions(self, plans: Sequence[PlannedWrite]) -> Iterator[ClaimAction]:
        """One action for each claim, since a transaction may not touch an item twice."""
        key_of = self._entities.key_of
        releases: dict[KeyId, _ChangedClaim] = {}
        takes: dict[KeyId, _ChangedClaim] = {}
        for write, plan in zip(self._writes, plans, strict=True):
            for name, key in plan.releases.items():
                releases.setdefault(key_of(key), _ChangedClaim(name, key, [])).writes.append(write)
            for name, key in plan.takes.items():
                if takes.setdefault(key_of(key), _ChangedClaim(name, key, [write])).writes[0] is not write:
                    raise _taken(write, name) from None
        checked = set()
        for claim, taken in takes.items():
            name, key, write = taken.name, taken.key, taken.writes[0]
            owners = [one.key for one in (write, *(releases.pop(claim).writes if claim in releases else ()))]
            if claim in self._lapsed:
                owner, check = self._lapsed[claim]
                owners.append(owner)
                if check is None and self._still_has(owner, key, plans):
                    raise _taken(write, name) from None
                if check and key_of(owner) not in checked:
                    checked.add(key_of(owner))
                    yield ClaimAction(check, name, key, write, is_on_claim=False)
            put = _if_owned("Put", key, owners, Item=wire_item(claim_item(key, write.key)))
            yield ClaimAction(put, name, key, write)
        for claim, released in releases.items():
            key, owners = released.key, [one.key for one in released.writes]
            is_ours = claim not in self._not_ours
            action = _if_owned("Delete", key, owners, Key=key) if is_ours else _unless_owned(key, owners)
            yield ClaimAction(action, released.name, key, None)

    def _still_has(self, owner: Item, key: Item, plans: Sequence[PlannedWrite]) -> bool:
        """Whether an owner that this commit also writes has the value. A later read may show that it got it back."""
        write, plan = next(pair for pair in zip(self._writes, plans, strict=True) if pair[0].key == owner)
        if write.seen is None or write.is_expired or key in plan.releases.values():
            return False
        return write.is_foreign or key in claim_keys(write.entity.reader, write.seen).values()

    def learn(self, failed: ClaimAction, item: Wire | None) -> Steps[None]:
        """Raises UniqueError if another item has the value. `item` failed the condition, if it came back."""
        claim = self._entities.key_of(failed.key)
        if failed.taker is None:
            self._not_ours ^= {claim}
            return
        if not failed.is_on_claim:
            self._lapsed.clear()
            return
        if (item := item or (yield from read_item(self._table, failed.key))) is None:
            return
        owner = PlainView(item).get(OWNER)
        if not isinstance(owner, dict) or owner.keys() != failed.key.keys():
            raise _taken(failed.taker, failed.name) from None
        stored = yield from read_item(self._table, owner)
        if owner == failed.taker.key:
            return
        if (fields := self._proof_of_lapse(stored, failed.key)) is None:
            raise _taken(failed.taker, failed.name) from None
        if write := next((write for write in self._writes if write.key == owner), None):
            write.see(stored)
            write.guards_claims = True
            self._lapsed[claim] = owner, None
        else:
            # One check stands for all of an owner's claims, so they must all rest on one read.
            check = _unchanged(owner, stored, fields)
            self._lapsed = {one: was for one, was in self._lapsed.items() if was[0] != owner or was[1] == check}
            self._lapsed[claim] = owner, check

    def _proof_of_lapse(self, owner: Wire | None, key: Item) -> list[str] | None:
        """The fields that show that the owner does not have the value, or None if it may have it."""
        if owner is None:
            return []
        if self._entities.is_expired(owner):
            return [self._entities.layout.table.ttl or ""]
        row = plain_item(owner)
        reader = self._entities.catalogue.recognizer.recognize(row)
        # Newer code may know an entity, or a claim of one, that this lock does not.
        if reader is None or not any(_may_spell(claim, key) for claim in reader.entity.stored.claims):
            return None
        return None if key in claim_keys(reader, row).values() else deciding_fields(reader.entity)


def _may_spell(claim: Claim, key: Item) -> bool:
    part = claim.key.partition[0]
    return str(key[part.field]).startswith(part.template.leading_literal)


def _taken(write: Write, name: str) -> Exception:
    entity = write.entity
    attributes = next(claim.attributes for claim in entity.prepared.stored.claims if claim.name == name)
    message = f"{entity.name}.{' with '.join(attributes)} must be unique, and another item has that value"
    return write.located(UniqueError(message, entity.name, attributes))


def _if_owned(kind: str, key: Item, owners: list[Item], **arguments: Any) -> Action:
    expression = Expression()
    condition = " OR ".join([expression.absent(key), *(expression.equals(OWNER, owner) for owner in owners)])
    return Action(kind, wire_request(expression.request(ConditionExpression=condition, **arguments)))


def _unless_owned(key: Item, owners: list[Item]) -> Action:
    expression = Expression()
    return _check(key, expression, [f"NOT {expression.equals(OWNER, owner)}" for owner in owners])


def _unchanged(key: Item, item: Wire | None, fields: list[str]) -> Action:
    expression = Expression()
    exists = expression.exists(key)
    if item is None:
        return _check(key, expression, [f"NOT {exists}"])
    return _check(key, expression, [exists, *(expression.equals(f, PlainView(item).get(f)) for f in fields)])


def _check(key: Item, expression: Expression, conditions: list[str]) -> Action:
    request = expression.request(Key=key, ConditionExpression=" AND ".join(conditions))
    return Action("ConditionCheck", wire_request(request))
