"""Tells which revision is deployed on a table, from its tags and its record."""

from collections.abc import Iterator, Mapping

from singletable.guard.record import Record
from singletable.guard.verdict import RUN, Refusal
from singletable.model.revision import REVISION_TAG, STEP_TAG, LockSummary, Revision


def place(
    lock: LockSummary, tags: Mapping[str, str], record: Record | None, indexes: Mapping[str, str]
) -> Revision | None:
    """`indexes` are the table's own. Of a revision that is known only by what it reads, nothing else is assumed."""
    tag = tags.get(REVISION_TAG)
    if tag is None:
        return record.revision if record else None
    candidates = (*([record.revision] if record else ()), lock.revision, *lock.known)
    if exact := next((one for one in candidates if one.id == tag), None):
        return exact
    for candidate in candidates:
        if candidate.id.partition("-")[0] == tag.partition("-")[0]:
            reader = candidate.reading_only()
            as_found = reader._replace(indexes=indexes)
            return as_found if as_found.id.rpartition("-")[2] == tag.rpartition("-")[2] else reader
    return None


def unplaced(lock: LockSummary, tags: Mapping[str, str]) -> Iterator[Refusal]:
    """Judges a table that `place` could not. One from before revisions were tagged may pass by its step."""
    if REVISION_TAG in tags:
        message = f"the table is at revision {tags[REVISION_TAG]}, which this lock does not know"
        help = f"restore or merge the lock that was deployed, then run `singletable lock`; to roll back, first {RUN}"
        yield Refusal("wrong-lock", message, help)
        return
    step = tags.get(STEP_TAG, "0")
    if lock.step is None or not step.isdecimal():
        message = f"the table has neither a `{REVISION_TAG}` tag nor a record, so its keys are not known"
        help = f"if it was restored or is deployed without tags, {RUN}; if it is older than its lock, `lock --adopt` it"
        yield Refusal("wrong-lock", message, help)
    elif int(step) > lock.step:
        message = f"the table is at step {step}, ahead of the lock's step {lock.step}"
        yield Refusal("step-skipped", message, f"merge the lock that was deployed, with step {step} or later")
    elif int(step) < lock.step - 1:
        message = f"the table is at step {step} and the lock at step {lock.step}"
        help = f"first deploy the commit whose lock has step {int(step) + 1}; if the table was restored, {RUN}"
        yield Refusal("step-skipped", message, help)
