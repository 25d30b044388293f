"""Holds many threads to one rate, and waits out throttling."""

import random
import threading
from time import monotonic

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 10.0
_DOUBLINGS = 8


class Stopped(Exception):
    """Raised in a worker when the run is ending, so that it leaves its page unrecorded."""


class Pace:
    """A rate limiter: `rate` items a second over all threads, or no cap. Every wait ends at once on `stop`."""

    def __init__(self, rate: float | None = None) -> None:
        self.rate = rate
        self._next_turn = 0.0
        self._mutex = threading.Lock()
        self._stopping = threading.Event()

    def stop(self) -> None:
        self._stopping.set()

    def check(self) -> None:
        if self._stopping.is_set():
            raise Stopped

    def take_turn(self) -> None:
        """Turns that were not used are not saved up, so there is no burst after a pause."""
        if self.rate is not None:
            with self._mutex:
                now = monotonic()
                turn = max(self._next_turn, now)
                self._next_turn = turn + 1 / self.rate
            self._stopping.wait(turn - now)
        self.check()

    def back_off(self, attempt: int) -> None:
        self.wait(random.uniform(0, min(_LONGEST_PAUSE, _FIRST_PAUSE * 2 ** min(attempt, _DOUBLINGS))))

    def wait(self, seconds: float) -> None:
        self._stopping.wait(seconds)
        self.check()
