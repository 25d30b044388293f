"""Counts faults by entity and cause. Its size depends on the schema, never on the table."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from singletable.rules.data import duplicate_value
from singletable.rules.data.faulty_items import Cause

_EXAMPLES = 3
_MORE_EXAMPLES = {duplicate_value.RULE.id: 1000}
"""These are settled by hand, one by one."""


class Fault(NamedTuple):
    """One way in which items are wrong. `entity` is empty for an item that matches none."""

    rule: str
    entity: str
    cause: Cause


@dataclass
class Tally:
    """Counts of items: `totals` by name, such as "read", and `faults`, each with a few `examples`."""

    totals: Counter[str] = field(default_factory=Counter)
    faults: Counter[Fault] = field(default_factory=Counter)
    examples: dict[Fault, list[str]] = field(default_factory=dict)

    def record(self, fault: Fault, example: str) -> None:
        self._add(fault, 1, [example])

    def merge(self, other: "Tally") -> None:
        self.totals.update(other.totals)
        for fault, count in other.faults.items():
            self._add(fault, count, other.examples[fault])

    def _add(self, fault: Fault, count: int, keys: list[str]) -> None:
        self.faults[fault] += count
        # The least keys, so that the report does not depend on which thread came first.
        most = _MORE_EXAMPLES.get(fault.rule, _EXAMPLES)
        self.examples[fault] = sorted([*self.examples.get(fault, ()), *keys])[:most]


Progress = Callable[[Tally], None]
"""Is given the running tally after each page."""
