"""Receipts: what lets a write apply once, although the SDK sends it again when a response is lost.

`RECEIPTS` is a list. Its first element is the highest id that it has forgotten, and each other is the id of a write,
with what that added, as in `ID views=1`. A write is refused if its id is in the list, or not above the first element.
Ids start with the time so that new ones are seldom refused, but a wrong clock only costs another request.
"""

import os
import time
from binascii import a2b_base64, b2a_base64
from collections.abc import Mapping
from decimal import Decimal
from itertools import dropwhile
from typing import Any

from singletable.keys.expression import Append, Expression, Increment
from singletable.keys.numbers import exact_sum
from singletable.keys.rendering import Item
from singletable.model.bookkeeping import RECEIPTS, TOTAL

MOST, KEPT = 32, 20
# A quiet item is trimmed sooner, of the receipts that no SDK would still send.
_MOST_IF_QUIET, _QUIET_MILLISECONDS = 12, 15 * 60 * 1000
_NOTHING_FORGOTTEN = "+"
_AFTER_A_GAP = " !"
"""Ends the receipt of an add to a counter that a write without a receipt had changed."""

_ID_LENGTH, _RANDOM_BITS = 12, 30
_BASE_64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_IN_ORDER = bytes(sorted(_BASE_64))
_SORTING, _UNSORTING = bytes.maketrans(_BASE_64, _IN_ORDER), bytes.maketrans(_IN_ORDER, _BASE_64)


class Receipt:
    """One write's receipt. Each method's `item` is the one that was last seen, or empty."""

    def __init__(self) -> None:
        self._id = _new_id(_now())

    def is_on(self, item: Item) -> bool:
        return self._later(item) is not None

    def may_be_forgotten(self, item: Item) -> bool:
        return self._id <= _receipts(item)[0] and not self.is_on(item)

    def leave(self, item: Item, counters: Mapping[str, Increment], expression: Expression) -> tuple[Item, list[str]]:
        """The changes that leave it, and their conditions. The write must not have been applied and forgotten."""
        receipts = _receipts(item)
        self._renew(item)
        own = "".join([self._id, *(f" {_label(field)}={one.amount}" for field, one in counters.items())])
        changes: Item = {TOTAL + field: one._replace(of=field) for field, one in counters.items()}
        name, conditions = expression.name(RECEIPTS), []
        # An earlier attempt may still be on its way, with the other spelling.
        spellings = [own, own + _AFTER_A_GAP] if counters else [own]
        if any(item.get(TOTAL + field, item.get(field)) != item.get(field) for field in counters):
            own += _AFTER_A_GAP
        else:
            for field in counters:
                total = expression.name(TOTAL + field)
                conditions.append(f"(attribute_not_exists({total}) OR {total} = {expression.name(field)})")
        stale = _stale()
        is_full = len(receipts) > MOST or (len(receipts) > _MOST_IF_QUIET and receipts[_MOST_IF_QUIET // 2] < stale)
        if is_full and not self.is_on(item):
            return changes | {RECEIPTS: [*_trimmed(receipts), own]}, [*conditions, none_since(item, expression)]
        is_new = [f"NOT contains({name}, {expression.value(one)})" for one in spellings]
        is_busy = f"{name}[{_MOST_IF_QUIET // 2}] >= {expression.value(stale)}"
        has_room = (
            f"attribute_not_exists({name}[{MOST}]) AND (attribute_not_exists({name}[{_MOST_IF_QUIET}]) OR {is_busy})"
        )
        tests = " AND ".join([*is_new, f"{name}[0] < {expression.value(self._id)}", has_room])
        conditions.append(f"(attribute_not_exists({name}) OR {tests})")
        return changes | {RECEIPTS: Append([own], [_NOTHING_FORGOTTEN])}, conditions

    def after(self, item: Item) -> Item:
        """The item's receipts with this one, for a write that replaces an item which has not changed."""
        self._renew(item)
        return {RECEIPTS: [*_trimmed(_receipts(item)), self._id]}

    def total(self, item: Item, field: str) -> Any:
        """The counter as this write left it, or None if a write without a receipt has hidden that."""
        total, label = item.get(TOTAL + field), _label(field)
        for receipt in self._later(item) or ():
            amounts = {own: amount for own, _, amount in (word.rpartition("=") for word in receipt.split(" "))}
            if label in amounts:
                if total is None or receipt.endswith(_AFTER_A_GAP):
                    return None
                total = exact_sum(total, Decimal(amounts[label]).copy_negate())
        return total

    def _renew(self, item: Item) -> None:
        if self.may_be_forgotten(item):
            self._id = _new_id(max(_now(), _time_of(max(_receipts(item))) + 1))

    def _later(self, item: Item) -> list[str] | None:
        receipts = _receipts(item)[1:]
        return next((receipts[n + 1 :] for n, one in enumerate(receipts) if one.startswith(self._id)), None)


def none_since(item: Item, expression: Expression) -> str:
    """The condition that no write has left a receipt since the item was read."""
    name = expression.name(RECEIPTS)
    if not (receipts := item.get(RECEIPTS)):
        return f"attribute_not_exists({name})"
    last = len(receipts) - 1
    return f"{name}[{last}] = {expression.value(receipts[last])} AND attribute_not_exists({name}[{last + 1}])"


def _receipts(item: Item) -> list[str]:
    return item.get(RECEIPTS) or [_NOTHING_FORGOTTEN]


def _trimmed(receipts: list[str]) -> list[str]:
    stale = _stale()
    kept = list(dropwhile(lambda one: one < stale, receipts[1:][-KEPT:]))
    return [max(receipts[: len(receipts) - len(kept)])[:_ID_LENGTH], *kept]


def _stale() -> str:
    return _text(max(0, _now() - _QUIET_MILLISECONDS) << _RANDOM_BITS)


def _label(field: str) -> str:
    return field.replace("%", "%25").replace(" ", "%20")


def _now() -> int:
    return int(time.time() * 1000)


def _new_id(milliseconds: int) -> str:
    return _text(milliseconds << _RANDOM_BITS | int.from_bytes(os.urandom(4)) >> 32 - _RANDOM_BITS)


def _text(number: int) -> str:
    return b2a_base64(number.to_bytes(9), newline=False).translate(_SORTING).decode()


def _time_of(receipt: str) -> int:
    return int.from_bytes(a2b_base64(receipt[:_ID_LENGTH].encode().translate(_UNSORTING))) >> _RANDOM_BITS
