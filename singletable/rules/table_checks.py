"""Runs the rules that look at a physical table. A plan's own findings are not repeated here."""

from singletable.base.findings import Finding, Findings, in_order
from singletable.base.shared_rules import TTL_MISMATCH
from singletable.rules.catalogue import rules_of
from singletable.rules.design.stale_waiver import RULE as STALE
from singletable.rules.table_context import DRIFT, POLICY, LockedSchema, TableContext
from singletable.rules.waivers import apply_waivers
from singletable.tables.observed import KEYS_AND_INDEXES, ObservedTable


def drift(plan: LockedSchema, observed: ObservedTable) -> tuple[Finding, ...]:
    """Is this table what the entities need?"""
    found = DRIFT.run(TableContext(plan, observed))
    return in_order(apply_waivers(found, plan.declaration.waivers)[0])


def policy(observed: ObservedTable, governed: bool) -> tuple[Finding, ...]:
    """What a platform team asks of every table. `governed` is whether a schema is enforced on it."""
    return in_order(POLICY.run(observed, governed))


def stale_waivers(plan: LockedSchema, observed: ObservedTable) -> Findings:
    """Waivers of drift's own rules that this table does not need. Not for synthesis: they may be for a live one."""
    if observed.unresolved_in(*KEYS_AND_INDEXES):
        return
    ran = rules_of("drift").keys() - rules_of("design").keys() - (set() if observed.shows_ttl else {TTL_MISMATCH.id})
    _, used = apply_waivers(DRIFT.run(TableContext(plan, observed)), plan.declaration.waivers)
    for position, waiver in enumerate(plan.declaration.waivers):
        # The importers report under some of these rules too, at an entity.
        at_entity = any(name.partition(".")[0] in plan.declaration.entities for name in waiver.at)
        if waiver.rule in ran and waiver not in used and not at_entity:
            yield STALE.finding(
                f"the waiver of {waiver.rule} at {', '.join(waiver.at)} matches no finding on {observed.label}",
                at=[plan.declaration.locate(("waivers", position))],
                help="delete it, unless another environment's table still needs it",
            )
