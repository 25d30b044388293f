"""Why a pattern gets no key."""

from typing import Literal, NamedTuple

from singletable.model.question import Question


class Refusal(NamedTuple):
    """A pattern for which the planner can make no key at all, and why. The rules turn it into a finding."""

    question: Question
    message: str
    help: str
    rule: Literal["unserved-pattern", "sort-order"] = "unserved-pattern"
