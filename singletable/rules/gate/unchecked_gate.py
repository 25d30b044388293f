from singletable.base.findings import Findings, Rule
from singletable.model.lock import Lock
from singletable.model.revision import REVISION_TAG
from singletable.tables.observed import ObservedTable

RULE = Rule(
    "unchecked-gate",
    "warning",
    when="a migration goes on without one of its checks, because of an option or because the table is not tagged",
    why="What was not checked is taken on your word. If it is untrue, readers miss items or queries fail.",
    remedy="Make sure by other means. A table that the constructs deploy is always tagged, so there a missing tag "
    "means that this lock is not deployed, or that the table was restored from a backup.",
)


def check_tag(lock: Lock, observed: ObservedTable) -> Findings:
    if lock.step and not (observed.step or REVISION_TAG in (observed.tags or ())):
        cause = "its tags could not be read" if observed.step is None else f"it has no {REVISION_TAG} tag"
        yield RULE.finding(
            f"the step of {observed.label} was not checked: {cause}",
            help="make sure that every writer and reader of this table runs with the current lock",
        )
