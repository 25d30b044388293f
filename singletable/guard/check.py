"""The guard: the one function that `preflight`, the CDK constructs and the Pulumi component call on a live table."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from singletable.guard.decision import TableState, decide
from singletable.guard.record import Record, RecordError, amend_record, read_record, table_identity
from singletable.guard.table_changes import index_changes, index_states, replacements
from singletable.guard.verdict import RUN, Refusal, Verdict
from singletable.model.revision import LockSummary, Revision, index_fingerprints

_WAIVABLE = ("leftover-index", "unplanned-index-drop")  # A deployment may follow in spite of these.


def check(
    client: Any,
    table_name: str,
    lock: LockSummary,
    *,
    deployed: Revision | None = None,
    tags: Mapping[str, str] | None = None,
    force_revision: str | None = None,
) -> Verdict:
    """Decides whether the lock may be deployed over the table. `client` is a low-level DynamoDB client.

    `deployed` is the revision that is deployed and `tags` are the table's, if the caller knows. Where `force_revision`
    is the lock's, refusals become warnings. A caller that goes on to deploy then calls `withdraw`.
    """
    try:
        table = client.describe_table(TableName=table_name)["Table"]
    except client.exceptions.ResourceNotFoundException:
        return Verdict()
    is_forced = force_revision == lock.revision.id
    if replaced := tuple(replacements(lock.table, table)):
        return Verdict((), replaced) if is_forced else Verdict(replaced)

    try:
        record = read_record(client, table_name, lock.record_key)
    except RecordError as error:
        unreadable = Refusal("wrong-lock", str(error), "deploy with the release and the lock that wrote it")
        return Verdict((), (unreadable,)) if is_forced else Verdict((unreadable,))
    if tags is None:
        tags = {} if deployed else _tags(client, table["TableArn"])
    state = TableState(tags, record, index_fingerprints(table), index_states(table), deployed, table_identity(table))
    verdict = decide(lock, state)
    managed = verdict.deployed.indexes if verdict.deployed else None
    refusals = (*verdict.refusals, *index_changes(lock.table, table, managed))
    if is_forced:
        verdict = verdict._replace(refusals=(), warnings=(*refusals, *verdict.warnings))
    else:
        verdict = verdict._replace(refusals=refusals)
    if any(one.rule not in _WAIVABLE for one in verdict.refusals):
        return verdict

    def corrected(record: Record) -> Record:
        """Changes it only where this deployment would hide that other code has been writing in the meantime."""
        true = _as_deployed(record, lock, verdict.deployed)
        claimed, held = (one.moved_to(lock.revision) for one in (record, true))
        return record if claimed == held else true

    if record and corrected(record) != record:
        try:
            amend_record(client, table_name, lock.record_key, corrected)
        except (client.exceptions.ClientError, RecordError) as error:
            message = f"the record is behind what is deployed, and could not be amended ({error})"
            return verdict._replace(refusals=(*verdict.refusals, Refusal("backfill-missing", message, RUN)))
    return verdict


def withdraw(client: Any, table_name: str, lock: LockSummary, deployed: Revision | None) -> None:
    """Marks as incomplete what the lock or the deployed code does not write. It comes before the table changes."""

    def withdrawn(record: Record) -> Record:
        return _as_deployed(record, lock, deployed).withdrawn(lock.revision)

    with suppress(client.exceptions.ResourceNotFoundException):
        amend_record(client, table_name, lock.record_key, withdrawn)


def _as_deployed(record: Record, lock: LockSummary, deployed: Revision | None) -> Record:
    if deployed is None:  # Any code may have written a table that cannot be placed.
        return record.withdrawn(lock.revision.reading_only())
    return record.withdrawn(deployed).with_departures(deployed, lock.revision)


def _tags(client: Any, arn: str) -> dict[str, str]:
    tags: dict[str, str] = {}
    request = {"ResourceArn": arn}
    while True:
        page = client.list_tags_of_resource(**request)
        tags |= {tag["Key"]: tag["Value"] for tag in page.get("Tags", ())}
        if not page.get("NextToken"):
            return tags
        request["NextToken"] = page["NextToken"]
