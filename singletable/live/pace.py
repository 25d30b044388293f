"""Decides when a request is sent: holds many threads to one rate, and waits out throttling."""

import random
import threading
from time import monotonic
from typing import Any

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 10.0
_DOUBLINGS = 8
_PASSING = frozenset(
    {
        "LimitExceededException",
        "ProvisionedThroughputExceededException",
        "ReplicatedWriteConflictException",
        "RequestLimitExceeded",
        "ThrottlingException",
        "TransactionConflictException",
        "TransactionInProgressException",
    }
)
_TOO_MANY_REQUESTS, _SERVER_ERROR = 429, 500
_REFUSALS = 20
"""About a minute of pauses."""
_SILENCES = 10
_FIRST_SILENCES = 3
"""An endpoint that has never answered is more likely wrong than busy."""


class Stopped(Exception):
    """The signal to a worker that the run is ending, so that it leaves its page unrecorded."""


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


class Retries:
    """A retry policy. Failures count only while no other request gets through: a slow table is not a stuck one.

    botocore's own retries share a quota, which a table that stays throttled soon uses up.
    """

    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self._answers = 0

    def after_attempt(self, response: Any, attempts: int, request_dict: dict[str, Any], **_: Any) -> float | None:
        """Handles botocore's `needs-retry`: seconds until the next attempt, or None. No `response` is no answer."""
        if response is None:
            limit = _SILENCES if self._answers else _FIRST_SILENCES
        elif _will_pass(*response):
            limit = _REFUSALS
        else:
            self._answers += 1
            return None
        context, answers = request_dict["context"], self._answers
        failures = context["failures"] + 1 if context.get("answers") == answers else 1
        context.update(answers=answers, failures=failures)
        if failures >= limit:
            return None
        # botocore's own sleep could not be cut short by Ctrl-C.
        self._pace.back_off(attempts)
        return 0.0


def _will_pass(http: Any, reply: dict[str, Any]) -> bool:
    is_busy = http.status_code == _TOO_MANY_REQUESTS or http.status_code >= _SERVER_ERROR
    return is_busy or reply.get("Error", {}).get("Code") in _PASSING
