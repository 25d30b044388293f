"""Runs logic that is written once, as a generator of requests, with a blocking client or an asynchronous one."""

import time
from collections.abc import Generator
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

ATTEMPTS = 30
_FIRST_PAUSE, _LONGEST_PAUSE = 0.005, 0.25


class Call(NamedTuple):
    """A request of the low-level client. The generator is sent its response, or thrown its error."""

    method: str
    arguments: dict[str, Any]


class Pause(NamedTuple):
    """A wait before a retry."""

    attempt: int

    def seconds(self) -> float:
        from random import SystemRandom  # Writers that share a seed must not wait in step.

        return SystemRandom().uniform(0, min(_LONGEST_PAUSE, _FIRST_PAUSE * 2**self.attempt))


Steps = Generator[Call | Pause, Any, T]


def run(client: Any, steps: Steps[T]) -> T:
    outcome: Any = None
    while True:
        try:
            step = steps.throw(outcome) if isinstance(outcome, Exception) else steps.send(outcome)
        except StopIteration as stop:
            result: T = stop.value
            return result
        if isinstance(step, Pause):
            outcome = None
            time.sleep(step.seconds())
            continue
        try:
            outcome = getattr(client, step.method)(**step.arguments)
        except Exception as error:
            outcome = error


async def run_async(client: Any, steps: Steps[T]) -> T:
    from asyncio import sleep

    outcome: Any = None
    while True:
        try:
            step = steps.throw(outcome) if isinstance(outcome, Exception) else steps.send(outcome)
        except StopIteration as stop:
            result: T = stop.value
            return result
        try:
            outcome = await (
                getattr(client, step.method)(**step.arguments) if isinstance(step, Call) else sleep(step.seconds())
            )
        except Exception as error:
            outcome = error
