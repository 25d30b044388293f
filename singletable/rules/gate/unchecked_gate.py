from singletable.base.rule import Findings, Rule
from singletable.model.lock import STEP_TAG, Lock
from singletable.tables.observed import ObservedTable

RULE = Rule(
    "unchecked-gate",
    "warning",
    when="a migration goes on without one of its checks, because of an option or because the table shows no step tag",
    why="What was not checked is taken on your word. If it is untrue, readers miss items or queries fail.",
    remedy="Make sure by other means. A table that the constructs deploy is tagged from its first migration on, so "
    "there a missing tag means that the migration's first step is not deployed.",
)


def check_tag(lock: Lock, observed: ObservedTable) -> Findings:
    if lock.step and not observed.step:
        cause = "its tags could not be read" if observed.step is None else f"it has no {STEP_TAG} tag"
        yield RULE.finding(
            f"the step of {observed.label} was not checked: {cause}",
            help="make sure that every writer and reader of this table runs with the current lock",
        )
