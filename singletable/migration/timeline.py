"""Puts the phases of a migration into as few deployments as are safe: expand, switch and contract.

A deployment is not atomic, so each phase waits until the code one step behind has done the phase before it. A backfill
and a cleaning need no deployment of their own, because `migrate run` lets that code drain first.
"""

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


def describe_steps(transition: Transition, timeline: Timeline, causes: tuple[str, ...]) -> tuple[Step, ...]:
    return tuple(_step(transition, timeline, number, causes) for number in range(1, timeline.length + 1))


def _step(transition: Transition, timeline: Timeline, number: int, causes: tuple[str, ...]) -> Step:
    creates = transition.creates[number - 1].name if number <= len(transition.creates) else None
    dropping = transition.drops[timeline.drops_by(number - 1) : timeline.drops_by(number)]
    drops = dropping[0].name if dropping else None
    backfills = transition.backfills if number == timeline.backfill else ()
    cleans = tuple(sorted(transition.retiring + transition.removed)) if number == timeline.contract else ()
    actions = [
        f"create {creates}" if creates else "",
        *(_first_actions(transition) if number == 1 != timeline.contract else ()),
        f"backfill {listed(backfills)}" if backfills else "",
        f"switch on {listed(sorted(transition.waiting))}" if number == timeline.switch and transition.waiting else "",
        f"rely on the unique values of {listed(transition.claiming)}"
        if number == timeline.switch and transition.claiming
        else "",
        f"stop writing the old keys of {listed(transition.retiring)}" if cleans and transition.retiring else "",
        f"drop {drops}" if drops else "",
        "remove the old keys from the items" if cleans and transition.retiring else "",
        f"delete the remaining {listed(transition.removed)} items" if cleans and transition.removed else "",
    ]
    unread = listed([one.name for one in transition.drops]) if transition.drops else "the old keys"
    description = "; ".join(filter(None, actions)) or f"stop reading {unread}"
    return Step(description, creates, drops, backfills, cleans, causes)


def _first_actions(transition: Transition) -> list[str]:
    if not transition.stages_items:
        return []
    entities, reads = transition.entities, transition.new.access_paths
    left = [
        name
        for name, access in transition.old.access_paths.items()
        if access.index and name not in transition.waiting and (name not in reads or reads[name].index != access.index)
    ]
    actions = {
        "write the new keys of": [name for name, change in entities.items() if change.added],
        "claim the unique values of": list(transition.claiming),
        "stop relying on the old unique values of": [
            name for name, change in entities.items() if change.dropped_claims and not change.added_claims
        ],
        "enforce the new types of": [name for name, change in entities.items() if change.tightened],
        "stop reading the old keys of": left,
        "stop writing": list(transition.removed),
    }
    return [f"{action} {listed(names)}" for action, names in actions.items() if names]
