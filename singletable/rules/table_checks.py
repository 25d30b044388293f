"""Runs the rules that look at a physical table. A plan's own findings are not repeated here."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from singletable.base.findings import Finding, in_order
from singletable.rules.catalogue import modules_of
from singletable.rules.design.stale_waiver import RULE as STALE
from singletable.rules.drift.ttl_mismatch import RULE as TTL
from singletable.rules.table_context import TableContext
from singletable.rules.waivers import apply_waivers
from singletable.tables.observed import SHAPE, ObservedTable

if TYPE_CHECKING:
    from singletable.compiler import Plan


def drift(plan: "Plan", observed: ObservedTable) -> tuple[Finding, ...]:
    """Is this table what the entities need?"""
    return _judged("drift", TableContext(plan, observed))


def preflight(plan: "Plan", observed: ObservedTable, resource_type: str | None = None) -> tuple[Finding, ...]:
    """Can the plan be deployed over this table, as `resource_type` if that is given?

    Of a Terraform plan or a Pulumi preview, it is the table before the change that counts, with what
    the change takes away.
    """
    return _judged("preflight", TableContext(plan, observed.before or observed, resource_type, observed))


def policy(observed: ObservedTable, governed: bool) -> tuple[Finding, ...]:
    """What a platform team asks of every table. `governed` is whether a schema is enforced on it."""
    return in_order(finding for module in modules_of("table") for finding in module.check(observed, governed))


def stale_waivers(plan: "Plan", observed: ObservedTable) -> Iterator[Finding]:
    """Waivers of drift's own rules that this table does not need. Not for synthesis: they may be for a live one."""
    if observed.doubts(*SHAPE):
        return
    shared = {module.RULE.id for module in modules_of("design")}
    ran = {module.RULE.id for module in modules_of("drift")} - shared - (set() if observed.shows_ttl else {TTL.id})
    _, used = apply_waivers(_found("drift", TableContext(plan, observed)), plan.declaration.waivers)
    for position, waiver in enumerate(plan.declaration.waivers):
        # The importers report under some of these rules too, at an entity.
        at_entity = any(name.partition(".")[0] in plan.declaration.entities for name in waiver.at)
        if waiver.rule in ran and waiver not in used and not at_entity:
            yield STALE.finding(
                f"the waiver of {waiver.rule} at {', '.join(waiver.at)} matches no finding on {observed.label}",
                at=[plan.declaration.locate(("waivers", position))],
                help="delete it, unless another environment's table still needs it",
            )


def _found(group: str, context: TableContext) -> list[Finding]:
    return [finding for module in modules_of(group) for finding in module.check(context)]


def _judged(group: str, context: TableContext) -> tuple[Finding, ...]:
    standing, _ = apply_waivers(_found(group, context), context.plan.declaration.waivers)
    return in_order(standing)
