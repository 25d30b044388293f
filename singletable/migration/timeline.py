"""Puts the phases of a migration into as few deployments as are safe: expand, switch and contract.

A deployment is not atomic, so each phase waits until the code one step behind has done the phase before it. A backfill
and a cleaning need no deployment of their own, because `migrate run` lets that code drain first.
"""

from collections.abc import Sequence
from typing import NamedTuple

from singletable.base.wording import listed
from singletable.migration.transition import Transition
from singletable.model.lock import Step


class Timeline(NamedTuple):
    """The step at which each phase happens, or 0. New keys are written, and GSIs created one by one, from step 1."""

    backfill: int
    switch: int
    contract: int
    length: int

    @staticmethod
    def of(transition: Transition) -> "Timeline":
        creates = len(transition.creates)
        backfill = max(1, creates) if transition.backfills else 0
        switch = max(creates, backfill) + 1 if transition.waiting or transition.claiming else 0
        # A library's readers do not follow the lock, so their switch needs no deployment of its own.
        before_contract = max(creates, backfill, switch if transition.stages_items else 0)
        if not (transition.retiring or transition.removed or transition.drops):
            return Timeline(backfill, switch, 0, before_contract)
        # What an abandoned migration brought and never read can go at once.
        is_unread = transition.backs_out and not transition.reads_what_goes
        contract = max(before_contract, 0 if is_unread else 1) + 1
        return Timeline(backfill, switch, contract, contract + max(len(transition.drops) - 1, 0))

    def drops_by(self, step: int) -> int:
        """How many GSIs are gone once the step is deployed, at most."""
        return max(0, step - self.contract + 1) if self.contract else 0


def describe_step(transition: Transition, timeline: Timeline, number: int, causes: tuple[str, ...]) -> Step:
    switches, contracts = number == timeline.switch, number == timeline.contract
    creates = [index.name for index in transition.creates[number - 1 : number]]
    drops = [index.name for index in transition.drops[timeline.drops_by(number - 1) : timeline.drops_by(number)]]
    backfills = transition.backfills if number == timeline.backfill else ()
    retiring, removed = (transition.retiring, transition.removed) if contracts else ((), ())
    actions: dict[str, Sequence[str]] = {
        "create {}": creates,
        **(_first_actions(transition) if number == 1 and not contracts and transition.stages_items else {}),
        "backfill {}": backfills,
        "switch on {}": sorted(transition.waiting) if switches else (),
        "rely on the unique values of {}": transition.claiming if switches else (),
        "stop writing the old keys of {}": retiring,
        "drop {}": drops,
        "remove the old keys from the items": retiring,
        "delete the remaining {} items": removed,
    }
    description = "; ".join(action.format(listed(names)) for action, names in actions.items() if names)
    unread = listed([index.name for index in transition.drops]) or "the old keys"
    return Step(
        description or f"stop reading {unread}",
        creates[0] if creates else None,
        drops[0] if drops else None,
        backfills,
        tuple(sorted(retiring + removed)),
        causes,
    )


def _first_actions(transition: Transition) -> dict[str, Sequence[str]]:
    entities, reads = transition.entities, transition.new.access_paths
    left = [
        name
        for name, access in transition.old.access_paths.items()
        if access.index and name not in transition.waiting and (name not in reads or reads[name].index != access.index)
    ]
    return {
        "write the new keys of {}": [name for name, change in entities.items() if change.added],
        "claim the unique values of {}": transition.claiming,
        "stop relying on the old unique values of {}": [
            name for name, change in entities.items() if change.dropped_claims and not change.added_claims
        ],
        "enforce the new types of {}": [name for name, change in entities.items() if change.tightened],
        "stop reading the old keys of {}": left,
        "stop writing {}": transition.removed,
    }
