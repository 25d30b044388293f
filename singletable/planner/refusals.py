"""Why a pattern gets no key."""

from typing import Literal, NamedTuple

from singletable.model.access_pattern import AccessPattern


class Refusal(NamedTuple):
    """A pattern for which the planner can make no key at all, and why. The rules turn it into a finding."""

    pattern: AccessPattern
    message: str
    help: str
    rule: Literal["unserved-pattern", "sort-order"] = "unserved-pattern"
