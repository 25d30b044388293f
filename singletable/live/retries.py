"""Decides whether a failed request is sent again.

botocore's own retries share a quota, which a table that stays throttled soon uses up.
"""

from typing import Any

from singletable.live.pace import Pace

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


class Retries:
    """A retry policy. Failures count only while no other request gets through: a slow table is not a stuck one."""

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
