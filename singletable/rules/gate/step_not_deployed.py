from singletable.base.findings import Finding, Findings, Rule
from singletable.guard.record import Record
from singletable.model.lock import Lock
from singletable.model.revision import REVISION_TAG, STEP_TAG
from singletable.tables.observed import ObservedTable

RULE = Rule(
    "step-not-deployed",
    "error",
    when="a table is tagged with another revision or step than the lock's, its GSIs are not the step's, or older code "
    "keeps writing to it",
    why="Each step is safe only once it runs everywhere. A backfill under older writers is erased by them, a clean-up "
    "removes keys that they read, and a query fails on a GSI that is still being built.",
    remedy="Deploy the step to this environment, or use the lock that is deployed there. If you deploy by hand, set "
    "the tags that `export create-table` prints once the step's code is running.",
)


def check_tag(lock: Lock, observed: ObservedTable) -> Findings:
    deployed, wanted = (observed.tags or {}).get(REVISION_TAG), lock.revision.id
    if deployed not in (None, wanted):
        yield RULE.finding(
            f"{observed.label} is at revision {deployed}, and the lock at {wanted}",
            help="deploy this lock first, or use the commit that is deployed; if you deploy by hand and this lock is "
            f"running, set the table's tag {REVISION_TAG} to {wanted}",
        )
    # Two steps can have one revision. The constructs never write 0, so that is a table without the tag.
    elif (lock.migration or not deployed) and observed.step and observed.step != lock.step:
        behind = observed.step < lock.step
        yield RULE.finding(
            f"{observed.label} is at step {observed.step}, {'behind' if behind else 'ahead of'} the lock's {lock.step}",
            help=f"deploy each step up to {lock.step} first; if you deploy by hand and it is running, set the table's "
            f"tag {STEP_TAG} to {lock.step}"
            if behind
            else "this lock is out of date: use the one that was deployed",
        )


def check_present(lock: Lock, observed: ObservedTable) -> Findings:
    for index in lock.layout.table.indexes:
        if (found := observed.index_named(index.name)) is None or found.state == "DELETING":
            yield absent(observed.label, index.name)


def absent(place: str, index: str) -> Finding:
    return RULE.finding(f"{place} lacks {index}, which the lock has", help="deploy each step in turn to it")


def check_unread(lock: Lock, observed: ObservedTable, record: Record | None) -> Findings:
    """For a table without tags, before old keys are removed: is there a sign that its code still reads them?"""
    if lock.migration is None or not lock.migration.current.cleans:
        return
    yield from _check_dropped(lock, observed)
    if record is None:
        return
    revision = lock.revision
    for name, own in revision.counterparts(record.revision).items():
        if not record.revision.entities[own].read_keys <= revision.entities[name].written.keys():
            yield RULE.finding(
                f"{observed.label} has no tag, and by its record the old keys of {name} may still be read",
                help=f"deploy each step in turn; once this one is running, tag it {REVISION_TAG}={revision.id}",
            )


def older_writers(table: str, passes: int) -> Finding:
    return RULE.finding(
        f"each of {passes} passes over {table} found more items to repair, so older code still writes to it",
        help="deploy this lock to every writer of the table, and run the command again",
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
    yield from _check_dropped(lock, observed)
    for index in observed.indexes:
        if not index.ready and lock.layout.table.index_named(index.name):
            yield RULE.finding(
                f"{index.name} of {observed.label} is {index.state}, so it cannot be queried",
                help=f"wait until {index.name} is ACTIVE; on a large table that takes hours",
            )


def _check_dropped(lock: Lock, observed: ObservedTable) -> Findings:
    for index in observed.indexes:
        if index.name in lock.dropped and not lock.layout.table.index_named(index.name):
            advice = "wait until it is gone" if index.state == "DELETING" else "deploy the step that drops it"
            yield RULE.finding(f"{observed.label} still has {index.name}, which the migration drops", help=advice)
