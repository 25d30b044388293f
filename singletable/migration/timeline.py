"""Puts the phases of a migration into as few deployments as are safe.

A deployment is not atomic, so each phase waits until the code one step behind has done the phase before it: a backfill
until every writer writes the new keys, the old keys' end until no reader is left, their removal until no writer is.
"""

from typing import NamedTuple

from singletable.base.wording import listed
from singletable.migration.transition import Transition
from singletable.model.lock import Step


class Timeline(NamedTuple):
    """The step at which each phase happens, or 0. New keys are written, and GSIs created one by one, from step 1."""

    backfill: int
    switch: int
    stop: int
    clean: int
    first_drop: int
    length: int

    @staticmethod
    def of(transition: Transition) -> "Timeline":
        creates = len(transition.creates)
        # A library's writers and readers do not follow the lock, so neither needs a deployment of its own.
        backfill = max(2 if transition.stages_items else 1, creates) if transition.backfills else 0
        switch = max(creates, backfill) + 1 if transition.waiting else 0
        deployed_switch = switch if transition.stages_items else 0
        stop = max(switch, 1) + 1 if transition.retiring else 0
        clean = max(stop, 1) + 1 if transition.retiring or transition.removed else 0
        before_drops = max(creates, backfill, deployed_switch, clean)
        first_drop = max(before_drops, 1) + 1 if transition.drops else 0
        length = first_drop + len(transition.drops) - 1 if first_drop else before_drops
        return Timeline(backfill, switch, stop, clean, first_drop, length)


def describe_steps(transition: Transition, timeline: Timeline, causes: tuple[str, ...]) -> tuple[Step, ...]:
    return tuple(_step(transition, timeline, number, causes) for number in range(1, timeline.length + 1))


def _step(transition: Transition, timeline: Timeline, number: int, causes: tuple[str, ...]) -> Step:
    creates = transition.creates[number - 1].name if number <= len(transition.creates) else None
    dropping = timeline.first_drop and number >= timeline.first_drop
    drops = transition.drops[number - timeline.first_drop].name if dropping else None
    backfills = transition.backfills if number == timeline.backfill else ()
    cleans = tuple(sorted(transition.retiring + transition.removed)) if number == timeline.clean else ()
    actions = [
        f"create {creates}" if creates else "",
        *(_first_actions(transition) if number == 1 else ()),
        f"backfill {listed(backfills)}" if backfills else "",
        f"switch on {listed(sorted(transition.waiting))}" if number == timeline.switch else "",
        f"stop writing the old keys of {listed(transition.retiring)}" if number == timeline.stop else "",
        f"remove the old keys from {listed(transition.retiring)} items" if cleans and transition.retiring else "",
        f"delete the remaining {listed(transition.removed)} items" if cleans and transition.removed else "",
        f"drop {drops}" if drops else "",
    ]
    description = "; ".join(filter(None, actions)) or f"stop reading {listed([one.name for one in transition.drops])}"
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
        "enforce the new types of": [name for name, change in entities.items() if change.tightened],
        "stop reading the old keys of": left,
        "stop writing": list(transition.removed),
    }
    return [f"{action} {listed(names)}" for action, names in actions.items() if names]
