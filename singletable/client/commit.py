"""Sends writes, alone or as a transaction, and plans them again from what a failed condition shows."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from singletable.client.claims import Claims
from singletable.client.entities import KeyId
from singletable.client.errors import ConflictError, Error, UnknownOutcomeError
from singletable.client.reads import read_item
from singletable.client.receipts import Receipt
from singletable.client.steps import ATTEMPTS, Call, Pause, Steps
from singletable.client.wire import Action, Wire
from singletable.client.writes import PlannedWrite, Write

_MAX_ACTIONS = 100
_METHODS = {"Put": "put_item", "Update": "update_item", "Delete": "delete_item"}
_FAILED = "ConditionalCheckFailed"
_PASSING = {None, "None", "TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded"}


class Refusal(NamedTuple):
    """The actions whose conditions failed, by position, each with its item if DynamoDB sent that back."""

    failed: dict[int, Wire | None]
    was_resent: bool


def write(table: str, operation: Write) -> Steps[Any]:
    return operation.result((yield from _Commit(table, [operation]).steps()))


def transact(table: str, operations: Sequence[Write]) -> Steps[None]:
    positions: dict[KeyId, int] = {}
    for position, one in enumerate(operations):
        if (first := positions.setdefault(one.entity.entities.key_of(one.key), position)) != position:
            raise ValueError(
                f"operations {first + 1} and {position + 1} are on the same {one.entity.name}, "
                "and a transaction may touch an item only once"
            )
        one.position = position, len(operations)
    _check_size(len(operations))
    if operations:
        yield from _Commit(table, operations).steps()


class _Commit:
    """The attempts to apply some writes together."""

    def __init__(self, table: str, writes: Sequence[Write]) -> None:
        self._table, self._writes = table, writes
        self._is_transaction = writes[0].position is not None
        self._was_resent = False
        """Whether the SDK has sent a request twice, and nothing has yet shown what the first one did."""
        self._may_be_in_flight = False
        """Whether the first of such a pair may still arrive, so that the writes must keep their receipts."""

    @cached_property
    def _claims(self) -> Claims:
        return Claims(self._table, self._writes)

    def steps(self) -> Steps[Mapping[str, Any]]:
        for attempt in range(ATTEMPTS):
            if (response := (yield from self._attempt(attempt))) is not None:
                return response
        if self._was_resent:
            raise _unknown_outcome(self._writes[0])
        name = self._writes[0].entity.name
        what = "the transaction" if self._is_transaction else f"{name}.{self._writes[0].verb}"
        raise ConflictError(f"{what} met other writers or throttling in all of {ATTEMPTS} attempts", name)

    def _attempt(self, attempt: int) -> Steps[Mapping[str, Any] | None]:
        if attempt > 1:
            yield from self._plans()  # What was seen may rule the write out, which needs no wait.
            yield Pause(attempt - 2)
            if (yield from self._finds_applied({one: None for one in self._writes if one.has_read})):
                return {}
        plans = yield from self._plans()
        own = [(one, plan.action) for one, plan in zip(self._writes, plans, strict=True) if plan.action]
        claims = list(self._claims.actions(plans)) if any(plan.takes or plan.releases for plan in plans) else []
        outcome = yield from self._send([action for _, action in own] + [claim.action for claim in claims])
        if not isinstance(outcome, Refusal):
            return outcome
        failed = {own[position][0]: item for position, item in outcome.failed.items() if position < len(own)}
        self._was_resent |= outcome.was_resent
        self._may_be_in_flight |= outcome.was_resent
        if failed:
            return {} if (yield from self._finds_applied(failed)) else None
        for position, item in outcome.failed.items():
            yield from self._claims.learn(claims[position - len(own)], item)
        return None

    def _finds_applied(self, items: Mapping[Write, Wire | None]) -> Steps[bool]:
        """Whether a request whose response was lost has done the writes. An item that is not given is read."""
        for one, item in items.items():
            one.see(item or (yield from read_item(self._table, one.key)))
        if any(one.leaves_proof for one in self._writes):
            if any(one.leaves_proof and one.was_applied() for one in items):
                return True
        elif self._was_resent and items and all(one.was_applied() for one in items):
            return True
        if self._was_resent:
            receipts = {one: one.receipt.may_be_forgotten(one.seen or {}) for one in items if one.receipt}
            if receipts and all(receipts.values()):
                raise _unknown_outcome(next(iter(receipts)))
            self._was_resent = not items
        for one in items:
            if one.receipt and not one.receipt.is_on(one.seen or {}) and not self._may_be_in_flight:
                one.receipt = Receipt()  # A busy item would soon refuse the old one.
        return False

    def _plans(self) -> Steps[list[PlannedWrite]]:
        plans = []
        for one in self._writes:
            try:
                while (plan := one.plan()) is None:
                    one.see((yield from read_item(self._table, one.key)))
            except (Error, ValueError) as error:
                raise one.located(error) from None
            plans.append(plan)
        return plans

    def _send(self, actions: list[Action]) -> Steps[Mapping[str, Any] | Refusal]:
        if not actions:
            return {}
        _check_size(len(actions))
        common = {"TableName": self._table, "ReturnValuesOnConditionCheckFailure": "ALL_OLD"}
        # A transaction of one action is still sent as one, since DynamoDB applies it only once.
        if len(actions) > 1 or self._is_transaction:
            call = Call("transact_write_items", {"TransactItems": [{kind: own | common} for kind, own in actions]})
        else:
            returns = {"ReturnValues": "ALL_NEW"} if self._writes[0].verb == "update" else {}
            call = Call(_METHODS[actions[0].kind], actions[0].arguments | common | returns)
        try:
            response: Mapping[str, Any] = yield call
        except Exception as error:
            if (refusal := _refusal(error)) is None:
                raise
            return refusal
        return response


def _unknown_outcome(one: Write) -> Exception:
    name = one.entity.name
    message = f"{name}.{one.verb} may or may not have been applied: a response was lost, and other writes followed"
    return one.located(UnknownOutcomeError(message, name))


def _refusal(error: Exception) -> Refusal | None:
    """None for an error that another attempt would not mend."""
    response = getattr(error, "response", None)
    if not isinstance(response, dict):
        return None
    code = response.get("Error", {}).get("Code")
    was_resent = bool(response.get("ResponseMetadata", {}).get("RetryAttempts"))
    if code == "TransactionConflictException":
        return Refusal({}, was_resent)
    if code == f"{_FAILED}Exception":
        return Refusal({0: response.get("Item")}, was_resent)
    reasons = response.get("CancellationReasons") if code == "TransactionCanceledException" else None
    if not reasons:
        return None
    failed = {position: reason.get("Item") for position, reason in enumerate(reasons) if reason.get("Code") == _FAILED}
    return Refusal(failed, was_resent) if failed or all(one.get("Code") in _PASSING for one in reasons) else None


def _check_size(actions: int) -> None:
    if actions > _MAX_ACTIONS:
        raise ValueError(
            f"the transaction would touch {actions} items, with the claims on unique values, "
            f"and DynamoDB's limit is {_MAX_ACTIONS}"
        )
