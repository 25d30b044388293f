"""Asks the guard, and runs the preflight rules."""

from typing import Any

from singletable.base.aws import error_code
from singletable.base.findings import Finding, in_order
from singletable.guard.check import check
from singletable.guard.decision import TableState, decide
from singletable.guard.verdict import RUN, Refusal, Verdict
from singletable.model.lock_summary import summarize
from singletable.model.revision import REVISION_TAG, LockSummary, index_fingerprints
from singletable.rules.preflight.context import PREFLIGHT, PreflightContext
from singletable.rules.table_context import LockedSchema
from singletable.rules.waivers import apply_waivers
from singletable.tables.observed import CFN_GLOBAL_TABLE, CFN_TABLE, KEYS_AND_INDEXES, ObservedTable

_LIVE = "check the live table with --table"


def preflight(
    plan: LockedSchema,
    observed: ObservedTable,
    verdict: Verdict,
    resource_type: str | None = None,
    force_revision: str | None = None,
) -> tuple[Finding, ...]:
    """Can the plan be deployed over this table, as `resource_type` if that is given?

    Of a Terraform plan or a Pulumi preview, it is the table before the change that counts, with what
    the change takes away.
    """
    is_forced = force_revision == plan.lock.revision.id
    before = observed.before or observed
    context = PreflightContext(plan, before, observed, verdict, resource_type, is_forced)
    return in_order(apply_waivers(PREFLIGHT.run(context), plan.declaration.waivers)[0])


def judge_live(
    plan: LockedSchema, observed: ObservedTable, client: Any, name: str, force_revision: str | None
) -> Verdict:
    if observed.unresolved_in("step"):
        return Verdict()  # It is reported as unproven.
    lock = summarize(plan.lock)
    try:
        return check(client, name, lock, tags=observed.tags or {}, force_revision=force_revision)
    except client.exceptions.ClientError as error:
        if not error_code(error).startswith("AccessDenied"):
            raise
        message = f"cannot read the table's record: dynamodb:{error.operation_name} was denied"
        return Verdict((Refusal("unproven", message, f"allow dynamodb:{error.operation_name} on the table"),))


def judge_file(plan: LockedSchema, observed: ObservedTable) -> Verdict:
    """A file holds no record, so whatever rests on one is reported as not checked."""
    table, lock = observed.before or observed, summarize(plan.lock)
    is_to_be_created = not table.deployed and table.resource_type not in (None, CFN_TABLE, CFN_GLOBAL_TABLE)
    if (is_to_be_created and not observed.before) or table.unresolved_in("step"):
        return Verdict()
    if _step_is_unknown(table, lock):
        message = f"the source shows no `{REVISION_TAG}` tag, so it was not checked that the table holds these keys"
        return Verdict(warnings=(Refusal("step-unknown", message, _LIVE),))
    states = {index.name: index.state or "ACTIVE" for index in table.indexes}
    is_resolved = not table.unresolved_in(*KEYS_AND_INDEXES)
    indexes = index_fingerprints(table.table.to_create_table()) if is_resolved else dict.fromkeys(states, "")
    verdict = decide(lock, TableState(table.tags or {}, None, indexes, states))
    unchecked = [one for one in verdict.refusals if one.help == RUN]
    unchecked += [one for one in verdict.warnings if one.rule == "index-in-use"]
    warnings = tuple(
        one._replace(rule="step-unknown", message=_not_checked(one), help=_LIVE, index_name=None) for one in unchecked
    )
    return Verdict(tuple(one for one in verdict.refusals if one not in unchecked), warnings, verdict.deployed)


def _step_is_unknown(table: ObservedTable, lock: LockSummary) -> bool:
    if table.tags is None:
        return lock.step != 0
    return REVISION_TAG not in table.tags and lock.step is None


def _not_checked(refusal: Refusal) -> str:
    keys_of = ".".join(filter(None, (refusal.entity, refusal.pattern)))
    what = f"the keys of {keys_of} are complete" if keys_of else f"{refusal.index_name} is idle"
    return f"a file does not hold the table's record, so it was not checked that {what}"
