from singletable.base.rule import Findings, Rule
from singletable.model.lock import STEP_TAG, Lock
from singletable.tables.observed import ObservedTable

RULE = Rule(
    "step-not-deployed",
    "error",
    when="a table's step tag is not the lock's, a GSI is not yet ACTIVE, or one that the step drops is still there",
    why="Each step is safe only once the one before it runs everywhere. A backfill under older writers is erased by "
    "them, and a query fails on a GSI that is still being built. `backfill` refuses a table at another "
    "step, and `migrate next` waits for the indexes too.",
    remedy="Deploy the step to this environment, and wait for its indexes. If you deploy by hand and the table has a "
    f"`{STEP_TAG}` tag, set the tag once the step's code is running.",
)


def check_tag(lock: Lock, observed: ObservedTable) -> Findings:
    # The constructs never write 0, so that is a table without the tag.
    if observed.step and observed.step != lock.step:
        behind = observed.step < lock.step
        yield RULE.finding(
            f"{observed.label} is at step {observed.step}, {'behind' if behind else 'ahead of'} the lock's {lock.step}",
            help=f"deploy each step up to {lock.step} first; if you deploy by hand and it is running, set the table's "
            f"tag {STEP_TAG} to {lock.step}"
            if behind
            else "this lock is out of date: use the one that was deployed",
        )


def check_earlier_steps(lock: Lock, observed: ObservedTable) -> Findings:
    """Where there is no tag, a GSI that is not there is the only sign of an environment that was left behind."""
    earlier = lock.migration.steps[: lock.migration.position - 1] if lock.migration else ()
    for number, step in enumerate(earlier, 1):
        if step.creates and lock.layout.table.index_named(step.creates) and not observed.index_named(step.creates):
            yield RULE.finding(
                f"{observed.label} lacks {step.creates}, so it has not had step {number} of the migration",
                help="deploy each step in turn to this environment",
            )


def check_indexes(lock: Lock, observed: ObservedTable) -> Findings:
    for index in observed.indexes:
        if index.name in lock.dropped and not lock.layout.table.index_named(index.name):
            advice = "wait until it is gone" if index.state == "DELETING" else "deploy the step that drops it"
            yield RULE.finding(f"{observed.label} still has {index.name}, which the migration drops", help=advice)
        elif not index.ready and lock.layout.table.index_named(index.name):
            yield RULE.finding(
                f"{index.name} of {observed.label} is {index.state}, so it cannot be queried",
                help=f"wait until {index.name} is ACTIVE; on a large table that takes hours",
            )
