"""The guard: the one function that `preflight`, the CDK constructs and the Pulumi component call on a live table."""

from typing import Any

from singletable.guard.decision import TableState, decide
from singletable.guard.record import Record, RecordError, amend_record, read_record
from singletable.guard.table_changes import index_changes, index_states, replacements
from singletable.guard.verdict import RUN, Refusal, Verdict
from singletable.model.revision import LockSummary, Revision, index_fingerprints


def check(
    client: Any,
    table_name: str,
    lock: LockSummary,
    *,
    deployed: Revision | None = None,
    deploying: bool = False,
    allow_revision: str | None = None,
) -> Verdict:
    """Decides whether the lock may be deployed over the table. `client` is a low-level DynamoDB client.

    `deployed` is the revision that is deployed, if the caller knows. With `deploying`, a pass first withdraws from the
    record what the lock stops writing. Where `allow_revision` is the lock's, refusals become warnings.
    """
    try:
        table = client.describe_table(TableName=table_name)["Table"]
    except client.exceptions.ResourceNotFoundException:
        return Verdict()
    is_allowed = allow_revision == lock.revision.id
    if replaced := tuple(replacements(lock.table, table)):
        return Verdict((), replaced) if is_allowed else Verdict(replaced)

    try:
        record = read_record(client, table_name, lock.record_key)
    except RecordError as error:
        unreadable = Refusal("wrong-lock", str(error), "deploy with the release and the lock that wrote it")
        return Verdict((), (unreadable,)) if is_allowed else Verdict((unreadable,))
    tags = {} if deployed else _tags(client, table["TableArn"])
    verdict = decide(lock, TableState(tags, record, index_fingerprints(table), index_states(table), deployed))
    managed = verdict.deployed.indexes if verdict.deployed else None
    refusals = (*verdict.refusals, *index_changes(lock.table, table, managed))
    if is_allowed:
        verdict = verdict._replace(refusals=(), warnings=(*refusals, *verdict.warnings))
    elif refusals:
        return verdict._replace(refusals=refusals)

    def amended(record: Record) -> Record:
        # An unplaced table may have been written by any code, so only what the lock reads is taken on trust.
        before = verdict.deployed or lock.revision.reading_only()
        if deploying:
            return record.withdrawn(before).withdrawn(lock.revision)
        # A mere check writes only where this deployment would hide that a key has not been written for a while.
        true = record.withdrawn(before)
        claimed, held = (one.withdrawn(lock.revision).complete_keys(lock.revision) for one in (record, true))
        return record if claimed == held else true

    if record and amended(record) != record:
        try:
            amend_record(client, table_name, lock.record_key, amended)
        except (client.exceptions.ClientError, RecordError) as error:
            message = f"the record lists keys that are no longer complete, and could not be amended ({error})"
            return verdict._replace(refusals=(Refusal("backfill-missing", message, RUN),))
    return verdict


def withdraw(client: Any, table_name: str, lock: LockSummary, deployed: Revision) -> None:
    """For a rollback, which is never refused: marks as incomplete what either side does not write."""
    amend_record(client, table_name, lock.record_key, lambda record: record.withdrawn(deployed).withdrawn(lock.revision))


def _tags(client: Any, arn: str) -> dict[str, str]:
    tags: dict[str, str] = {}
    request = {"ResourceArn": arn}
    while True:
        page = client.list_tags_of_resource(**request)
        tags |= {tag["Key"]: tag["Value"] for tag in page.get("Tags", ())}
        if not page.get("NextToken"):
            return tags
        request["NextToken"] = page["NextToken"]
